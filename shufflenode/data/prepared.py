"""A data set once it is in the cache, and the splits that a run takes from it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from shufflenode.errors import UserError
from shufflenode.hashing import digest
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Frozen, Split

TOO_FEW = "too few different images to hold some out: every class has only one"


class Decoding(Frozen, frozen=True):
    """How a whole data set became 8-bit pixels."""

    span: tuple[float, float] | None = None  # the values that became 0 and 255, where they were not 8-bit already
    ground: int = 255  # the grey behind transparent pictures


class Prepared(Frozen, frozen=True):
    fingerprint: str
    val_fingerprint: str  # differs if keeping copies together has moved the validation split
    official: bool
    shape: tuple[int, int, int]
    classes: tuple[str, ...]
    counts: dict[str, int]
    decoding: Decoding
    inventory: tuple[str, ...]
    source: str = ""
    folder: str = ""

    @property
    def pixels(self) -> Path:
        return Path(self.folder).parent / "pixels"

    def fingerprint_for(self, split: Split) -> str:
        return self.val_fingerprint if split == "val" else self.fingerprint


class Rows(NamedTuple):
    """Rows of the pixel file, sorted by content hash: an order that is random, yet fixed by the data."""

    rows: np.ndarray
    labels: np.ndarray

    def take(self, which: np.ndarray | slice) -> "Rows":
        return Rows(self.rows[which], self.labels[which])


def read_split(data: Prepared, name: str) -> Rows:
    with np.load(Path(data.folder) / "splits.npz") as file:
        return Rows(*file[name])


def pixel_hashes(data: Prepared, split: Rows) -> np.ndarray:
    with np.load(Path(data.folder) / "splits.npz") as file:
        return file["pixel_hashes"][split.rows]


def select_splits(data: Prepared, experiment: Experiment) -> tuple[Rows, Rows]:
    """Give the rows to train on and the rows to score."""
    inputs, scored = experiment.inputs, read_split(data, experiment.evaluate_on)
    if not len(scored.rows):
        raise UserError(TOO_FEW)
    train = read_split(data, "train_without_val" if experiment.evaluate_on == "val" else "train")
    return train.take(slice(inputs.train_images)), scored.take(slice(inputs.eval_images))


def with_class_names(fingerprint: str, classes: tuple[str, ...]) -> str:
    """Tell apart two data sets that differ only in what their classes are called."""
    return digest(fingerprint, classes)
