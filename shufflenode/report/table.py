"""A table's cells, joined with the records that fill them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from shufflenode.architecture.shapes import count_multiply_adds, count_parameters
from shufflenode.hashing import digest
from shufflenode.records.identity import check_network
from shufflenode.records.record import Data, Record
from shufflenode.report.results import Outcome, Results, sample_notes
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Request
from shufflenode.settings.specs import Row, TableSpec

Place = tuple[int, int]  # row and column
TUNING_RULE = "Chosen: the lowest validation error among the trials, on the first seed; † marks a lead within noise."


@dataclass(frozen=True)
class Cell:
    request: Request
    experiment: Experiment
    settings: str  # the hash of `experiment`
    source: str  # the hash of where its data comes from

    @property
    def dataset(self) -> str:
        return self.experiment.inputs.dataset

    @property
    def key(self) -> tuple[str, str]:
        return self.settings, self.source


@dataclass(frozen=True)
class Choice:
    """What validation picked for a cell. `inherited` holds the overrides of the row `base`, which it builds on."""

    values: tuple[str, ...] = ()
    inherited: tuple[str, ...] = ()
    base: str = ""
    trials: int = 0
    close: bool = False

    def spell(self) -> str:
        values = " ".join(self.values).replace("'", "").replace("recipe.", "")
        return f"{values}{'†' * self.close}" + f" on {self.base}" * bool(self.base)


@dataclass(frozen=True)
class Layout:
    """A table's composed cells, row by row. `variant` holds the overrides that change its runs."""

    name: str
    spec: TableSpec
    cells: list[list[Cell]]
    variant: tuple[str, ...]
    shared: tuple[str, ...]  # the overrides that every row gets
    choices: Mapping[Place, Choice]
    config_dir: Path | None

    @property
    def budget(self) -> str:
        return self.cells[0][0].request.config.budget.name

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.spec.metrics or ("error",) * len(self.spec.columns)

    def is_settled(self, place: Place) -> bool:
        row = self.spec.rows[place[0]]
        return not (row.grid or row.on_best_of) or place in self.choices

    def name_at(self, place: Place) -> str:
        """Name a run by its cell or, where the row changes that, by its table and row."""
        row, cell = self.spec.rows[place[0]], self.cells[place[0]][place[1]].request.cell
        if cell and not (row.overrides or row.grid or row.on_best_of):
            return cell
        column = [self.spec.columns[place[1]]] * (len(self.spec.columns) > 1)
        return f"{self.name}/{'_'.join(' '.join([row.label, *column]).lower().replace('+', ' ').split())}"

    def named(self, optional: bool = True, unsettled: bool = False) -> list[tuple[str, Cell]]:
        found: dict[tuple[str, str], tuple[str, Cell]] = {}
        for number, (row, cells) in enumerate(zip(self.spec.rows, self.cells, strict=True)):
            for column, cell in enumerate(cells if optional or not row.optional else ()):
                if unsettled or self.is_settled((number, column)):
                    found.setdefault(cell.key, (self.name_at((number, column)), cell))
        return list(found.values())

    def flat(self, optional: bool = True) -> list[Cell]:
        return [cell for _, cell in self.named(optional, unsettled=True)]


@dataclass(frozen=True)
class Entry:
    column: str
    cell: Cell
    metric: str
    paper: float | None
    ours: Outcome
    reference: Outcome | None
    choice: Choice | None

    @property
    def mean(self) -> float | None:
        return self.ours.mean_and_sd(self.metric)[0]


