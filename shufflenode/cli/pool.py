"""Worker processes, sized to the machine."""

import multiprocessing
import signal
import sys
import time
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import psutil
from joblib import cpu_count

from shufflenode.errors import UserError
from shufflenode.records.job import Job

WORKER_MODULE = "shufflenode.cli.worker"
STOP_SECONDS = 5
GPU_STEP_SECONDS = 0.002
GPU_EFFICIENCY = 0.2


def _call(name: str, *arguments: Any) -> Any:
    """Name the function, so that this process need not import torch to send it."""
    return getattr(import_module(WORKER_MODULE), name)(*arguments)


def _context() -> Any:
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    # The server imports torch once for all workers. They inherit its deafness to Ctrl-C, which is ours to handle.
    forkserver.set_forkserver_preload([WORKER_MODULE])
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, handler)
    return multiprocessing.get_context("forkserver")


class Worker:
    """A pool of one, so that a process killed for memory takes no other run with it."""

    def __init__(self) -> None:
        self._executor = ProcessPoolExecutor(1, _context(), initializer=_call, initargs=("follow_parent",))
        self._processes: set[BaseProcess] = set()

    def submit(self, function: str, *arguments: Any) -> Future[Any]:
        before = set(multiprocessing.active_children())
        future = self._executor.submit(_call, function, *arguments)
        self._processes |= set(multiprocessing.active_children()) - before
        return future

    def kill(self) -> None:
        for process in self._processes:
            process.kill()
        self._executor.shutdown(cancel_futures=True)


def stop_all_workers() -> None:
    """Ask each worker to save and go, then insist."""
    processes = multiprocessing.active_children()
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for process in processes:
        process.join(max(0, deadline - time.monotonic()))
        process.kill()


@dataclass(frozen=True)
class Sizing:
    """`slots` has an entry for each run at a time: the GPU of each of its ranks, or None for the CPU."""

    slots: list[list[int | None]]
    threads: int
    flops: float  # per second and slot

    def seconds(self, job: Job) -> float:
        if self.slots[0][0] is None:
            return job.cost.flops / self.flops
        return max(job.cost.flops / (GPU_EFFICIENCY * self.flops), job.cost.steps * GPU_STEP_SECONDS)


def size_pool(jobs: Sequence[Job]) -> Sizing:
    """Size for all the command's jobs, finished or not, so that a rerun gives each run the same threads."""
    settings = jobs[0].trainer
    surveyor = Worker()  # a process of its own, which takes its CUDA context with it
    gpus, gpu_memory, flops = surveyor.submit("survey", settings.accelerator, settings.precision).result()
    surveyor.kill()
    devices, cores = settings.devices, cpu_count(only_physical_cores=True)
    if (gpus or settings.accelerator == "gpu") and gpus < devices:
        raise UserError(f"this needs {devices} GPU(s), but torch finds {gpus}")
    memory = max(job.cost.memory for job in jobs)
    if gpus:
        fitting = gpus // devices * max(1, min(settings.runs_per_gpu, int(gpu_memory // memory)))
    else:
        fitting = min(cores // ((settings.threads or 1) * devices), int(_free_memory() // (memory * devices)))
    count = max(1, min(settings.workers or fitting, len(jobs)))
    threads = settings.threads or max(1, cores // (count * devices))
    groups = max(1, gpus // devices)
    slots = [[slot % groups * devices + rank if gpus else None for rank in range(devices)] for slot in range(count)]
    return Sizing(slots, threads, flops * devices * (1 if gpus else threads))


def _free_memory() -> float:
    limit = Path("/sys/fs/cgroup/memory.max")  # a container's share, which psutil does not see
    allowed = limit.read_text().strip() if limit.exists() else "max"
    return min(psutil.virtual_memory().available, float("inf") if allowed == "max" else int(allowed))
