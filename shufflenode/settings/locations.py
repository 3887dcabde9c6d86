"""Where the shipped YAML and reference records live, in a checkout and in a wheel alike."""

from pathlib import Path
from typing import Any

import msgspec
import yaml
from platformdirs import user_cache_path

from shufflenode.errors import UserError, near_names
from shufflenode.settings.schema import ModelDefaults

PACKAGE = Path(__file__).parent.parent
ROOT = PACKAGE if (PACKAGE / "conf").is_dir() else PACKAGE.parent  # a wheel holds these folders in the package
CONF = ROOT / "conf"
EXPERIMENTS = ROOT / "experiments"
REFERENCE_RECORDS = ROOT / "results" / "reference" / "records"


def read_yaml[T](path: Path, kind: type[T]) -> T:
    try:
        content = yaml.load(path.read_bytes(), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return msgspec.convert(content, kind, strict=False)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {error}") from error


def user_cache() -> Path:
    return user_cache_path("shufflenode")


def model_names() -> list[str]:
    return sorted(path.stem for path in (CONF / "model").glob("*.yaml") if path.stem != "default")


def read_model(name: str) -> tuple[str, ModelDefaults]:
    """Give a shipped network's string and defaults without starting Hydra."""
    if name not in model_names():
        raise UserError(f"no model {name!r}; {near_names(name, model_names())}")
    content = read_yaml(CONF / "model" / f"{name}.yaml", dict[str, Any])
    return content["arch"], msgspec.convert(content["model"], ModelDefaults)
