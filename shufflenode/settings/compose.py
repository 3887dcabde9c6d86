"""YAML and overrides -> a Request."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from hydra._internal import defaults_list
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.config_store import ConfigStore
from hydra.core.default_element import InputDefault, ResultDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.errors import ConfigCompositionException
from hydra.plugins.config_source import ConfigSource
from omegaconf import DictConfig, OmegaConf

from shufflenode.errors import UserError, near_names
from shufflenode.settings.locations import CONF
from shufflenode.settings.overrides import key_of
from shufflenode.settings.schema import Config, Request

_read_header = ConfigSource._get_header_dict
# Hydra overlooks `# @package _global_` behind a byte-order mark or a `---` line.
ConfigSource._get_header_dict = staticmethod(lambda text: _read_header(text.lstrip("\ufeff-")))  # type: ignore
_map_choices = defaults_list._create_interpolation_map


def _map_choices_if_read(overrides: Any, defaults_list: list[InputDefault], self_added: bool) -> Any:
    """Hydra spends a third of a composition on this map, which only a ${} in a defaults list reads."""
    is_read = any(default.is_interpolation() for default in defaults_list)
    return _map_choices(overrides, defaults_list, self_added) if is_read else None


defaults_list._create_interpolation_map = _map_choices_if_read


def to_request(
    composed: DictConfig, cell: str | None, overrides: Sequence[str], set_aside: dict[str, Any] | None = None
) -> Request:
    values: Any = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
    values.update(set_aside or {})
    values.pop("hydra", None)
    for key in map(str, values):
        if ")" in key:
            raise UserError(f"YAML split a string at a comma, before {key!r}: quote it, or write it outside {{ }}")
        if key == "experiment":
            raise UserError(f"the first line of the cell {cell} must be `# @package _global_`")
        if key not in Config.__struct_fields__:
            raise UserError(f"no setting {key!r}; {near_names(key, Config.__struct_fields__)}")
    if "dataset" not in values:
        raise UserError("say what to train: experiment=table2/cms, or dataset=cifar10 with arch= or model=")
    try:
        config = msgspec.convert(_rounded(values), Config, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        key = place.strip("`$.")
        raise UserError(f"bad setting {key}: {problem}{_choices(key) if 'enum' in problem else ''}") from error
    return Request(config, cell, tuple(overrides), OmegaConf.is_interpolation(composed, "arch"))


def _choices(key: str) -> str:
    kind: Any = Config
    for part in key.split("."):
        kind = getattr(kind, "__annotations__", {}).get(part)
    words = re.findall(r"'(\w+)'", str(kind))
    return f"; choose from {', '.join(words)}" if words else ""


def _rounded(value: Any) -> Any:
    """Make a range's 0.30000000000000004 the same run as 0.3."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return float(f"{value:.12g}") if isinstance(value, float) else value


def register_library_models(overrides: Iterable[str], config_dir: Path | None) -> None:
    """Let `model=` name a torchvision or timm model, which has no YAML."""
    folders = [CONF, config_dir] if config_dir else [CONF]
    for override in overrides:
        if key_of(override) != "model":
            continue
        for name in re.findall(r"[\w./-]+", override.partition("=")[2]):
            if not any((folder / "model" / f"{name}.yaml").exists() for folder in folders):
                group, _, stem = f"model/{name}".rpartition("/")
                node = {"model": {"library": name}}
                ConfigStore.instance().store(stem, node, group=group, package="_global_")


class Composer:
    """Hydra's composition, reading each file once and skipping Hydra's own settings.

    `hydra.compose` takes several times as long per cell, which a table of finished runs would feel.
    """

    def __init__(self, config_dir: Path | None = None) -> None:
        if config_dir and not config_dir.is_dir():
            raise UserError(f"no config folder {config_dir}")
        self.config_dir = config_dir
        search_path = ConfigSearchPathImpl()
        search_path.append("hydra", "pkg://hydra.conf")
        search_path.append("main", f"file://{CONF}")
        if config_dir:
            search_path.append("command-line", f"file://{config_dir.resolve()}")
        search_path.append("schema", "structured://")
        Plugins.instance()  # registers the kinds of config source
        self._loader = ConfigLoaderImpl(search_path)
        self._repository = CachingConfigRepository(ConfigRepository(search_path))
        self._repository.group_exists = cache(self._repository.group_exists)  # type: ignore[method-assign]
        self.configures_hydra = False  # whether a file chose a launcher, sweeper or the like
        self._files: dict[tuple[str | None, str | None], Any] = {}

    def compose(self, overrides: Sequence[str]) -> Request:
        register_library_models(overrides, self.config_dir)
        parsed = [_parse(text) for text in overrides if not key_of(text).startswith("hydra")]
        if sweep := next((override for override in parsed if override.is_sweep_override()), None):
            raise UserError(f"{sweep.input_line} has several values: sweep with `shufflenode train -m`")
        try:
            defaults = create_defaults_list(self._repository, "config", parsed, False, skip_missing=False)
        except ConfigCompositionException:  # a file may override one of Hydra's own groups, such as the launcher
            defaults = create_defaults_list(self._repository, "config", parsed, True, skip_missing=False)
            self.configures_hydra = True
        merged: dict[str, Any] = {}
        for default in defaults.defaults:
            if not str(default.package).startswith("hydra"):
                _merge(merged, self._file(default))
        plain = _pop_plain_sections(merged, overrides)
        composed = OmegaConf.create(merged)
        OmegaConf.set_struct(composed, True)
        self._loader._apply_overrides_to_config(defaults.config_overrides, composed)
        return to_request(composed, defaults.overrides.known_choices.get("experiment"), overrides, plain)

    def _file(self, default: ResultDefault) -> Any:
        key = (default.config_path, default.package)
        if key not in self._files:
            content: Any = OmegaConf.to_container(self._loader._load_single_config(default, self._repository).config)
            self.configures_hydra |= bool(content.pop("hydra", None)) and not default.primary
            self._files[key] = content
        return self._files[key]


@cache
def _parse(override: str) -> Override:
    return OverridesParser.create().parse_overrides([override])[0]


def _pop_plain_sections(merged: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """OmegaConf is slow to wrap values, and has nothing to do in a section that no ${} or override names."""
    references = re.findall(r"\$\{([^}]*)", repr([merged, overrides]))
    if not all(re.fullmatch(r"[\w.]+", reference) for reference in references):
        return {}  # a resolver or a nested ${} could read anything
    named = " ".join([*references, *overrides])
    return {
        key: merged.pop(key)
        for key, value in list(merged.items())
        if isinstance(value, dict) and str(key) not in named and not re.search(r"\$\{|\?\?\?", repr(value))
    }


def _merge(base: dict[str, Any], update: dict[str, Any]) -> None:
    for key, value in update.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            _merge(base[key], value)
        else:
            base[key] = deepcopy(value)
