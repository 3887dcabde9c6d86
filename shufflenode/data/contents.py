"""What a reader hands to the cache."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shufflenode.errors import UserError, some_of


class Picture(NamedTuple):
    """An image file, or the stretch of a tar file that holds one."""

    path: str
    member: str = ""
    offset: int = 0
    length: int = -1

    def read(self) -> bytes:
        with Path(self.path).open("rb") as file:
            file.seek(self.offset)
            return file.read(self.length)

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else self.path


@dataclass(frozen=True)
class Contents:
    """Images (pictures, or NHWC arrays) and labels, by split: train, and test or val if given."""

    images: dict[str, list[Picture]] | dict[str, np.ndarray]
    labels: dict[str, np.ndarray]
    classes: list[str]
    unread: Sequence[str] = ()


@dataclass(frozen=True)
class Source:
    """`read` is called only if something at or under `watched` has changed, or if that is None."""

    location: Path
    watched: list[Path] | None
    read: Callable[[], Contents]


Labelled = list[tuple[Picture, str]]


def class_name(text: str, origin: object) -> str:
    """macOS saves an accent apart from its letter, and other systems together with it."""
    if re.search("[\ud800-\udfff]", text):
        raise UserError(f"{str(origin)!a}: the name is not UTF-8 text; rename it")
    return unicodedata.normalize("NFC", text)


def to_contents(splits: dict[str, Labelled], origin: Path, unread: Sequence[str] = ()) -> Contents:
    if len(splits) == 1:  # whatever it is called, it is all that there is to cut splits from, or to score
        splits = {"train": next(iter(splits.values()))}
    if "train" not in splits:
        raise UserError(f"{origin} has no train split: name it with dataset.splits.train=")
    classes = sorted({label for _, label in splits["train"]})
    for split, labelled in splits.items():
        if unknown := sorted({label for _, label in labelled}.difference(classes)):
            raise UserError(
                f"{origin}: {split} has classes that train lacks: {some_of(unknown)}. "
                "If it has no labels, leave it out with dataset.splits.ignore="
            )
    index = {name: number for number, name in enumerate(classes)}
    return Contents(
        {split: [picture for picture, _ in labelled] for split, labelled in splits.items()},
        {split: np.array([index[label] for _, label in labelled]) for split, labelled in splits.items()},
        classes,
        unread,
    )
