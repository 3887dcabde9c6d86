"""Choosing each tuned cell's values on validation. The lowest error of the first seed wins; of equals, the first."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from shufflenode.errors import UserError
from shufflenode.records.record import Record
from shufflenode.records.unread import check_overrides_are_read
from shufflenode.report.results import Outcome, lead_is_noise
from shufflenode.report.table import Cell, Choice, Layout, Place
from shufflenode.runner.layouts import Layouts, grid_of
from shufflenode.settings.overrides import quote
from shufflenode.settings.specs import Row

# Gives each named trial's record, or None. It may train them first.
RecordsOf = Callable[[list[tuple[str, Cell]]], Sequence[Record | None]]


def settle(
    layouts: Layouts, name: str, overrides: Sequence[str], records_of: RecordsOf, optional: bool = True
) -> Layout:
    layout = layouts.table(name, overrides)
    rows = {place: row for place, row in enumerate(layout.spec.rows) if optional or not row.optional}
    if not any(row.grid or row.on_best_of for row in rows.values()):
        return layout
    if any(cell.experiment.evaluate_on == "val" for cell in layout.flat()):
        raise UserError(f"{name} tunes on validation and confirms on test by itself: leave evaluate_on= out")
    columns, built_on = range(len(layout.spec.columns)), {label for row in rows.values() for label in row.on_best_of}
    first = {
        (p, c): Choice()
        for p, row in rows.items()
        if not row.on_best_of and (row.grid or row.label in built_on)
        for c in columns
    }
    won = _contest(layouts, layout, first, records_of)
    second = {
        (place, column): start
        for place, row in rows.items()
        for column in columns
        if row.on_best_of and (start := _best_to_build_on(layout, row, column, won))
    }
    won |= _contest(layouts, layout, second, records_of)
    return layouts.table(name, overrides, {place: choice for place, (choice, _) in won.items()})


def _pick(records: Sequence[Record]) -> tuple[int, bool]:
    """Give the winner, and whether its lead is within noise."""
    ranked = sorted(range(len(records)), key=lambda number: records[number].score())
    best, *others = (Outcome((records[number],)) for number in ranked)
    return ranked[0], bool(others) and lead_is_noise(best, others[0])


def _contest(
    layouts: Layouts, layout: Layout, starts: dict[Place, Choice], records_of: RecordsOf
) -> dict[Place, tuple[Choice, Record]]:
    """A cell has no winner until every one of its trials has a record. A diverged trial cannot win."""
    trials: list[tuple[Place, Choice, Cell]] = []
    for place, start in starts.items():
        row, column = layout.spec.rows[place[0]], place[1]
        for values in grid_of(row, layout.shared):
            choice = replace(start, values=tuple(values))
            cell = layouts.at(layout.name, row, column, [*layout.shared, "evaluate_on=val"], choice)
            check_overrides_are_read([cell.request], values)
            trials.append((place, choice, cell))
    records = records_of([(f"{layout.name_at(place)}-trial", cell) for place, _, cell in trials]) if trials else []
    won = {}
    for place in starts:
        own = [(choice, record) for (at, choice, _), record in zip(trials, records, strict=True) if at == place]
        sound = [(choice, record) for choice, record in own if record and record.status == "finished"]
        if sound and all(record for _, record in own):
            number, close = _pick([record for _, record in sound])
            choice, record = sound[number]
            won[place] = replace(choice, trials=len(own), close=close or choice.close), record
    return won


def _best_to_build_on(layout: Layout, row: Row, column: int, won: dict[Place, tuple[Choice, Record]]) -> Choice | None:
    rivals = [
        (other, won.get((p, column))) for p, other in enumerate(layout.spec.rows) if other.label in row.on_best_of
    ]
    settled = [(other, *found) for other, found in rivals if found]
    if len(settled) < len(rivals):
        return None
    number, close = _pick([record for _, _, record in settled])
    best, choice, _ = settled[number]
    return Choice(inherited=(*map(quote, best.overrides), *choice.values), base=best.label, close=close)
