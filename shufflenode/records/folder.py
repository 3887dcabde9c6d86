"""A run's folder: its name, its lock, and the small files that say how it stands."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import BaseFileLock
from msgspec import Struct

from shufflenode.files import try_lock, write_atomically
from shufflenode.records.record import RunKey

PROGRESS = "progress.json"
FAILURE = "failure.txt"
CHECKPOINT = "checkpoint.pt"
PREVIOUS_CHECKPOINT = "previous.pt"


class Progress(Struct, frozen=True):
    step: int = 0
    steps: int = 1
    seconds: float = 0.0
    loss: float | None = None

    @property
    def share(self) -> float:
        return self.step / self.steps


def folder_name(label: str, key: RunKey) -> str:
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', label).strip('-')[:60]}-{key.suffix}"


def folders_by_suffix(runs_dir: Path) -> dict[str, Path]:
    return {"-".join(path.name.split("-")[-2:]): path for path in sorted(runs_dir.glob("*-seed*"), reverse=True)}


def find_folder(runs_dir: Path, label: str, key: RunKey) -> Path:
    """Two cells can be one run, so an existing folder under another label is reused."""
    named = runs_dir / folder_name(label, key)
    return named if named.exists() else min(runs_dir.glob(f"*-{key.suffix}"), default=named)


def claim(runs_dir: Path, key: RunKey) -> BaseFileLock | None:
    """Take the run's lock, unless another process has it. The system frees it when its holder dies."""
    return try_lock(_lock_path(runs_dir, key))


def is_running(runs_dir: Path, key: RunKey) -> bool:
    if not _lock_path(runs_dir, key).exists():
        return False
    if lock := claim(runs_dir, key):
        lock.release()
    return lock is None


def _lock_path(runs_dir: Path, key: RunKey) -> Path:
    return runs_dir / ".locks" / key.suffix


def read_progress(folder: Path) -> Progress:
    try:
        return msgspec.json.decode((folder / PROGRESS).read_bytes(), type=Progress)
    except (OSError, msgspec.DecodeError):
        return Progress()


def write_progress(folder: Path, progress: Progress) -> None:
    with suppress(OSError):  # Windows refuses to replace a file while it is being read
        write_atomically(folder / PROGRESS, msgspec.json.encode(progress), durable=False)
