"""Composing every cell of a table."""

from collections.abc import Sequence

from shufflenode.errors import UserError
from shufflenode.hashing import digest
from shufflenode.records.identity import experiment_of
from shufflenode.report.table import Cell, Layout
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import quote, variant_of
from shufflenode.settings.specs import Row, read_table


class Layouts:
    """Remembers its cells, which tables, columns and claims share."""

    def __init__(self, composer: Composer) -> None:
        self.composer = composer
        self._cells: dict[tuple[str, ...], Cell] = {}

    def cell(self, overrides: Sequence[str]) -> Cell:
        key = tuple(overrides)
        if key not in self._cells:
            request = self.composer.compose(key)
            experiment = experiment_of(request.config)
            self._cells[key] = Cell(request, experiment, digest(experiment))
        return self._cells[key]

    def table(self, name: str, overrides: Sequence[str]) -> Layout:
        spec = read_table(name, self.composer.config_dir)
        cells = [
            [self.cell([*row_overrides(name, row, column), *overrides]) for column in range(len(spec.columns))]
            for row in spec.rows
        ]
        return Layout(name, spec, cells, variant_of(overrides))


def row_overrides(table: str, row: Row, column: int) -> list[str]:
    cell = [f"experiment={name if '/' in name else f'{table}/{name}'}" for name in row.cells[column : column + 1]]
    return [*cell, *map(quote, row.overrides)]


def check_rows_differ(layout: Layout) -> None:
    first: dict[str, Row] = {}
    for row, cells in zip(layout.spec.rows, layout.cells, strict=True):
        if (other := first.setdefault(cells[0].settings, row)) is not row:
            raise UserError(
                f"the rows {other.label} and {row.label} would be the same run; "
                "rows differ at Q and DP, so the network needs a Q (or sites=) and overrides must leave them apart"
            )
