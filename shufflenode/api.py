"""Training and tables from Python. Keyword arguments are the command line's settings."""

import json
from collections.abc import Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from shufflenode.records.record import Record, read_runs
from shufflenode.report.table import Table
from shufflenode.runner import sweeps
from shufflenode.runner.execution import fail_if_any
from shufflenode.runner.tables import TableTraining, table_name
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import quote, quoted
from shufflenode.settings.own_code import path_of

Folder = str | PathLike[str]
SECTIONS = ("dataset", "model", "recipe", "budget", "trainer")


def train(*, config_dir: Folder | None = None, **settings: Any) -> Record:
    """Train one run, or what is left of it, and give its record. `recipe={"momentum": 0.8}` is recipe.momentum=0.8."""
    composer = _composer(config_dir)
    trained = sweeps.train(composer, _overrides(settings, composer))
    fail_if_any(trained.failures)
    return trained.records[trained.plan.runs[0].key]


def table(
    name: str,
    *,
    seeds: int | None = None,
    optional: bool = False,
    reference: bool = False,
    tune: bool = False,
    config_dir: Folder | None = None,
    **settings: Any,
) -> Table:
    """Train what a table lacks, write its files, and give it. It prints as text, and in a notebook as HTML."""
    composer = _composer(config_dir)
    training = TableTraining(composer, table_name(name, tune), _overrides(settings, composer))
    filled = training.run(seeds, optional, reference)
    training.write(filled)
    fail_if_any(training.failures)
    return filled


def load_records(runs_dir: Folder = "runs") -> list[dict[str, Any]]:
    """Give one flat dict for each finished run. This imports no code that a record names."""
    if not (folder := Path(runs_dir).expanduser()).is_dir():
        raise FileNotFoundError(f"no folder {folder}")
    return [record.flat() for record in read_runs(folder).values()]


def _composer(config_dir: Folder | None) -> Composer:
    return Composer(Path(config_dir).expanduser() if config_dir else None, cached=True)


def _overrides(settings: Mapping[str, Any], composer: Composer) -> list[str]:
    own_data = isinstance(data := settings.get("dataset"), Mapping) and ("path" in data or "factory" in data)
    return ["dataset=custom"] * own_data + list(_flattened(settings, "", composer))


def _flattened(settings: Mapping[str, Any], prefix: str, composer: Composer) -> Iterator[str]:
    for name, value in settings.items():
        key = prefix + name
        if key == "model" and isinstance(value, Mapping) and "_target_" in value:
            yield from _flattened({"model": value["_target_"]}, "", composer)
            value = {option: item for option, item in value.items() if option != "_target_"}
        if isinstance(value, Mapping) and (key in (*SECTIONS, "logger", "callbacks") or "_target_" not in value):
            yield from _flattened(value, f"{key}.", composer)
        elif key in composer.groups or key.startswith("hydra"):
            yield f"{key}={path_of(value) if callable(value) else value}"
        elif key in ("arch", "sites", "also") and isinstance(value, str):
            yield quote(f"{key}={value}")
        else:
            yield f"{key}={_spelled(value)}"


def _spelled(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_spelled, value)) + "]"
    if callable(value):
        value = path_of(value)
    if isinstance(value, str | PathLike):
        text = fspath(value)
        return text if text.isidentifier() and text.lower() not in ("null", "true", "false") else quoted(text)
    return json.dumps(value.item() if hasattr(value, "item") else value)
