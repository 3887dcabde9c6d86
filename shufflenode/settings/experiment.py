"""The resolved settings that define an experiment. Records store them whole."""

from functools import cache
from typing import Any, Literal

from msgspec import NODEFAULT, to_builtins
from msgspec.structs import fields

from shufflenode.hashing import digest
from shufflenode.settings.schema import Extensible, Recipe, Split


class Inputs(Extensible, frozen=True):
    dataset: str
    size: int | Literal["weights"] | None  # "weights": the size that a pretrained model was trained at
    crop: int | None
    augment: bool
    pad: int | None
    mirror: bool
    train_images: int | None
    eval_images: int | None


class Library(Extensible, frozen=True):
    """A network that is not in the notation: torchvision's, timm's, or the user's own."""

    name: str
    pretrained: bool
    sites: str | None
    dropout: bool | float | None
    options: str = "{}"  # keyword arguments, as JSON


class NetworkSpec(Extensible, frozen=True):
    """With a library model, `arch` holds the layers that go after its sites."""

    arch: str
    cross_level: float
    widen: float
    library: Library | None
    code: tuple[tuple[str, str], ...] = ()  # each import path of the user's, and the hash of its source


class Experiment(Extensible, frozen=True):
    inputs: Inputs
    network: NetworkSpec
    recipe: Recipe
    evaluate_on: Split


_fields = cache(fields)


def _identifying(value: Any) -> Any:
    if not isinstance(value, Extensible):
        return value
    pairs = ((field, getattr(value, field.name)) for field in _fields(type(value)))
    return {f.name: _identifying(item) for f, item in pairs if f.default is NODEFAULT or item != f.default}


def hash_of(experiment: Experiment) -> str:
    return digest(_identifying(experiment))


def flat_settings(experiment: Experiment) -> dict[str, Any]:
    """List the recipe and the inputs under the names that users type."""
    recipe = to_builtins(experiment.recipe)
    return {
        **{name: recipe.pop(name) for name in ("lr", "batch_size", "epochs")},
        **{f"recipe.{name}": value for name, value in recipe.items() if name != "fillers"},
        **{f"dataset.{name}": getattr(experiment.inputs, name) for name in ("size", "pad", "mirror")},
        "augment": experiment.inputs.augment,
        "evaluate_on": experiment.evaluate_on,
    }
