"""Where the shipped YAML and reference records live, in a checkout and in a wheel alike."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from shufflenode.errors import UserError, near_names
from shufflenode.settings.schema import Model

PACKAGE = Path(__file__).parent.parent
CONF = PACKAGE / "conf"
EXPERIMENTS = PACKAGE / "experiments"
REFERENCE_RECORDS = PACKAGE / "reference" / "records"
T = TypeVar("T")


def read_yaml(path: Path, kind: type[T]) -> T:
    try:
        content = yaml.load(path.read_bytes(), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return msgspec.convert(content, kind, strict=False)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {error}") from error


def model_names() -> list[str]:
    return sorted(path.stem for path in (CONF / "model").glob("*.yaml") if path.stem != "default")


def read_model(name: str) -> tuple[str, Model]:
    """Give a shipped network's string and defaults without starting Hydra."""
    if name not in model_names():
        raise UserError(f"no model {name!r}; {near_names(name, model_names())}")
    content = read_yaml(CONF / "model" / f"{name}.yaml", dict[str, Any])
    return content["arch"], msgspec.convert(content["model"], Model)
