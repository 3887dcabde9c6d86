"""What this machine has, and setting a process up for it."""

import ctypes
import os
import platform
import re
import time
import warnings
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

import torch

from shufflenode.errors import UserError, warn
from shufflenode.records.job import Survey

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
OLDER_WHEEL = "install torch's wheel for an older CUDA, such as cu126 (pytorch.org/get-started), or a newer driver"


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so the mere ability to run it does not count."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(re.search(r"\b(avx512_bf16|amx_bf16|bf16)\b", _cpu_description()))


def autocast(device: torch.device, precision: str) -> AbstractContextManager[object]:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16", cache_enabled=False)


def hardware_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return f"{platform.machine()} (MPS)"
    named = re.search(r"model name\s*: (.*)", _cpu_description())
    return f"{named[1] if named else platform.machine()} ({torch.backends.cpu.get_cpu_capability()})"


@cache
def _cpu_description() -> str:
    path = Path("/proc/cpuinfo")
    return path.read_text() if path.exists() else ""


def configure_process(device: torch.device, threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # decayed weights of dead units slow a CPU down many times
    if device.type == "cuda":
        torch.cuda.set_device(device)
        # A seed, and so a resumed run, repeats only if no algorithm is chosen by a timing or adds in any order.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic = False, True
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        torch.backends.cudnn.allow_tf32 = False  # so that a record's fp32 is fp32
    elif platform.libc_ver()[0] == "glibc":
        # Keep freed activations for the next step; faulting their pages in again costs more than using them.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def matrix_product_flops(device: torch.device, precision: str, side: int = 512) -> float:
    """Measure the best FLOP/s of a dense product on the threads in use."""
    matrix = torch.ones(side, side, device=device, dtype=torch.bfloat16 if precision == "bf16" else torch.float32)
    best = float("inf")
    for _ in range(6):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        best = min(best, time.perf_counter() - start)
    return 2 * side**3 / best


def choose_precision(device: torch.device, asked: str) -> str:
    return asked if asked != "auto" else "bf16" if has_native_bf16(device) else "fp32"


def usable_gpus(accelerator: str) -> list[str]:
    """List the devices that really run. A card that this torch cannot drive must not stand in the CPU's way."""
    if accelerator == "mps":
        if not torch.backends.mps.is_available():
            raise UserError("trainer.accelerator=mps needs an Apple GPU, but torch finds none")
        return ["mps"]
    problem = None
    with warnings.catch_warnings(action="ignore"):
        count = 0 if accelerator == "cpu" else torch.cuda.device_count()
        try:
            if count:
                torch.ones(1, device="cuda").add(1).item()
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            count, cause = 0, str(error).strip().partition("\n")[0].partition(". ")[0]
            problem = f"torch {torch.__version__} cannot use this GPU ({cause}); {OLDER_WHEEL}"
    if accelerator == "gpu" and not count:
        raise UserError(problem or "this needs a GPU, but torch finds none")
    if problem:
        warn(f"{problem}. Using the CPU")
    return [f"cuda:{number}" for number in range(count)]


def hide_gpus() -> None:
    """Lightning and the optimisers ask after CUDA even on the CPU, which a broken driver turns into a crash."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


def survey(accelerator: str, precision: str) -> Survey:
    if not (gpus := usable_gpus(accelerator)):
        hide_gpus()
    device = torch.device(gpus[0] if gpus else "cpu")
    torch.set_num_threads(1)
    flops = matrix_product_flops(device, choose_precision(device, precision), 4096 if gpus else 512)
    return Survey(gpus, torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0, flops)
