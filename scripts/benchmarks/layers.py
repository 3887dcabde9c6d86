"""The shuffles, forward plus backward."""

import time
from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn

from scripts.benchmarks.common import Bench, against
from scripts.benchmarks.peers import DEVICE, WhereShuffle
from shufflenode import CrossMapShuffle, WithinMapShuffle

SHAPES = ((100, 64, 8, 8), (64, 96, 32, 32), (16, 96, 96, 96))
FORMATS = {
    "NCHW fp32": (torch.contiguous_format, torch.float32),
    "channels_last bf16": (torch.channels_last, torch.bfloat16),
}


def _milliseconds(layer: nn.Module, x: Tensor) -> float:
    gradient, times = torch.randn_like(x), []
    while len(times) < 5 or sum(times) < 0.2:
        start = time.perf_counter()
        torch.autograd.grad(layer(x), x, gradient)[0][0, 0, 0, 0].item()
        times.append(time.perf_counter() - start)
    return 1000 * sorted(times)[len(times) // 2]


def layers(_bench: Bench) -> Iterator[dict[str, Any]]:
    for shape, (name, (layout, dtype)) in product(SHAPES, FORMATS.items()):
        x = torch.randn(shape, dtype=dtype, device=DEVICE).contiguous(memory_format=layout).requires_grad_()
        dropout = _milliseconds(nn.Dropout(0.3), x)
        for kind, layer in (("CMS", CrossMapShuffle(0.3)), ("WMS", WithinMapShuffle(0.3))):
            peers = {"nn.Dropout": dropout, "torch.where": _milliseconds(WhereShuffle(0.3, kind == "CMS"), x)}
            faster = min(peers, key=lambda peer: peers[peer])
            yield against(
                f"{kind}, {'x'.join(map(str, shape))}, {name}", _milliseconds(layer, x), faster, peers[faster], 2, "ms"
            )
