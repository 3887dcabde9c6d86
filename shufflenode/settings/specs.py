"""The files in experiments/: tables, sweeps and claims."""

from pathlib import Path

from msgspec import field

from shufflenode.errors import UserError, near_names
from shufflenode.settings.locations import EXPERIMENTS, read_yaml
from shufflenode.settings.schema import Count, Frozen


class Row(Frozen, frozen=True):
    label: str
    cells: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    paper: tuple[float | None, ...] = ()
    optional: bool = False
    grid: dict[str, tuple[str | int | float | bool, ...]] = field(default_factory=dict)  # tried on validation
    on_best_of: tuple[str, ...] = ()  # labels of rows; the overrides of the best on validation come first


class TableSpec(Frozen, frozen=True):
    title: str
    rows: tuple[Row, ...]
    caption: str = "Error (%)"
    columns: tuple[str, ...] = ("Error",)
    metrics: tuple[str, ...] = ()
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
        for place, row in enumerate(self.rows):
            if not all(row.grid.values()):
                raise ValueError(f"the grid of {row.label} has a setting with no values")
            if unknown := set(row.on_best_of) - {above.label for above in self.rows[:place] if not above.on_best_of}:
                raise ValueError(f"{row.label} builds on {unknown.pop()}, which is not a plain row above it")


class SweepSpec(Frozen, frozen=True):
    caption: str
    overrides: tuple[str, ...]
    parts: tuple[tuple[str, ...], ...] = ((),)  # for points that are no one grid: each part adds to `overrides`


class Claim(Frozen, frozen=True):
    """`better`, `worse` and each of `controls` stand in for the {} of each column's cell name."""

    claim: str
    better: str
    worse: str
    columns: tuple[str, ...]
    primary: bool = False
    metric: str = "error"
    by: float = 0.0
    controls: tuple[str, ...] = ()


def _files(config_dir: Path | None, subfolder: str) -> dict[str, Path]:
    folders = [EXPERIMENTS, config_dir / "experiments"] if config_dir else [EXPERIMENTS]
    return {path.stem: path for folder in folders for path in sorted((folder / subfolder).glob("*.yaml"))}


def _read[T](name: str, config_dir: Path | None, subfolder: str, kind: type[T], noun: str) -> T:
    files = _files(config_dir, subfolder)
    if name not in files:
        raise UserError(f"no {noun} {name!r}; {near_names(name, files)}")
    return read_yaml(files[name], kind)


def table_names(config_dir: Path | None = None) -> list[str]:
    return sorted(_files(config_dir, "."), key=lambda name: (not name.startswith("table"), name))


def read_table(name: str, config_dir: Path | None = None) -> TableSpec:
    return _read(name, config_dir, ".", TableSpec, "table")


def read_sweep(name: str, config_dir: Path | None = None) -> SweepSpec:
    return _read(name, config_dir, "sweeps", SweepSpec, "sweep")


def read_claims(folder: Path = EXPERIMENTS) -> list[Claim]:
    return [claim for path in sorted(folder.glob("claims/*.yaml")) for claim in read_yaml(path, list[Claim])]
