"""When torch.compile pays, and calling it."""

from collections.abc import Callable
from functools import cache
from math import prod

import torch

from shufflenode.data.batches import RESIDENT_IMAGE_BYTES
from shufflenode.records.job import Job, Seat
from shufflenode.training.captured import captures

# Past either, the faster steps repay half a minute of compiling.
LONG_STEPS, LONG_FLOPS = 50_000, 1e16


def compiles(job: Job, seat: Seat) -> bool:
    """Unasked, only the kind of run whose gain has been measured: a captured one, on small images."""
    if job.trainer.compile is not None:
        return job.trainer.compile
    device = torch.device(seat.device)
    return (
        device.type == "cuda"
        and (job.cost.steps >= LONG_STEPS or job.cost.flops >= LONG_FLOPS)
        and prod(job.data.shape) <= RESIDENT_IMAGE_BYTES
        and job.trainer.fast_layers
        and captures(job.experiment, job.trainer, device, seat.ranks)
        and can_compile(device)
    )


@cache
def can_compile(device: torch.device) -> bool:
    """It takes Triton, a recent card, a C compiler and Python's headers, none of which a default may demand."""
    try:
        compiled(lambda x: x + 1, threads=1)(torch.ones(2, device=device))
    except Exception:
        return False
    return True


def compiled[**P, T](function: Callable[P, T], threads: int) -> Callable[P, T]:
    torch.compiler.reset()  # a worker's earlier runs would count toward the limit on recompiling
    return torch.compile(function, options={"compile_threads": threads})  # other runs have the other cores
