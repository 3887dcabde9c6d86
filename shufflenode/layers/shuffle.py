"""ShuffleNode (Chen, Wang and Long, ICME 2017) and its DropNode control."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Generator, Tensor, nn


def within_map_shuffle(
    x: Tensor,
    rate: float,
    training: bool = True,
    per_sample: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    """Permute the positions of each map with probability `rate` (Eq. 1-3)."""
    return _shuffle(x, rate, per_sample, generator, across_maps=False) if _acts(x, rate, training) else x


def cross_map_shuffle(
    x: Tensor,
    rate: float,
    training: bool = True,
    per_sample: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    """Permute the maps at each position with probability `rate` (Eq. 4-6)."""
    return _shuffle(x, rate, per_sample, generator, across_maps=True) if _acts(x, rate, training) else x


def drop_node(
    x: Tensor,
    rate: float,
    training: bool = True,
    per_sample: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    """Zero the positions that a cross-map shuffle would permute, and rescale as Dropout does."""
    if not _acts(x, rate, training):
        return x
    dropped = _bernoulli((x.shape[0] if per_sample else 1, 1, *x.shape[2:]), rate, x, generator)
    kept = x if rate == 1 else (x * (1 / (1 - rate))).to(x.dtype)
    return torch.where(dropped, x.new_zeros(()), kept)


def _check_rate(rate: float) -> None:
    if not 0 <= rate <= 1:
        raise ValueError(f"rate must be between 0 and 1, not {rate}")


def _acts(x: Tensor, rate: float, training: bool) -> bool:
    _check_rate(rate)
    if not training or rate == 0:
        return False
    if x.dim() != 4:
        raise ValueError(f"expected feature maps of shape (N, C, H, W), not {tuple(x.shape)}")
    return x.numel() > 0


def _draw_options(x: Tensor, generator: Generator | None) -> dict[str, Any]:
    # Even generator=None selects an overload that cannot be compiled for varying shapes.
    return {"device": x.device} if generator is None else {"device": x.device, "generator": generator}


def _bernoulli(shape: tuple[int, ...], rate: float, x: Tensor, generator: Generator | None) -> Tensor:
    return torch.rand(shape, dtype=torch.float32, **_draw_options(x, generator)) < rate


def _shuffle(x: Tensor, rate: float, per_sample: bool, generator: Generator | None, across_maps: bool) -> Tensor:
    samples, maps, height, width = x.shape
    draws = samples if per_sample else 1
    moved, masked = (maps, height * width) if across_maps else (height * width, maps)
    # Sorting random keys is uniform and, unlike randperm, compiles and batches.
    order = torch.randint(2**62, (draws, moved), **_draw_options(x, generator)).argsort(dim=1)
    mask = _bernoulli((draws, masked), rate, x, generator)
    if x.is_contiguous():
        return _Permute.apply(x.view(samples, -1), order, mask, across_maps).view(x.shape)
    rows = x.permute(0, 2, 3, 1).reshape(samples, -1)
    shuffled = _Permute.apply(rows, order, mask, not across_maps)
    return shuffled.view(samples, height, width, maps).permute(0, 3, 1, 2)


class _Permute(torch.autograd.Function):
    """One gather over each sample's memory, read as a grid with a moved and a masked axis."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, order: Tensor, mask: Tensor, moved_first: bool) -> Tensor:
        ctx.save_for_backward(order, mask)
        ctx.moved_first = moved_first
        shift = order - torch.arange(order.shape[1], device=rows.device)
        if moved_first:
            offsets = (shift * mask.shape[1])[:, :, None] * mask.long()[:, None, :]
        else:
            offsets = mask.long()[:, :, None] * shift[:, None, :]
        index = offsets.flatten(1).add_(torch.arange(rows.shape[1], device=rows.device))
        return rows.gather(1, index.expand_as(rows))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        order, mask = ctx.saved_tensors
        return _Permute.apply(gradient, order.argsort(dim=1), mask, ctx.moved_first), None, None, None


class NodeRegulariser(nn.Module):
    """Draws once per batch unless `per_sample`; the identity in eval."""

    function: Callable[..., Tensor]

    def __init__(self, rate: float, per_sample: bool = False) -> None:
        super().__init__()
        _check_rate(rate)
        self.rate = rate
        self.per_sample = per_sample
        # Ranks that split one batch share a generator, so that the batch still gets one draw.
        self.generator: Generator | None = None

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x, self.rate, self.training, self.per_sample, self.generator)

    def extra_repr(self) -> str:
        return f"rate={self.rate}" + (", per_sample=True" if self.per_sample else "")


class WithinMapShuffle(NodeRegulariser):
    function = staticmethod(within_map_shuffle)


class CrossMapShuffle(NodeRegulariser):
    function = staticmethod(cross_map_shuffle)


class DropNode(NodeRegulariser):
    function = staticmethod(drop_node)
