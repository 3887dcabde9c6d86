"""The cores and memory that this process may use, which a container or a scheduler may hold below the machine's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """Yield this process's cgroup and all above it, in either version. SLURM sets its limits on an outer one."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            inner = Path(group.lstrip("/"))
            yield from (CGROUPS / controllers / part for part in (inner, *inner.parents))


def _numbers(*paths: Path) -> list[int]:
    """Give nothing for a file that is absent, or says that there is no limit."""
    with suppress(OSError, ValueError):
        numbers = [int(word) for path in paths for word in path.read_text().split()]
        return numbers if all(number > 0 for number in numbers) else []
    return []


def free_memory() -> int:
    files = [folder / name for folder in _cgroup_folders("memory") for name in ("memory.max", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().available, *(limit for file in files for limit in _numbers(file))])


def usable_cores(physical: bool = True) -> int:
    logical = os.cpu_count() or 1
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else logical]
    for folder in _cgroup_folders("cpu"):
        if quota := _numbers(folder / "cpu.max") or _numbers(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"):
            limits.append(ceil(quota[0] / quota[1]))
    return min(*limits, (physical and psutil.cpu_count(logical=False)) or logical)


def gpus_run_side_by_side() -> bool:
    """Without CUDA's Multi-Process Service, the processes on one card only take turns."""
    return Path(os.environ.get("CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps"), "control").exists()


def limit_thread_spinning() -> None:
    """Call before torch loads. On busy cores, a thread that spins keeps out the one that it is waiting for.

    This changes no number. Short spins cost an idle machine nothing, and bound the harm if it gets busy later.
    """
    if not {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"} & os.environ.keys():
        idle_cores = (1 - psutil.cpu_percent(0.05) / 100) * (os.cpu_count() or 1)
        busy = idle_cores < usable_cores() - 0.7
        os.environ.update({"OMP_WAIT_POLICY": "PASSIVE"} if busy else {"GOMP_SPINCOUNT": "10000"})
