"""The resolved settings that define an experiment. Records store them whole."""

from shufflenode.settings.schema import Frozen, Recipe, Split


class Inputs(Frozen, frozen=True):
    dataset: str
    size: int | None
    crop: int | None
    augment: bool
    pad: int | None
    mirror: bool
    train_images: int | None
    eval_images: int | None


class Library(Frozen, frozen=True):
    name: str
    pretrained: bool
    sites: str | None
    dropout: bool | float | None


class Network(Frozen, frozen=True):
    """With a library model, `arch` holds the layers that go after its sites."""

    arch: str
    cross_level: float = 0.0
    widen: float = 0.0
    library: Library | None = None


class Experiment(Frozen, frozen=True):
    inputs: Inputs
    network: Network
    recipe: Recipe
    evaluate_on: Split
