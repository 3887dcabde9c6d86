"""ImageNet-size loading, on Imagenette: the cache against ImageFolder with a DataLoader."""

import time
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
import torch
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

from scripts.benchmarks.common import Bench, against, isolated, under
from scripts.benchmarks.peers import DEVICE
from shufflenode.data.batches import Images
from shufflenode.data.prepared import select_splits
from shufflenode.data.preprocess import Preprocess
from shufflenode.runner.planning import Planner
from shufflenode.settings.compose import Composer
from shufflenode.training.hardware import configure_process

BATCH, WARM_UP = 64, 6


def _milliseconds_per_image(batches: Iterable[torch.Tensor], count: int) -> float:
    times = [(batch[0, 0, 0, 0].item(), time.perf_counter())[1] for batch in islice(batches, WARM_UP + count + 1)]
    return 1000 * (times[-1] - times[WARM_UP]) / (count * BATCH)


def _ours(data_dir: str, cores: int, images: int) -> tuple[float, float]:
    configure_process(DEVICE, cores)
    job = Planner().job(Composer().compose(["experiment=crosslevel_imagenette/alexnet", f"data_dir={data_dir}"]))
    split = Images(job.prepared, select_splits(job.prepared, job.experiment)[0].take(slice(images)), DEVICE)
    preprocess = Preprocess(job.prepared.shape, job.experiment.inputs, whiten=False).to(DEVICE)
    batches = (preprocess(batch.images, batch.draws) for batch in split.shuffled(BATCH, 0, range(1000)))
    return _milliseconds_per_image(batches, 140), psutil.Process().memory_info().rss / 1e9


def _stock(data_dir: str, workers: int) -> float:
    warnings.simplefilter("ignore")  # of more workers than cores, which is tried on purpose
    steps = [transforms.Resize((256, 256)), transforms.RandomCrop(227), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize((0.5,) * 3, (0.25,) * 3)]
    folder = datasets.ImageFolder(Path(data_dir, "imagenette2-320/train"), transforms.Compose(steps))
    loader = DataLoader(folder, BATCH, shuffle=True, num_workers=workers, multiprocessing_context="fork")
    return _milliseconds_per_image((images.to(DEVICE) for images, _ in loader), 40)


def loading(bench: Bench) -> Iterator[dict[str, Any]]:
    cores = bench.machine["cores"]
    (_, small), (ours, large) = (isolated(_ours, bench.data_dir, cores, images) for images in (900, 9000))
    stock = min(isolated(_stock, bench.data_dir, workers) for workers in (cores, 2 * cores))
    yield against("Loading one 227x227 training image", ours, "ImageFolder", stock, 5, "ms")
    yield under("Growth of memory from 900 to 9,000 images", max(0, large - small), 0.1, "GB")
