"""A config as Hydra composed it -> a typed Request."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec
from msgspec import Struct
from msgspec.structs import fields

from shufflenode.errors import UserError, near_names
from shufflenode.hashing import digest
from shufflenode.settings.overrides import FOLDER_KEYS
from shufflenode.settings.own_code import is_import_path
from shufflenode.settings.schema import Config, HydraChoices, ModelDefaults, Request

SAY_WHAT = "say what to train: experiment=table2/cms, or dataset=cifar10 with arch= or model="


class Composed(Struct):
    """Plain data, which can be cached."""

    values: dict[Any, Any]
    choices: dict[str, Any]
    references: list[str]  # the insides of each ${}
    hydra: HydraChoices


def summarise(config: Any, hydra: Any, resolved: dict[str, Any]) -> Composed:
    """Resolve a DictConfig while HydraConfig holds `hydra`. `resolved` gives all of a command one ${now:...}."""
    from omegaconf import OmegaConf

    written: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, [key for key in config if key != "hydra"]))
    job = OmegaConf.create(written)
    OmegaConf.get_cache(job).update(resolved)
    values: Any = OmegaConf.to_container(job, resolve=True, throw_on_missing=True)
    resolved.update(OmegaConf.get_cache(job))
    references = sorted(set(re.findall(r"\$\{([^{}$]*)", repr(written))))
    return Composed(values, dict(hydra.runtime.choices), references, hydra_choices(hydra))


def hydra_choices(hydra: Any) -> HydraChoices:
    from omegaconf import OmegaConf

    node: Any = OmegaConf.to_container(hydra)
    choices, launcher, sweeper = node.pop("runtime")["choices"], node.pop("launcher"), node.pop("sweeper")
    own_sweeper = None if choices["hydra/sweeper"] == "basic" else sweeper
    grid = {} if own_sweeper else sweeper["params"] or {}
    multirun = str(node.pop("mode")).endswith("MULTIRUN")
    del node["overrides"], node["searchpath"]
    node["job"].pop("override_dirname", None)
    return HydraChoices(
        launcher=None if choices["hydra/launcher"] == "basic" else launcher,
        sweeper=own_sweeper,
        grid=tuple(f"{key}={values}" for key, values in grid.items()),
        multirun=multirun,
        others=digest(node),
    )


def to_request(composed: Composed, overrides: Sequence[str]) -> Request:
    values, cell = _rounded(composed.values), composed.choices.get("experiment")
    for key in map(str, values):
        if ")" in key:
            raise UserError(f"YAML split a string at a comma, before {key!r}: quote it, or write it outside {{ }}")
        if key == "experiment":
            raise UserError(f"the first line of the cell {cell} must be `# @package _global_`")
    if several := next((group for group, choice in composed.choices.items() if not isinstance(choice, str | None)), 0):
        raise UserError(f"{several}= takes one name; list several in a file of your own")
    if isinstance(name := values.get("model"), str):
        raise UserError(f"a file chooses its model in its defaults list: `- override /model: {name}`")
    if isinstance(values.get("model"), dict):
        values["model"] = _with_options_apart(values["model"])
    _check_keys(values, Config, "")
    if not isinstance(values.get("dataset"), dict) or "name" not in values["dataset"]:
        raise UserError(SAY_WHAT)
    for section, keys in ((values, FOLDER_KEYS), (values["dataset"], ["path"])):
        section |= {key: str(Path(str(section[key])).expanduser()) for key in keys if section.get(key) is not None}
    try:
        config = msgspec.convert(values, Config, strict=False)
    except msgspec.ValidationError as error:
        raise _bad_setting(values, Config, "") or UserError(f"bad setting: {error}") from error
    return Request(config, cell, tuple(overrides), tuple(composed.references), composed.hydra)


def _with_options_apart(model: dict[str, Any]) -> dict[str, Any]:
    """For an own network, whatever is not a setting of ours is a keyword argument."""
    name = model.get("_target_") or model.get("library")
    if not (isinstance(name, str) and is_import_path(name)):
        return model
    known = ModelDefaults.__struct_fields__
    options = {key: value for key, value in model.items() if key not in (*known, "_target_")}
    return {key: model[key] for key in known if key in model} | {"library": name, "options": options}


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)


def _check_keys(values: dict[Any, Any], section: Any, prefix: str) -> None:
    kinds = {field.name: field.type for field in fields(section)}
    for key, value in values.items():
        if key not in kinds:
            raise UserError(f"no setting '{prefix}{key}'; {near_names(str(key), kinds)}")
        if _is_section(kinds[key]) and isinstance(value, dict):
            _check_keys(value, kinds[key], f"{prefix}{key}.")


def _bad_setting(values: dict[str, Any], section: Any, prefix: str) -> UserError | None:
    for field in fields(section):
        name, value = prefix + field.name, values.get(field.name)
        if field.name not in values:
            if field.required:
                return UserError(f"the setting {name} is missing")
        elif _is_section(field.type) and isinstance(value, dict):
            if problem := _bad_setting(value, field.type, f"{name}."):
                return problem
        else:
            try:
                msgspec.convert(value, field.type, strict=False)
            except msgspec.ValidationError as error:
                words = get_args(field.type) if get_origin(field.type) is Literal else ()
                return UserError(f"bad setting {name}: {error}" + (f"; choose from {', '.join(words)}" * bool(words)))
    return None


def _rounded(value: Any) -> Any:
    """Make a range's 0.30000000000000004 the same run as 0.3."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return float(f"{value:.12g}") if isinstance(value, float) else value
