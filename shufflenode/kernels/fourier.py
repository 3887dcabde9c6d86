"""Convolution through a real Fourier transform, for CPUs without fast low-precision arithmetic.

Along one axis a convolution is `inverse @ ((signal @ x) * (kernel @ w))`, with three real products
for each complex one. Nested over both axes, a 5x5 kernel on a 16x16 map takes 676 products per
pair of maps in place of 6,400. Every step is a matrix product, so autograd gives the backward pass.
"""

import math
from functools import cache

import torch
from torch import Tensor


@cache
def _transforms(length: int, taps: int, pad: int) -> tuple[Tensor, Tensor, Tensor]:
    """Give the signal, kernel and inverse matrices for one axis."""
    period = length + pad  # the padding at both ends can share its zeros
    with torch.inference_mode(False):  # the cached matrices also serve training
        inputs = torch.arange(length, dtype=torch.float64)
        offsets = pad - torch.arange(taps, dtype=torch.float64)
        outputs = torch.arange(length + 2 * pad - taps + 1, dtype=torch.float64)
        signal, kernel, inverse = [], [], []
        for frequency in range(period // 2 + 1):
            angle = -2 * math.pi * frequency / period
            (a, b), (c, d), (e, f) = (
                ((angle * places).cos(), (angle * places).sin()) for places in (inputs, offsets, outputs)
            )
            if 2 * frequency % period == 0:
                signal += [a]
                kernel += [c]
                inverse += [e]
            else:
                signal += [a + b, a, b]
                kernel += [c, d - c, c + d]
                inverse += [2 * (e + f), 2 * f, -2 * e]
        scaled_inverse = torch.stack(inverse, dim=1) / period
        return torch.stack(signal).float(), torch.stack(kernel).float(), scaled_inverse.float()


def _on_both_axes(matrix: Tensor, grid: Tensor) -> Tensor:
    """Apply `matrix` to the first two axes of a four-axis tensor."""
    rows, columns, *rest = grid.shape
    size = len(matrix)
    half_done = (matrix @ grid.reshape(rows, -1)).view(size, columns, -1)
    return torch.bmm(matrix.expand(size, -1, -1), half_done).view(size, size, *rest)


def fourier_conv2d(x: Tensor, weight: Tensor, pad: int) -> Tensor:
    """Equal `conv2d(x, weight, padding=pad)` to rounding, for square fp32 maps and kernels."""
    signal, kernel, inverse = _transforms(x.shape[2], weight.shape[2], pad)
    maps = _on_both_axes(signal, x.permute(2, 3, 0, 1))
    filters = _on_both_axes(kernel, weight.permute(2, 3, 1, 0))
    products = torch.bmm(maps.flatten(0, 1), filters.flatten(0, 1)).unflatten(0, maps.shape[:2])
    return _on_both_axes(inverse, products).permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


def fourier_pays(samples: int, inputs: int, outputs: int, side: int, taps: int, pad: int) -> bool:
    """Decide from shapes alone, never from a timing, so that runs repeat bit for bit."""
    if not 2 * pad < taps <= side + pad:
        return False
    points = 1.5 * (side + pad) - 1
    direct = (side + 2 * pad - taps + 1) ** 2 * taps**2 * inputs * outputs
    # Transforms wait for memory; the constants come from timings of the shipped networks' layers.
    map_transforms = (points * side * (side + points) + 30 * points**2) * (inputs + outputs)
    products = points**2 * inputs * outputs * (1 + 50 / max(1, samples))
    return products + map_transforms < 0.85 * direct
