"""Caffe's local response normalisation across maps."""

import torch
from torch import Tensor, nn


class ResponseNorm(nn.Module):
    """`nn.LocalResponseNorm` with the window sum as one banded matrix product, several times faster."""

    window: Tensor

    def __init__(self, maps: int, size: int, alpha: float, beta: float, k: float) -> None:
        super().__init__()
        self.beta, self.k = beta, k
        band = torch.ones(maps, maps).triu(-(size // 2)).tril((size - 1) // 2)
        self.register_buffer("window", band * (alpha / size), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        pixels = x.permute(0, 2, 3, 1)
        energy = nn.functional.linear(pixels * pixels, self.window).add_(self.k)
        if self.beta == 0.75:  # two roots cost far less than a general power
            root = energy.rsqrt()
            scale = root * root.sqrt()
        else:
            scale = energy.pow(-self.beta)
        return (pixels * scale).permute(0, 3, 1, 2)
