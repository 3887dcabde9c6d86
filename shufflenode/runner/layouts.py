"""Composing every cell of a table."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from shufflenode.errors import UserError
from shufflenode.records.identity import experiment_of, source_of
from shufflenode.records.unread import has_dropout, reads
from shufflenode.report.table import Cell, Choice, Layout, Place
from shufflenode.settings.compose import Composer
from shufflenode.settings.experiment import hash_of
from shufflenode.settings.overrides import key_of, quote, variant_of
from shufflenode.settings.own_code import split_target
from shufflenode.settings.specs import Row, TableSpec, read_table

COMPARE_RATE = 0.2
SHUFFLE_LABEL = "CMS"


class Layouts:
    """Remembers its cells, which tables, columns and claims share."""

    def __init__(self, composer: Composer) -> None:
        self.composer = composer
        self._cells: dict[tuple[str, ...], Cell] = {}

    def cell(self, overrides: Sequence[str]) -> Cell:
        if (key := tuple(overrides)) not in self._cells:
            request = self.composer.compose(key)
            experiment = experiment_of(request.config)
            self._cells[key] = Cell(request, experiment, hash_of(experiment), source_of(request.config))
        return self._cells[key]

    def table(self, name: str, overrides: Sequence[str], choices: Mapping[Place, Choice] | None = None) -> Layout:
        """A tuned cell with no choice yet stands at the first point of its grid."""
        spec, shared = self._with_added_method(name, read_table(name, self.composer.config_dir), list(overrides))
        choices = choices or {}
        cells = [
            [
                self.at(name, row, column, shared, choices.get((place, column)) or _first_choice(spec, row, shared))
                for column in range(len(spec.columns))
            ]
            for place, row in enumerate(spec.rows)
        ]
        return Layout(name, spec, cells, variant_of(overrides), tuple(shared), choices, self.composer.config_dir)

    def at(self, table: str, row: Row, column: int, shared: Sequence[str], choice: Choice | None = None) -> Cell:
        choice = choice or Choice()
        own = [*_cell_name(table, row, column), *choice.inherited, *map(quote, row.overrides)]
        ratios = [text for text in shared if re.fullmatch(r"dropout=[\d.e-]+", text)]
        plain = [*own, *(text for text in shared if text not in ratios), *choice.values]
        if table.startswith("compare"):
            request = self.composer.compose(plain)
            plain += [f"rate={COMPARE_RATE}"] * (request.config.rate is None and reads(request, "rate"))
        # A ratio is for the rows that have Dropout. It must not give the others some.
        return self.cell([*plain, *ratios] if ratios and has_dropout(self.composer.compose(plain).config) else plain)

    def _with_added_method(self, name: str, spec: TableSpec, overrides: list[str]) -> tuple[TableSpec, list[str]]:
        """In a table of several methods, `method=` adds rows like CMS's instead of making all rows alike."""
        given = [text for text in overrides if key_of(text).partition(".")[0] == "method"]
        shared = [text for text in overrides if text not in given]
        if not given:
            return spec, overrides
        firsts = [[*_cell_name(name, row, 0), *map(quote, row.overrides), *shared] for row in spec.rows]
        methods = [self.composer.compose(first).config.method for first in firsts]
        models = [
            (row, first) for row, first, method in zip(spec.rows, firsts, methods, strict=True) if method == "cms"
        ]
        if not models or all(method == "cms" for method in methods):
            return spec, overrides
        method = split_target(self.composer.compose([*models[0][1], *given]).config.method or "none")[0]
        labels = [
            row.label.replace(SHUFFLE_LABEL, method) if SHUFFLE_LABEL in row.label else method for row, _ in models
        ]
        added = [
            replace(row, label=label, overrides=(*row.overrides, *given), paper=(), optional=False)
            for label, (row, _) in zip(labels, models, strict=True)
        ]
        return replace(spec, rows=(*spec.rows, *added), intervals=True), shared


def _cell_name(table: str, row: Row, column: int) -> list[str]:
    return [f"experiment={name if '/' in name else f'{table}/{name}'}" for name in row.cells[column : column + 1]]


def _first_choice(spec: TableSpec, row: Row, shared: Sequence[str]) -> Choice:
    base = next((other for other in spec.rows if other.label in row.on_best_of), None)
    inherited = (*map(quote, base.overrides), *grid_of(base, shared)[0]) if base else ()
    return Choice(tuple(grid_of(row, shared)[0]), inherited)


def grid_of(row: Row, shared: Sequence[str]) -> list[list[str]]:
    """List a row's trials as overrides. A setting that the user gives is no longer tuned."""
    points: list[list[str]] = [[]]
    for key, values in row.grid.items():
        if key not in map(key_of, shared):
            texts = [quote(f"{key}={str(v).lower() if isinstance(v, bool) else v}") for v in values]
            points = [[*point, text] for point in points for text in texts]
    return points


def check_cells_differ(layout: Layout) -> None:
    first: dict[tuple[str, str], Row] = {}
    for row, cells in zip(layout.spec.rows, layout.cells, strict=True):
        if not row.on_best_of and (other := first.setdefault(cells[0].key, row)) is not row:
            raise UserError(
                f"the rows {other.label} and {row.label} would be the same run; "
                "rows differ at Q and DP, so the network needs a Q (or sites=) and overrides must leave them apart"
            )
    columns = [
        (tuple(cells[place].key for cells in layout.cells), metric) for place, metric in enumerate(layout.metrics)
    ]
    if len(set(columns)) < len(columns):
        raise UserError(f"two columns of {layout.name} would be the same runs: overrides must leave them apart")
    if len({cell.request.config.budget.name for cell in layout.flat()}) > 1:
        raise UserError(f"the cells of {layout.name} have different budgets, which one table never mixes")
