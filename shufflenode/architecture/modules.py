"""The modules that descriptions are built from."""

import torch
from torch import Tensor, nn

from shufflenode.layers import shuffle
from shufflenode.layers.response_norm import ResponseNorm

__all__ = ["ResponseNorm", "nn", "shuffle"]  # `kinds` reaches these through this namespace


def drop_block(rate: float, size: int) -> nn.Module:
    from torchvision.ops import DropBlock2d  # slow to import, and rarely needed

    return DropBlock2d(rate, size)


class GlobalAverage(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(dim=(2, 3))  # adaptive pooling has no deterministic backward on a GPU


class Branches(nn.Module):
    def __init__(self, branches: list[nn.Module]) -> None:
        super().__init__()
        for number, branch in enumerate(branches, start=1):
            self.add_module(f"branch{number}", branch)
        self.branches = tuple(branches)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], dim=1)


class AuxiliaryHead(nn.Module):
    def __init__(self, head: nn.Module, loss_weight: float) -> None:
        super().__init__()
        self.head, self.loss_weight = head, loss_weight

    def forward(self, x: Tensor) -> Tensor:
        return self.head(x)


class Tap(nn.Identity):
    def __init__(self, level: int) -> None:
        super().__init__()
        self.level = level


class CrossLink(nn.Module):
    def __init__(self, level: int, inputs: int, maps: int, interleave: int) -> None:
        super().__init__()
        self.level, self.interleave = level, interleave
        self.link = nn.Conv2d(inputs, maps, 1)

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        # Each group of a grouped reader keeps its own maps and gets its share of the new ones.
        parts = (x.chunk(self.interleave, dim=1), self.link(source).relu().chunk(self.interleave, dim=1))
        return torch.cat([part for pair in zip(*parts, strict=True) for part in pair], dim=1)


class Network(nn.Sequential):
    """Returns the scores; in training, a network with auxiliary heads returns `(scores, *heads)`."""

    def forward(self, x: Tensor) -> Tensor | tuple[Tensor, ...]:
        taps: dict[int, Tensor] = {}
        heads = []
        for module in self:
            if isinstance(module, AuxiliaryHead):
                if self.training:
                    heads.append(module(x))
            elif isinstance(module, CrossLink):
                x = module(x, taps[module.level])
            else:
                x = module(x)
                if isinstance(module, Tap):
                    taps[module.level] = x
        return (x, *heads) if heads else x
