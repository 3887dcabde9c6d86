"""Whole commands on a user's own photos and network, and start-up."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.benchmarks.common import Bench, against, timed, under
from scripts.benchmarks.plain_loops import SIDE

Rows = Iterator[dict[str, Any]]
PHOTOS = {"train": ("train", 300), "test": ("val", 60)}  # for each of Imagenette's ten classes


def _copy_photos(bench: Bench) -> Path:
    for split, (source, count) in PHOTOS.items():
        for folder in sorted(Path(bench.data_dir, "imagenette2-320", source).iterdir()):
            (target := bench.scratch / "photos" / split / folder.name).mkdir(parents=True)
            for path in sorted(folder.iterdir())[:count]:
                shutil.copy(path, target)
    return bench.scratch / "photos"


def _plain(bench: Bench, job: str, folder: object) -> float:
    """Take the peer at its best number of loading processes."""
    counts = (0, min(8, bench.machine["cores"]))
    return min(timed("scripts.benchmarks.plain_loops", job, str(folder), str(count))[0] for count in counts)


def photos(bench: Bench) -> Rows:
    folder = _copy_photos(bench)
    network = ["dataset=custom", f"dataset.path={folder}", f"dataset.size={SIDE}", "model=resnet18", "epochs=1"]
    ours, _ = timed(
        "shufflenode", "train", *network, f"cache_dir={bench.scratch / 'cache'}", *bench.settings("photos_run")
    )
    yield against(
        "One epoch of ResNet-18 on 3,000 photos, decoding included", ours, "plain", _plain(bench, "epoch", folder), 2.5
    )
    (run,) = map(str, (bench.scratch / "photos_run").glob("*-seed0"))
    ours, _ = timed("shufflenode", "predict", run, str(folder / "train"))
    target = 2 if bench.machine["precision"] == "bf16" else 1.2
    yield against(
        f"`predict`, ResNet-18, 3,000 photos at {SIDE} px", ours, "plain", _plain(bench, "predict", folder), target
    )
    yield under("`export --onnx`, ResNet-18", timed("shufflenode", "export", run, "--onnx")[0], 10)


def own_network(bench: Bench) -> Rows:
    settings = ["dataset=cifar10", "model=scripts.benchmarks.plain_loops.Net", "epochs=1", *bench.settings("own")]
    timed("shufflenode", "train", *settings, "budget=smoke")  # fills the data cache
    ours, _ = timed("shufflenode", "train", *settings)
    yield against("One epoch of an own network on CIFAR-10", ours, "plain", _plain(bench, "own", bench.data_dir), 1)


def start_up(bench: Bench) -> Rows:
    smoke = ("shufflenode", "train", "experiment=table2/cms", "budget=smoke", *bench.settings("start"))
    ours = min(timed(*smoke, f"seed={seed}")[0] for seed in range(4))
    imports = min(timed("timeit", "-n1", "-r1", "import torch, torchvision, pytorch_lightning")[0] for _ in range(3))
    yield under(
        f"A smoke run, where importing torch, torchvision and Lightning takes {imports:.1f} s",
        ours,
        round(imports + 1, 1),
    )
