"""The modules that descriptions are built from."""

import torch
from torch import Tensor, nn

from shufflenode.architecture.description import Shape


def batch_norm(shape: Shape) -> nn.Module:
    return (nn.BatchNorm2d if len(shape) == 3 else nn.BatchNorm1d)(shape[0])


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


class Residual(nn.Module):
    def __init__(self, body: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.body, self.shortcut = body, shortcut

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


class PlainShortcut(nn.Module):
    """The identity. Where the body strides or widens, it skips positions and adds maps of zeros."""

    def __init__(self, source: Shape, target: Shape) -> None:
        super().__init__()
        self.stride, self.extra_maps = -(-source[1] // target[1]), target[0] - source[0]

    def forward(self, x: Tensor) -> Tensor:
        kept = x[:, :, :: self.stride, :: self.stride]
        return nn.functional.pad(kept, (0, 0, 0, 0, 0, self.extra_maps)) if self.extra_maps else kept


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
