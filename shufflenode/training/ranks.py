"""The processes that share one run."""

import os

import torch
from torch import Tensor, distributed

from shufflenode.records.job import Seat


def join(seat: Seat, device: torch.device) -> None:
    """Form the process group before Lightning would, so that a run with nothing left to train has one too."""
    if seat.ranks == 1 or distributed.is_initialized():
        return
    if seat.rendezvous is None and "MASTER_ADDR" not in os.environ:
        from pytorch_lightning.plugins.environments import SLURMEnvironment  # `predict` needs no Lightning

        slurm = SLURMEnvironment(auto_requeue=False)
        os.environ |= {"MASTER_ADDR": slurm.main_address, "MASTER_PORT": str(slurm.main_port)}
    os.environ |= {"RANK": str(seat.rank), "WORLD_SIZE": str(seat.ranks)}
    os.environ.setdefault(
        "LOCAL_RANK", os.environ.get("SLURM_LOCALID", "0") if seat.rendezvous is None else str(seat.rank)
    )
    backend = "nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, seat.rendezvous, rank=seat.rank, world_size=seat.ranks)


def summed(values: Tensor, seat: Seat) -> Tensor:
    if seat.ranks > 1:
        distributed.all_reduce(values)
    return values


def share_buffers(model: torch.nn.Module, seat: Seat) -> None:
    """Score every image with the batch-norm statistics that get saved, which are rank 0's."""
    if seat.ranks > 1:
        for name, buffer in model.named_buffers():
            if "running_" in name:
                distributed.broadcast(buffer, 0)
