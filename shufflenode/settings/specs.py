"""The files in experiments/: tables, sweeps and claims."""

from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from shufflenode.errors import UserError, near_names
from shufflenode.settings.locations import EXPERIMENTS, read_yaml
from shufflenode.settings.schema import Count, Frozen

Metric = Literal["error", "top1", "top5", "separation", "separation_fc"]
T = TypeVar("T")


class Row(Frozen, frozen=True):
    label: str
    cells: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    paper: tuple[float | None, ...] = ()
    optional: bool = False


class TableSpec(Frozen, frozen=True):
    title: str
    rows: tuple[Row, ...]
    caption: str = "Error (%)"
    columns: tuple[str, ...] = ("Error",)
    metrics: tuple[Metric, ...] = ()
    note: str = ""
    sizes: bool = False
    intervals: bool = False
    seeds: Count = 1

    def __post_init__(self) -> None:
        if not self.rows or not self.columns:
            raise ValueError("a table needs rows and columns")
        for values in (self.metrics, *(row.cells for row in self.rows), *(row.paper for row in self.rows)):
            if len(values) not in (0, len(self.columns)):
                raise ValueError(f"{list(values)} needs one entry for each of the {len(self.columns)} columns")


class SweepSpec(Frozen, frozen=True):
    caption: str
    overrides: tuple[str, ...]


class Claim(Frozen, frozen=True):
    """`better` and `worse` stand in for the {} of each column's cell name."""

    claim: str
    better: str
    worse: str
    columns: tuple[str, ...]
    primary: bool = False
    metric: Metric = "error"
    by: float = 0.0


@cache
def _files(config_dir: Path | None, subfolder: str) -> dict[str, Path]:
    folders = [EXPERIMENTS, config_dir / "experiments"] if config_dir else [EXPERIMENTS]
    return {path.stem: path for folder in folders for path in sorted((folder / subfolder).glob("*.yaml"))}


def _read(name: str, config_dir: Path | None, subfolder: str, kind: type[T], noun: str) -> T:
    files = _files(config_dir, subfolder)
    if name not in files:
        raise UserError(f"no {noun} {name!r}; {near_names(name, files)}")
    return read_yaml(files[name], kind)


def table_names(config_dir: Path | None = None) -> list[str]:
    return sorted(_files(config_dir, "."), key=lambda name: (not name.startswith("table"), name))


@cache
def read_table(name: str, config_dir: Path | None = None) -> TableSpec:
    return _read(name, config_dir, ".", TableSpec, "table")


def read_sweep(name: str, config_dir: Path | None = None) -> SweepSpec:
    return _read(name, config_dir, "sweeps", SweepSpec, "sweep")


def read_claims(config_dir: Path | None = None) -> list[Claim]:
    return [claim for path in _files(config_dir, "claims").values() for claim in read_yaml(path, list[Claim])]
