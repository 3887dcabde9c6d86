"""A whole table, one cell, and single steps of the large networks."""

import json
from collections.abc import Iterator
from typing import Any

from scripts.benchmarks import bare, peers
from scripts.benchmarks.common import Bench, against, fresh_process, isolated, timed, under
from shufflenode.records.record import read_runs
from shufflenode.settings.specs import read_table

Rows = Iterator[dict[str, Any]]
ON_GPU = peers.DEVICE.type == "cuda"
# On a GPU, two epochs would time little but the start-up.
TABLE_EPOCHS, TEST_PASSES, PEER_STEPS = (140, 20, 60) if ON_GPU else (2, 2, 40)
CELL_EPOCHS, STEPS_PER_EPOCH = 4, 500
DEEP_TARGET = 3 if ON_GPU else 2.5
CELL = "experiment=table2/cms_dropout"
STEPS = {
    "ALL-CNN, CIFAR-10": (["experiment=table4/cms_dropout_da"], DEEP_TARGET),
    "VGG-19": (["experiment=table3/cms_dropout_da"], DEEP_TARGET),
    "ALL-CNN, STL-10": (["experiment=table8/cms_dropout_da"], DEEP_TARGET),
    "AlexNet-Cross, batch 32": (["experiment=crosslevel_imagenette/alexnet_cross"], 2),
    "NIN-Cross, batch 32": (["experiment=crosslevel_imagenette/nin_cross"], 2),
    "GoogLeNet-Cross, batch 32": (["experiment=crosslevel_imagenette/googlenet_cross"], 2),
}


def _best_workers(process: Any, bench: Bench, cell: str, expert: bool) -> int:
    overrides = [cell, f"data_dir={bench.data_dir}"]
    counts = sorted({0, 1, min(8, bench.machine["cores"])})
    return min(
        counts, key=lambda n: process.submit(peers.cifar_step_seconds, overrides, expert, n, PEER_STEPS).result()
    )


def _peer_table_seconds(process: Any, bench: Bench, expert: bool) -> float:
    """Sum each cell's measured step and the test passes; a peer's start-up is left out, in its favour."""
    total, data = 0.0, f"data_dir={bench.data_dir}"
    for column in zip(*(row.cells for row in read_table("table2").rows), strict=True):
        cells = [f"experiment=table2/{name}" for name in column]
        workers = _best_workers(process, bench, cells[0], expert)
        test = process.submit(peers.cifar_test_seconds, [cells[0], data], expert, workers).result()
        for cell in cells:
            step = process.submit(peers.cifar_step_seconds, [cell, data], expert, workers, PEER_STEPS).result()
            total += TABLE_EPOCHS * STEPS_PER_EPOCH * step + TEST_PASSES * test
    return total


def table(bench: Bench) -> Rows:
    timed("shufflenode", "train", CELL, "budget=smoke", *bench.settings("warm"))  # fills the data cache
    length = [] if ON_GPU else [f"epochs={TABLE_EPOCHS}"]
    ours, _ = timed("shufflenode", "table", "table2", *length, *bench.settings("table"))
    what = f"Table 2, whole, {TABLE_EPOCHS} epochs a cell"
    with fresh_process() as process:
        yield against(what, ours, "stock", _peer_table_seconds(process, bench, expert=False), 20 if ON_GPU else 3.5)
        yield against(what, ours, "expert", _peer_table_seconds(process, bench, expert=True), 2)
    if ON_GPU:
        yield under(what, ours, 180)
        return
    records = read_runs(bench.scratch / "table").values()
    flops = sum(TABLE_EPOCHS * record.multiply_adds * (6 * 50_000 + 2 * 10_000) for record in records)
    yield against(what, ours, "limit", flops / bench.machine["flops"], 0.75)


def cell(bench: Bench) -> Rows:
    memory: list[float] = []
    data = f"data_dir={bench.data_dir}"
    process_seconds, _ = timed(
        "shufflenode", "train", CELL, f"epochs={CELL_EPOCHS}", *bench.settings("cell"), memory=memory
    )
    (record,) = read_runs(bench.scratch / "cell").values()
    epoch = record.train_seconds / CELL_EPOCHS
    with fresh_process() as process:
        workers = _best_workers(process, bench, CELL, expert=False)
    stock_process, stock_fit = timed("scripts.benchmarks.peers", str(workers), str(CELL_EPOCHS), CELL, data)
    yield against("One LeNet cell, per epoch", epoch, "stock", json.loads(stock_fit) / CELL_EPOCHS, 3)
    yield against("One LeNet cell, per epoch", epoch, "bare", isolated(bare.bare_epoch_seconds, [CELL, data]), 0.95)
    yield against(f"One LeNet cell, {CELL_EPOCHS}-epoch process", process_seconds, "stock", stock_process, 2.6)
    yield under("Peak memory of a CIFAR LeNet run", max(memory), 1.5, "GB")


def capture(bench: Bench) -> Rows:
    if not ON_GPU:
        return
    compiled, captured, eager = (
        1000 * isolated(bare.step_seconds, [CELL, f"data_dir={bench.data_dir}", *switches], 100, 10)
        for switches in ([], ["trainer.compile=false"], ["trainer.capture=false"])
    )
    yield against("One LeNet step, captured", captured, "eager", eager, 1, "ms")
    yield against("One LeNet step, compiled and captured", compiled, "captured", captured, 1, "ms")


def steps(bench: Bench) -> Rows:
    count = 30 if ON_GPU else 3
    with fresh_process() as ours, fresh_process() as theirs:
        for name, (overrides, target) in STEPS.items():
            settings = [*overrides, f"data_dir={bench.data_dir}"]
            our_step = ours.submit(bare.step_seconds, settings, count, 2).result()
            stock_step = theirs.submit(peers.network_step_seconds, settings, False, count).result()
            yield against(f"One step: {name}", 1000 * our_step, "stock", 1000 * stock_step, target, "ms")
