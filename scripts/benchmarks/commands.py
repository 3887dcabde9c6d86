"""The commands that train nothing, and memory over a long sweep."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

from msgspec.structs import replace

from scripts.benchmarks.common import Bench, timed, under
from shufflenode.files import write_atomically
from shufflenode.records.folder import folder_name
from shufflenode.records.record import RESULT, encode_record, read_runs
from shufflenode.runner.layouts import Layouts
from shufflenode.settings.compose import Composer

RECORDS, SWEEP_RUNS = 5000, 100
TABLES = [*(f"table{number}" for number in range(1, 9)), "crosslevel"]


def _best_of_three(*arguments: str) -> float:
    return min(timed("shufflenode", *arguments)[0] for _ in range(3))


def _write_many_records(bench: Bench) -> None:
    """Make up records for every cell from a real one, with a full-length curve, in the scratch folder."""
    real, *_ = read_runs(bench.scratch / "smoke").values()
    layouts = Layouts(Composer())
    cells = {cell.settings: cell for name in TABLES for cell in layouts.table(name, []).flat()}
    for number, cell in enumerate(islice(cycle(cells.values()), RECORDS)):
        labels = replace(real.labels, cell=cell.request.cell, budget="paper")
        seed, error = number // len(cells), 10 + number % 97 / 10
        record = replace(
            real, settings=cell.experiment, seed=seed, test_error=error, labels=labels, curve=real.curve * 140
        )
        folder = bench.scratch / "many" / folder_name(cell.request.cell or "", record.key)
        write_atomically(folder / RESULT, encode_record(record), durable=False)


def commands(bench: Bench) -> Iterator[dict[str, Any]]:
    table = ("table", "table2", "budget=smoke", *bench.settings("smoke"))
    timed("shufflenode", *table)
    yield under("`--help`", _best_of_three("--help"), 1.5)
    yield under("`train --help`", _best_of_three("train", "--help"), 1.5)
    yield under("`status`", _best_of_three("status", *bench.settings("smoke")), 1.5)
    yield under("`tables`, with Table 2's records", _best_of_three("tables", *bench.settings("smoke")), 3)
    yield under("`table table2`, finished", _best_of_three(*table), 2.5)
    _write_many_records(bench)
    yield under(f"`tables`, all tables, {RECORDS:,} records", _best_of_three("tables", *bench.settings("many")), 6)


def sweep(bench: Bench) -> Iterator[dict[str, Any]]:
    memory: list[float] = []
    arguments = ("train", "-m", "experiment=table2/cms", f"seed=range({SWEEP_RUNS})", "budget=smoke")
    timed("shufflenode", *arguments, *bench.settings("sweep"), memory=memory)
    growth = max(memory) - max(memory[: len(memory) // 2])
    yield under(f"Growth of peak memory in the second half of a {SWEEP_RUNS}-run sweep", growth, 0.05, "GB")
