"""What a reader hands to the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np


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
    """Images (pictures, or uint8 NHWC pixels) and labels, by split: train, and test or val if given."""

    images: dict[str, list[Picture]] | dict[str, np.ndarray]
    labels: dict[str, np.ndarray]
    classes: list[str]


@dataclass(frozen=True)
class Source:
    """`read` is called only if something at or under `watched` has changed since the last time."""

    location: Path
    watched: list[Path]
    read: Callable[[], Contents]
