"""The processes that share one run."""

import os

import torch
from torch import Tensor, distributed

from shufflenode.records.job import Seat


def join(seat: Seat) -> None:
    """Form the process group before Lightning would, so that a run with nothing left to train has one too."""
    if seat.ranks == 1 or distributed.is_initialized():
        return
    if seat.rendezvous is None and "MASTER_ADDR" not in os.environ:
        from pytorch_lightning.plugins.environments import SLURMEnvironment  # `predict` needs no Lightning

        slurm = SLURMEnvironment(auto_requeue=False)
        os.environ |= {"MASTER_ADDR": slurm.main_address, "MASTER_PORT": str(slurm.main_port)}
    backend = "gloo" if seat.device == "cpu" else "nccl"
    distributed.init_process_group(backend, seat.rendezvous, rank=seat.rank, world_size=seat.ranks)


def summed(values: Tensor, seat: Seat) -> Tensor:
    if seat.ranks == 1:
        return values
    total = values.to(seat.device)  # NCCL adds only what is on the GPU
    distributed.all_reduce(total)
    return total.to(values.device)


def share_buffers(model: torch.nn.Module, seat: Seat) -> None:
    """Score every image with the batch-norm statistics that get saved, which are rank 0's."""
    if seat.ranks > 1:
        for name, buffer in model.named_buffers():
            if "running_" in name:
                distributed.broadcast(buffer, 0)
