"""A finished run as a plain module."""

from os import PathLike
from pathlib import Path
from typing import Any

import torch

from shufflenode.errors import UserError, warn
from shufflenode.kernels.choice import Kernels, choose_kernels
from shufflenode.records.folder import CHECKPOINT
from shufflenode.records.identity import code_named_by
from shufflenode.records.record import RESULT, DamagedFile, Record, read_record
from shufflenode.settings.code_hash import hash_code
from shufflenode.settings.own_code import blaming
from shufflenode.training.checkpoint_file import read_checkpoint
from shufflenode.training.model import ImageClassifier

Run = str | PathLike[str] | Record


class FinishedRun:
    """Reading one imports nothing that it names, unless the caller trusts its code."""

    def __init__(self, run: Run, trust_code: bool) -> None:
        folder = Path(str(run.folder) if isinstance(run, Record) else run)
        if not (folder / RESULT).exists():
            raise UserError(f"{folder} is not a finished run's folder: it has no {RESULT}")
        self.record = record = read_record(folder / RESULT)
        if record.status == "diverged":
            raise UserError(f"{folder} diverged: {record.divergence}")
        if (paths := code_named_by(record.settings.network)) and not trust_code:
            raise UserError(f"{folder} needs {', '.join(paths)}; to import that, pass --trust-code (trust_code=True)")
        for path, trained_with in record.settings.network.code:
            if hash_code(path) != trained_with:
                warn(f"the source of {path} has changed since {folder.name} was trained")
        try:
            self.state: dict[str, Any] = read_checkpoint(folder / CHECKPOINT)
        except (DamagedFile, FileNotFoundError) as error:
            advice = f"to train it again, delete {folder / RESULT} and give the run's command once more"
            raise UserError(f"{folder / CHECKPOINT} is damaged or missing; {advice}") from error

    def model(self, kernels: Kernels) -> ImageClassifier:
        model = ImageClassifier(self.record.settings, self.record.data, None, kernels)
        with blaming(f"the weights in {self.record.folder} do not fit the network"):
            model.load_state_dict(self.state["state_dict"])
        return model.eval()

    def as_trained(self, device: torch.device, precision: str) -> ImageClassifier:
        execution = self.record.provenance
        return self.model(choose_kernels(execution.fast_layers, device.type, precision, execution.threads)).to(device)


def load_run(run: Run, trust_code: bool = False) -> ImageClassifier:
    """Give the run's network and preprocessing, on the CPU and in eval mode. It needs none of the data."""
    return FinishedRun(run, trust_code).model(Kernels(pool_first=False))
