"""A data set once it is in the cache, and the splits that a run takes from it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from shufflenode.errors import UserError
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Frozen

TEST_SHARE = 0.2
VAL_SHARE = 0.1


class Prepared(Frozen, frozen=True):
    fingerprint: str
    shape: tuple[int, int, int]
    classes: tuple[str, ...]
    counts: dict[str, int]
    source: str
    folder: str = ""

    @property
    def pixels(self) -> Path:
        return pixels_file(Path(self.folder).parent, self.shape)


def pixels_file(store: Path, shape: tuple[int, ...]) -> Path:
    return store / f"{'x'.join(map(str, shape))}.pixels"


class Rows(NamedTuple):
    """Rows of the pixel file, sorted by content hash: an order that is random, yet fixed by the data."""

    rows: np.ndarray
    labels: np.ndarray

    def take(self, which: np.ndarray | slice) -> "Rows":
        return Rows(self.rows[which], self.labels[which])


def cut(split: Rows, share: float) -> tuple[Rows, Rows]:
    """Hold out the same share of every class."""
    held = np.zeros(len(split.rows), bool)
    for label in np.unique(split.labels):
        members = np.flatnonzero(split.labels == label)
        held[members[: min(len(members) - 1, max(1, round(share * len(members))))]] = True
    if not held.any():
        raise UserError("too few images to hold some out: every class has only one")
    return split.take(~held), split.take(held)


def select_splits(data: Prepared, experiment: Experiment) -> tuple[Rows, Rows]:
    """Give the rows to train on and the rows to score."""
    with np.load(Path(data.folder) / "splits.npz") as file:
        splits = {name: Rows(*file[name]) for name in file.files}
    train, scored = splits["train"], splits.get(experiment.evaluate_on)
    if scored is None:
        train, scored = cut(train, VAL_SHARE)
    inputs = experiment.inputs
    return train.take(slice(inputs.train_images)), scored.take(slice(inputs.eval_images))