@dataclass(frozen=True, repr=False)
class Table:
    layout: Layout
    data: dict[str, Data]  # by each cell's source
    rows: list[tuple[Row, list[Entry]]]

    def __repr__(self) -> str:
        from shufflenode.report.formats import as_text, grid

        return as_text(self.heading, self.notes, grid(self))

    def _repr_html_(self) -> str:
        from shufflenode.report.formats import as_html, grid

        return as_html(self.heading, self.notes, grid(self))

    @property
    def entries(self) -> list[Entry]:
        return [entry for _, entries in self.rows for entry in entries]

    @property
    def records(self) -> list[Record]:
        return list({record.key: record for entry in self.entries for record in entry.ours.records}.values())

    @property
    def runs(self) -> list[tuple[str, str]]:
        """Give each cell's settings and data."""
        cells = self.layout.flat()
        return [(c.settings, self.data[c.source].fingerprint if c.source in self.data else "") for c in cells]

    @property
    def is_tuned(self) -> bool:
        return any(row.grid or row.on_best_of for row, _ in self.rows)

    @property
    def is_variant(self) -> bool:
        return bool(self.layout.variant) or not all(data.official for data in self.data.values())

    @property
    def shows_separation(self) -> bool:
        return "separation" in self.layout.spec.metrics

    @property
    def gaps(self) -> list[float]:
        """Give each measured cell's distance from the paper's figure."""
        return [abs(e.mean - e.paper) for e in self.entries if e.mean is not None and e.paper is not None]

    @property
    def stem(self) -> str:
        """Only the paper budget on the official data gets the bare name, so nothing else overwrites it."""
        layout = self.layout
        stem = layout.name if layout.budget == "paper" else f"{layout.name}-{layout.budget}"
        if not self.is_variant:
            return stem
        fingerprints = sorted(data.fingerprint for data in self.data.values())
        return f"{stem}-variant-{digest([cell.settings for cell in layout.flat()], fingerprints)[:8]}"

    @property
    def heading(self) -> str:
        return f"{self.layout.spec.title}{' (variant)' if self.is_variant else ''}: {self.layout.spec.caption}"

    def data_label(self, fingerprints: bool = True) -> str:
        labels = []
        for cell in self.layout.flat():
            config, data = cell.request.config.dataset, self.data.get(cell.source)
            other = data and not data.official and config.images
            remarks = [config.note, f"NOT the official {config.name}" if other else ""]
            remark = ", ".join(filter(None, [*remarks, data.fingerprint[:8] if data and fingerprints else ""]))
            labels.append((data.label if data else config.name) + (f" ({remark})" if remark else ""))
        return "; ".join(dict.fromkeys(labels))

    @property
    def notes(self) -> list[str]:
        layout = self.layout
        notes = [f"Budget: {layout.budget}. Data: {self.data_label()}."]
        if layout.variant:
            notes.append(f"Overrides: {' '.join(layout.variant)}")
        notes.append(f"Ours: mean ± sample sd over n seeds, {self.sample}")
        if self.gaps and not self.is_variant:
            notes.append(f"Mean distance from the paper: {fmean(self.gaps):.2f} points over {len(self.gaps)} cell(s).")
        return notes + [TUNING_RULE] * self.is_tuned + [layout.spec.note] * bool(layout.spec.note)

    @property
    def sample(self) -> str:
        split = " and ".join(sorted({cell.experiment.evaluate_on for cell in self.layout.flat()}))
        return sample_notes(self.records, "training" if self.shows_separation else split)


def fill_table(
    layout: Layout,
    results: Results,
    data: dict[str, Data],
    reference: Results | None = None,
    optional: bool = False,
) -> Table:
    """`data` names the one version of each source whose runs count."""
    spec, rows = layout.spec, []
    for number, (row, cells) in enumerate(zip(spec.rows, layout.cells, strict=True)):
        entries = []
        for column, cell in enumerate(cells):
            known = cell.source in data and layout.is_settled((number, column))
            fingerprint = data[cell.source].fingerprint if known else None
            entries.append(
                Entry(
                    spec.columns[column],
                    cell,
                    layout.metrics[column],
                    row.paper[column] if row.paper else None,
                    results.outcome(cell.settings, fingerprint),
                    reference.outcome(cell.settings, fingerprint) if reference else None,
                    layout.choices.get((number, column)) if row.grid or row.on_best_of else None,
                )
            )
        if optional or not row.optional or any(entry.ours.records for entry in entries):
            rows.append((row, entries))
    return Table(layout, data, rows)


def network_size(entry: Entry) -> tuple[int, int] | None:
    """Give parameters (without auxiliary heads) and multiply-adds, which need no finished run."""
    dataset, records = entry.cell.request.config.dataset, entry.ours.records
    known = dataset.shape and dataset.classes and check_network(entry.cell.experiment, dataset.shape, dataset.classes)
    if known:
        return count_parameters(known, heads=False), count_multiply_adds(known)
    return (records[0].parameters, records[0].multiply_adds) if records else None
