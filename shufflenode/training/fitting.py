"""Lightning's Trainer, set up for one seat."""

import logging
import os
import warnings
from math import ceil
from pathlib import Path

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint, ModelSummary, ProgressBar
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

from shufflenode.errors import UserError
from shufflenode.records.job import Seat
from shufflenode.training.checkpoints import Checkpoints
from shufflenode.training.loggers import Guarded
from shufflenode.training.module import TrainingModule
from shufflenode.training.progress import ProgressFile, Scoring
from shufflenode.training.signals import Signals


class SeatEnvironment(LightningEnvironment):
    """Shows Lightning each rank as a node with one device, since a rank may see no other rank's GPU.

    Being named outright, it also keeps Lightning from taking over the ranks and signals of a SLURM job.
    """

    def __init__(self, seat: Seat) -> None:
        super().__init__()
        self.seat = seat

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return 0

    def node_rank(self) -> int:
        return self.seat.rank

    def teardown(self) -> None:
        """Lightning would delete WORLD_SIZE, which the next run of this rank needs."""

    @property
    def main_port(self) -> int:
        return int(os.environ.get("MASTER_PORT", 0))  # the process group is already formed


def fit(module: TrainingModule, folder: Path, loggers: list[Guarded], observers: list[Callback]) -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    seat, device = module.seat, module.images.device
    checkpoints = Checkpoints(folder)
    signals = Signals(checkpoints.save)
    ddp = DDPStrategy(broadcast_buffers=False, find_unused_parameters=module.has_own_code) if seat.ranks > 1 else None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if device.type == "cuda" else 1,
            num_nodes=seat.ranks,
            strategy=ddp or "auto",
            plugins=[SeatEnvironment(seat)],
            max_epochs=ceil(module.steps / module.steps_per_epoch) - module.history.step // module.steps_per_epoch,
            callbacks=[Scoring(), checkpoints, *[ProgressFile(folder)] * (seat.rank == 0), *observers, signals],
            logger=loggers or False,
            default_root_dir=folder,
            enable_checkpointing=any(isinstance(callback, Checkpoint) for callback in observers),
            enable_progress_bar=any(isinstance(callback, ProgressBar) for callback in observers),
            enable_model_summary=any(isinstance(callback, ModelSummary) for callback in observers),
            use_distributed_sampler=False,
        )
        try:
            trainer.fit(module)
        finally:
            signals.hand_back()
    if not module.finished:
        raise UserError("a callback stopped the run early; a record is of the last epoch, so set epochs= instead")
    module.model.to(device)  # Lightning leaves it on the CPU
