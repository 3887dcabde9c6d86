"""What this machine has, and setting a process up for it."""

import ctypes
import os
import platform
import re
import time
from contextlib import AbstractContextManager
from pathlib import Path

import torch

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so the mere ability to run it does not count."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(re.search(r"\b(avx512_bf16|amx_bf16|bf16)\b", _cpu_description()))


def autocast(device: torch.device, precision: str) -> AbstractContextManager[object]:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16", cache_enabled=False)


def hardware_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    named = re.search(r"model name\s*: (.*)", _cpu_description())
    return f"{named[1] if named else platform.machine()} ({torch.backends.cpu.get_cpu_capability()})"


def _cpu_description() -> str:
    path = Path("/proc/cpuinfo")
    return path.read_text() if path.exists() else ""


def configure_process(device: torch.device, threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # decayed weights of dead units slow a CPU down many times
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    elif platform.libc_ver()[0] == "glibc":
        # Keep freed activations for the next step; faulting their pages in again costs more than using them.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def matrix_product_rate(device: torch.device, precision: str, side: int = 512) -> float:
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


def survey(accelerator: str, precision: str) -> tuple[int, float, float]:
    """Give the number of GPUs to use, the memory of one, and the FLOP/s of one GPU or core."""
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    gpus = 0 if accelerator == "cpu" else torch.cuda.device_count()
    device = torch.device("cuda:0" if gpus else "cpu")
    torch.set_num_threads(1)
    rate = matrix_product_rate(device, choose_precision(device, precision), 4096 if gpus else 512)
    return gpus, torch.cuda.mem_get_info(device)[0] if gpus else 0, rate
