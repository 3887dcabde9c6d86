"""Which of the faster forms a network is built with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kernels:
    pool_first: bool = True
    channels_last: bool = False
    fourier: bool = False
    sparse_backward: bool = False


def choose_kernels(fast: bool, device_type: str, precision: str, threads: int) -> Kernels:
    fourier = fast and device_type == "cpu" and precision == "fp32"
    # The sparse backward pass uses one thread, as each run of a table or sweep does.
    return Kernels(fast, fast, fourier, fourier and threads == 1)
