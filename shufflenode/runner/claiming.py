"""Taking a run for this process."""

from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock

from shufflenode.errors import warn
from shufflenode.records.folder import FAILURE, claim, find_folder
from shufflenode.records.job import Job
from shufflenode.records.record import RESULT, DamagedFile, Record, read_record


@dataclass(frozen=True)
class Claim:
    folder: Path
    lock: BaseFileLock

    def take_over(self) -> Record | None:
        """Give the run's record if it has one by now, or else clear the way for training."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if (self.folder / RESULT).exists():
            try:
                return read_record(self.folder / RESULT)
            except DamagedFile as error:
                warn(f"{error}; keeping it as {RESULT}.damaged and making it again")
                (self.folder / RESULT).replace(self.folder / f"{RESULT}.damaged")
        for leftover in (*self.folder.glob(".*.tmp"), self.folder / FAILURE):
            leftover.unlink(missing_ok=True)
        return None


def folder_of(job: Job) -> Path:
    return find_folder(Path(job.runs_dir), job.name, job.key)


def try_to_claim(job: Job) -> Claim | None:
    """Give nothing if another process is running the job."""
    lock = claim(Path(job.runs_dir), job.key)
    return Claim(folder_of(job), lock) if lock else None
