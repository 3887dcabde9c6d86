"""Taking a run over, and saying how it ended."""

from pathlib import Path

from shufflenode.errors import warn
from shufflenode.records.folder import FAILURE
from shufflenode.records.record import RESULT, DamagedFile, Record, read_record


def take_over(folder: Path) -> Record | None:
    """With the run's lock held: give its record if it has one by now, or else clear the way for training."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / RESULT).exists():
        try:
            return read_record(folder / RESULT)
        except DamagedFile as error:
            warn(f"{error}; keeping it as {RESULT}.damaged and making it again")
            (folder / RESULT).replace(folder / f"{RESULT}.damaged")
    for leftover in (*folder.glob(".*.tmp"), folder / FAILURE):
        leftover.unlink(missing_ok=True)
    return None


def spell_result(record: Record) -> str:
    if record.status == "diverged":
        return f"DIVERGED: {record.divergence}"
    return f"{record.settings.evaluate_on} error {record.score():.2f}% on {record.score('images'):,} images"
