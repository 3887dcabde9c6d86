"""A finished run as a plain module."""

from os import PathLike
from pathlib import Path

from shufflenode.errors import UserError
from shufflenode.records.folder import CHECKPOINT
from shufflenode.records.record import RESULT, Record, read_record
from shufflenode.training.checkpoint_file import read_checkpoint
from shufflenode.training.model import Model


def finished_record(run: str | PathLike[str]) -> Record:
    if not (path := Path(run, RESULT)).exists():
        raise UserError(f"{run} is not a finished run's folder: it has no {RESULT}")
    if (record := read_record(path)).status == "diverged":
        raise UserError(f"{run} diverged: {record.divergence}")
    return record


def load_run(run: str | PathLike[str]) -> Model:
    """Give the run's network and preprocessing, on the CPU and in eval mode. It needs none of the data."""
    record = finished_record(run)
    model = Model(record.settings, record.data, seed=None)
    model.load_state_dict(read_checkpoint(Path(run, CHECKPOINT))["state_dict"])
    return model.eval()
