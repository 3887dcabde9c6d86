"""A table's cells, joined with the records that fill them."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product

from shufflenode.architecture.shapes import count_multiply_adds, count_parameters
from shufflenode.hashing import digest
from shufflenode.records.identity import check_network
from shufflenode.records.record import Data
from shufflenode.report.results import Outcome, Results
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Request
from shufflenode.settings.specs import Metric, Row, TableSpec


@dataclass(frozen=True)
class Cell:
    request: Request
    experiment: Experiment
    settings: str  # the digest of `experiment`

    @property
    def dataset(self) -> str:
        return self.experiment.inputs.dataset


@dataclass(frozen=True)
class Layout:
    """A table's composed cells, row by row. `variant` holds the overrides that change its runs."""

    name: str
    spec: TableSpec
    cells: list[list[Cell]]
    variant: tuple[str, ...]

    @property
    def budget(self) -> str:
        return self.cells[0][0].request.config.budget.name

    def flat(self, optional: bool = True) -> list[Cell]:
        rows = zip(self.spec.rows, self.cells, strict=True)
        return list({c.settings: c for row, cells in rows if optional or not row.optional for c in cells}.values())


@dataclass(frozen=True)
class Entry:
    column: str
    cell: Cell
    metric: Metric
    paper: float | None
    ours: Outcome
    reference: Outcome | None


@dataclass(frozen=True)
class Table:
    layout: Layout
    data: dict[str, Data]
    rows: list[tuple[Row, list[Entry]]]

    @property
    def is_variant(self) -> bool:
        return bool(self.layout.variant) or not all(data.official for data in self.data.values())

    @property
    def shows_separation(self) -> bool:
        return "separation" in self.layout.spec.metrics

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

    @property
    def data_label(self) -> str:
        configs = {cell.dataset: cell.request.config.dataset for cell in self.layout.flat()}
        labels = []
        for name, config in configs.items():
            data = self.data.get(name)
            other = data and not data.official and config.images
            remarks = [
                config.note,
                f"NOT the official {name}" if other else "",
                data.fingerprint[:8] if data else "",
            ]
            remark = ", ".join(filter(None, remarks))
            labels.append((data.label if data else name) + (f" ({remark})" if remark else ""))
        return "; ".join(labels)

    @property
    def notes(self) -> list[str]:
        layout = self.layout
        splits = " and ".join(sorted({cell.experiment.evaluate_on for cell in layout.flat()}))
        notes = [f"Budget: {layout.budget}. Data: {self.data_label}."]
        if layout.variant:
            notes.append(f"Overrides: {' '.join(layout.variant)}")
        images = "training images" if self.shows_separation else f"{splits} split"
        notes.append(f"Ours: mean ± sample sd over n seeds, on the {images} after the last epoch.")
        return [*notes, layout.spec.note] if layout.spec.note else notes


def fill_table(
    layout: Layout,
    results: Results,
    data: dict[str, Data],
    reference: Results | None = None,
    optional: bool = False,
) -> Table:
    """`data` names the one version of each data set whose runs count."""
    spec, rows = layout.spec, []
    for row, cells in zip(spec.rows, layout.cells, strict=True):
        entries = []
        for place, cell in enumerate(cells):
            fingerprint = data[cell.dataset].fingerprint if cell.dataset in data else None
            entries.append(
                Entry(
                    spec.columns[place],
                    cell,
                    spec.metrics[place] if spec.metrics else "error",
                    row.paper[place] if row.paper else None,
                    results.outcome(cell.settings, fingerprint),
                    reference.outcome(cell.settings, fingerprint) if reference else None,
                )
            )
        if optional or not row.optional or any(entry.ours.records for entry in entries):
            rows.append((row, entries))
    return Table(layout, data, rows)


def data_versions(cells: list[Cell], results: Results) -> list[dict[str, Data]]:
    """List the data that these cells have records on; each version gets a table of its own."""
    found: dict[str, dict[str, Data]] = defaultdict(dict)
    for cell in cells:
        for fingerprint, record in results.fingerprints(cell.settings).items():
            found[cell.dataset][fingerprint] = record.data
    choices = product(*(sorted(versions.values(), key=lambda data: data.fingerprint) for versions in found.values()))
    return [dict(zip(found, choice, strict=True)) for choice in choices if choice]


def network_size(entry: Entry) -> tuple[int, int] | None:
    """Give parameters (without auxiliary heads) and multiply-adds, which need no finished run."""
    dataset, records = entry.cell.request.config.dataset, entry.ours.records
    known = dataset.shape and dataset.classes and check_network(entry.cell.experiment, dataset.shape, dataset.classes)
    if known:
        return count_parameters(known, heads=False), count_multiply_adds(known)
    return (records[0].parameters, records[0].multiply_adds) if records else None
