"""Convolutions for fp32 on a CPU: the same function and weights as Conv2d, with less work."""

from itertools import pairwise
from typing import Any, Self

import torch
from torch import Tensor, nn

from shufflenode.kernels.fourier import fourier_conv2d, fourier_pays
from shufflenode.kernels.pooled_conv import ConvThenPool, sparse_pays


class FastConv2d(nn.Conv2d):
    @classmethod
    def sharing(cls, conv: nn.Conv2d) -> Self:
        geometry: Any = (conv.kernel_size, conv.stride, conv.padding, conv.dilation, conv.groups)
        with torch.device("meta"):
            fast = cls(conv.in_channels, conv.out_channels, *geometry)
        fast.weight, fast.bias, fast.padding_mode = conv.weight, conv.bias, conv.padding_mode
        return fast

    def forward(self, x: Tensor) -> Tensor:
        return self.convolve(x)

    def convolve(self, x: Tensor) -> Tensor:
        if not self._takes_fourier_route(x):
            return super().forward(x)
        pad = int(self.padding[0])
        if self.groups == 1:
            maps = fourier_conv2d(x, self.weight, pad)
        else:
            groups = zip(x.chunk(self.groups, dim=1), self.weight.chunk(self.groups), strict=True)
            maps = torch.cat([fourier_conv2d(part, weight, pad) for part, weight in groups], dim=1)
        return maps if self.bias is None else maps.add_(self.bias[:, None, None])

    def _takes_fourier_route(self, x: Tensor) -> bool:
        samples, _, side, width = x.shape
        taps, pad = self.kernel_size[0], self.padding[0]
        plain = self.stride == self.dilation == (1, 1) and self.padding_mode == "zeros"
        square = side == width and self.kernel_size == (taps, taps) and self.padding == (pad, pad)
        inputs, outputs = self.in_channels // self.groups, self.out_channels // self.groups
        return plain and square and fourier_pays(samples, inputs, outputs, side, taps, int(pad))


class PoolingConv2d(FastConv2d):
    """In training it also does the work of the pool that follows. In eval, hooks see each one's own maps."""

    pool: nn.MaxPool2d

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return self.convolve(x)
        if sparse_pays(x, self, self.pool):
            return ConvThenPool.apply(x, self.weight, self.bias, self.convolve, self.padding, self.pool)
        return self.pool(self.convolve(x))


class _PoolInEval(nn.Module):
    def __init__(self, pool: nn.MaxPool2d) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        return x if self.training else self.pool(x)


def use_fast_convolutions(model: nn.Module, skip: str | tuple[str, ...] = ()) -> None:
    """Replace each plain Conv2d, except inside the modules whose names start with `skip`."""
    for name, module in list(model.named_children()):
        if name.startswith(skip):
            continue
        if type(module) is nn.Conv2d:
            model.add_module(name, FastConv2d.sharing(module))
        else:
            use_fast_convolutions(module, skip)


def pair_convolutions_with_pools(chain: nn.Sequential) -> None:
    for place, (conv, pool) in enumerate(pairwise(list(chain))):
        if type(conv) is FastConv2d and type(pool) is nn.MaxPool2d:
            chain[place] = paired = PoolingConv2d.sharing(conv)
            chain[place + 1], paired.pool = _PoolInEval(pool), pool
