"""Convolutions for fp32 on a CPU: the same function and weights as Conv2d, with less work."""

from copy import copy
from itertools import pairwise

import torch
from torch import Tensor, nn

from shufflenode.layers.fourier import fourier_conv2d, fourier_pays
from shufflenode.layers.pooled_conv import ConvThenPool, sparse_pays


class FastConv2d(nn.Conv2d):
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


class _PoolInEval(nn.MaxPool2d):
    def forward(self, x: Tensor) -> Tensor:
        return x if self.training else super().forward(x)


def use_fast_convolutions(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Conv2d:
            module.__class__ = FastConv2d


def pair_convolutions_with_pools(chain: nn.Sequential) -> None:
    for conv, pool in pairwise(chain):
        if type(conv) is FastConv2d and type(pool) is nn.MaxPool2d:
            conv.pool = copy(pool)
            conv.__class__, pool.__class__ = PoolingConv2d, _PoolInEval
