"""What a checkpoint holds, and when one is saved."""

import time
from pathlib import Path
from typing import Any

import msgspec
import torch
from pytorch_lightning import Callback

from shufflenode.data.prepared import pixel_hashes, select_splits
from shufflenode.training.checkpoint_file import write_checkpoint
from shufflenode.training.history import History
from shufflenode.training.module import TrainingModule
from shufflenode.training.optimizers import load_state


def save_checkpoint(folder: Path, module: TrainingModule) -> None:
    history, job = module.history, module.job
    state: dict[str, Any] = {
        "state_dict": module.model.state_dict(),
        "optimizer": None if module.finished else module.optimizer.state_dict(),
        "execution": msgspec.to_builtins(module.execution),
        "history": vars(history) | {"metrics": history.metrics[: history.step].clone()},
    }
    if module.finished:  # so that `evaluate` can leave these pictures out of any other data
        state["trained_on"] = torch.from_numpy(
            pixel_hashes(job.prepared, select_splits(job.prepared, job.experiment)[0])
        )
    write_checkpoint(folder, state)


def restore(module: TrainingModule, state: dict[str, Any]) -> None:
    module.model.load_state_dict(state["state_dict"])
    if state["optimizer"]:
        load_state(module.optimizer, state["optimizer"])
    saved = History(**state["history"])
    module.history.metrics[: saved.step] = saved.metrics
    saved.metrics = module.history.metrics
    module.history = saved


class Checkpoints(Callback):
    def __init__(self, folder: Path) -> None:
        self.folder, self.saved = folder, time.monotonic()

    def on_train_batch_end(self, _trainer: Any, module: Any, *_: Any) -> None:
        settings = module.job.trainer
        patience = settings.checkpoint_min_seconds if module.at_epoch_end else settings.checkpoint_max_seconds
        if module.finished or time.monotonic() - self.saved >= patience:
            self.save(module)

    def save(self, module: TrainingModule) -> None:
        if module.seat.rank == 0:
            save_checkpoint(self.folder, module)
        self.saved = time.monotonic()
