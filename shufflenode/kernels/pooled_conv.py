"""The backward pass of a convolution and its max pool, taken together.

Only the winner of a window has a gradient, and ReLU zeroes about half of those. Visiting just these
takes about a tenth of the products, and the full-size gradient is never written.
"""

from collections.abc import Callable
from math import ceil
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d, pad

SHORTEST_ROW = 64  # values; shorter loops vectorise badly
VECTOR = 16
MOST_WEIGHTS = 2**18  # each sample reads them all, so they must stay in the cache
FEWEST_WINDOWS = 16


def sparse_pays(x: Tensor, conv: nn.Conv2d, pool: nn.MaxPool2d) -> bool:
    """Decide from shapes alone, never from a timing, so that runs repeat bit for bit."""
    plain = conv.stride == conv.dilation == (1, 1) and conv.groups == 1 and conv.padding_mode == "zeros"
    if not (plain and isinstance(conv.padding, tuple) and isinstance(pool.stride, int) and pool.stride > 1):
        return False
    rows, columns = (x.shape[2 + axis] + 2 * conv.padding[axis] - conv.kernel_size[axis] + 1 for axis in (0, 1))
    return (
        rows * columns >= FEWEST_WINDOWS * pool.stride**2
        and conv.weight.numel() <= MOST_WEIGHTS
        and (conv.in_channels * conv.kernel_size[1] >= SHORTEST_ROW or not x.requires_grad)
    )


class ConvThenPool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        convolve: Callable[[Tensor], Tensor],
        padding: tuple[int, int],
        pool: nn.MaxPool2d,
    ) -> Tensor:
        """`convolve` applies `weight` and `bias`, which are named so that they get their gradients."""
        pooled, winners = max_pool2d(
            convolve(x), pool.kernel_size, pool.stride, pool.padding, ceil_mode=pool.ceil_mode, return_indices=True
        )
        ctx.save_for_backward(x, weight, winners)
        ctx.padding = padding
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, winners = ctx.saved_tensors
        for_x, _, for_bias, *_ = ctx.needs_input_grad
        top, left = ctx.padding
        padded = pad(x.permute(0, 2, 3, 1), (0, 0, left, left, top, top))
        x_sums, weight_sums = _sparse_gradients(gradient, winners, padded, weight.permute(0, 2, 3, 1), for_x)
        x_gradient = x_sums.permute(0, 3, 1, 2)[:, :, top : top + x.shape[2], left : left + x.shape[3]]
        bias_gradient = gradient.sum((0, 2, 3)) if for_bias else None
        return x_gradient if for_x else None, weight_sums.permute(0, 3, 1, 2), bias_gradient, None, None, None


@torch.library.custom_op("shufflenode::sparse_gradients", mutates_args=())
def _sparse_gradients(
    gradient: Tensor, winners: Tensor, x: Tensor, weight: Tensor, for_x: bool
) -> tuple[Tensor, Tensor]:
    """Give the gradients of a padded `x` and of `weight`, all four with channels as the last axis."""
    from shufflenode.kernels.sparse_kernel import add_gradients  # slow to import, and a GPU never needs it

    samples, height, width, channels = x.shape
    kernel_rows, kernel_columns = weight.shape[1:3]
    rows, columns = torch.arange(height - kernel_rows + 1)[:, None], torch.arange(width - kernel_columns + 1)
    if for_x or kernel_columns * channels >= SHORTEST_ROW:
        values, taps, corners = x.flatten(1), weight.flatten(2), (rows * width + columns) * channels
    else:
        # In a copy cut into strips as wide as the kernel, a whole patch is one long row.
        # Rounded up to whole vectors, the last patches run on into spare strips.
        slack, strip_width = -weight[0].numel() % VECTOR, kernel_columns * channels
        spare_strips = ceil(slack / (height * strip_width))
        values = pad(x, (0, 0, 0, spare_strips)).unfold(2, kernel_columns, 1).permute(0, 2, 1, 4, 3).flatten(1)
        taps = pad(weight.flatten(1), (0, slack))[:, None]
        corners = (columns * height + rows) * strip_width
    x_sums = x.new_zeros(samples, height, width, channels * for_x)
    tap_sums = taps.new_zeros(taps.shape)
    by_window = (tensor.permute(0, 2, 3, 1).flatten(1, 2) for tensor in (gradient, winners))
    arrays = (*by_window, values, x_sums.flatten(1), corners.flatten(), taps, tap_sums)
    add_gradients(width * channels, *(array.detach().contiguous().numpy() for array in arrays))
    return x_sums, tap_sums.flatten(1)[:, : weight[0].numel()].contiguous().view(weight.shape)


@_sparse_gradients.register_fake
def _(gradient: Tensor, winners: Tensor, x: Tensor, weight: Tensor, for_x: bool) -> tuple[Tensor, Tensor]:
    return x.new_empty(*x.shape[:3], x.shape[3] * for_x), weight.new_empty(weight.shape)
