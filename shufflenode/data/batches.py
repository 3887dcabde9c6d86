"""The cache -> uint8 batches on the device."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from functools import lru_cache
from math import ceil, prod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from shufflenode.data.prepared import Prepared, Rows
from shufflenode.hashing import derive_seed

RESIDENT_BYTES = 2**30
RESIDENT_IMAGE_BYTES = 3 * 96 * 96
READ_AHEAD = 4
Choice = tuple[Tensor, Tensor | None]  # indices into a split, and draws


class Batch(NamedTuple):
    """Images are uint8 (N, C, H, W); `draws` holds three numbers in [0, 1) for each one's crop and mirror."""

    images: Tensor
    labels: Tensor
    draws: Tensor | None = None


@lru_cache(maxsize=1)
def _resident(pixels: str, folder: str, shape: tuple[int, ...], device: torch.device) -> Tensor:
    """Keep the last data set loaded, for a worker's next run; `folder` tells versions of it apart."""
    flat = np.fromfile(pixels, np.uint8)
    return torch.from_numpy(flat[: len(flat) - len(flat) % prod(shape)]).view(-1, *shape).to(device)


class Images:
    """One split. Small images stay on the device; large ones are read from the file as they are needed."""

    def __init__(self, data: Prepared, split: Rows, device: torch.device) -> None:
        self.path, self.device = data.pixels, device
        self.row_shape = (*data.shape[1:], data.shape[0])
        self.resident: Tensor | None = None
        if prod(data.shape) <= RESIDENT_IMAGE_BYTES and self.path.stat().st_size <= RESIDENT_BYTES:
            self.resident = _resident(str(self.path), data.folder, self.row_shape, device)
        self.index_device = torch.device("cpu") if self.resident is None else device
        self.rows, self.labels = (torch.from_numpy(array).to(self.index_device) for array in split)

    def __len__(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> "Images":
        """Give a random sample, since the rows stand in the order of their hashes."""
        sample = copy(self)
        sample.rows, sample.labels = self.rows[:count], self.labels[:count]
        return sample

    def in_order(self, batch_size: int, rank: int = 0, ranks: int = 1) -> Iterator[Batch]:
        """Yield this rank's share, unpadded, so that every image counts once."""
        share = torch.arange(len(self), device=self.index_device)[rank::ranks]
        return self._fetch((indices, None) for indices in share.split(batch_size) if len(indices))

    def shuffled(self, batch_size: int, seed: int, steps: range, rank: int = 0, ranks: int = 1) -> Iterator[Batch]:
        return self._fetch(self.choices(batch_size, seed, steps, rank, ranks))

    def choices(self, batch_size: int, seed: int, steps: range, rank: int = 0, ranks: int = 1) -> Iterator[Choice]:
        """Yield this rank's part of the batch of each step; a step's batch depends on the seed alone."""
        per_epoch = ceil(len(self) / batch_size)
        for step in steps:
            epoch, place = divmod(step, per_epoch)
            if place == 0 or step == steps.start:
                generator = torch.Generator().manual_seed(derive_seed(seed, "order", epoch))
                # As in Caffe, the last batch wraps around, which keeps every batch the same shape.
                wrapped = torch.arange(per_epoch * batch_size) % len(self)
                order = torch.randperm(len(self), generator=generator)[wrapped].to(self.index_device)
                draws = torch.rand(len(order), 3, generator=generator).to(self.index_device)
            part = slice(place * batch_size + rank, (place + 1) * batch_size, ranks)
            yield order[part], draws[part]

    def _fetch(self, choices: Iterable[Choice]) -> Iterator[Batch]:
        if self.resident is not None or self.device.type == "cpu":  # a reading thread would only steal a core
            return map(self.batch, choices)
        return _ahead(self.batch, choices, READ_AHEAD)

    def batch(self, choice: Choice) -> Batch:
        indices, draws = choice
        rows = self.rows[indices]
        pixels = self._read(rows) if self.resident is None else self.resident.index_select(0, rows)
        return Batch(
            pixels.to(self.device, non_blocking=True).permute(0, 3, 1, 2),
            self.labels[indices].to(self.device, non_blocking=True),
            None if draws is None else draws.to(self.device, non_blocking=True),
        )

    def _read(self, rows: Tensor) -> Tensor:
        """Read rather than map the file, so that resident memory does not grow with it."""
        pixels = torch.empty(len(rows), *self.row_shape, dtype=torch.uint8, pin_memory=self.device.type == "cuda")
        parts = torch.get_num_threads()
        with ThreadPoolExecutor(parts) as threads:
            list(threads.map(self._read_into, rows.chunk(parts), pixels.chunk(parts)))
        return pixels

    def _read_into(self, rows: Tensor, pixels: Tensor) -> None:
        with self.path.open("rb", buffering=0) as file:
            for row, image in zip(rows.tolist(), pixels.numpy(), strict=True):
                file.seek(row * image.size)
                if file.readinto(image.data) != image.size:
                    raise OSError(f"{self.path} is cut short: delete its folder to decode the images again")


def _ahead[T](make: Callable[[T], Batch], choices: Iterable[T], depth: int) -> Iterator[Batch]:
    pending: deque[Future[Batch]] = deque()
    with ThreadPoolExecutor(depth) as threads:
        for choice in choices:
            pending.append(threads.submit(make, choice))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
