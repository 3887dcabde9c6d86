"""Caffe's SGD and its rate schedules."""

import math

import torch
from torch import Tensor, nn

from shufflenode.settings.schema import Recipe


def rate_at(recipe: Recipe, step: int, steps: int) -> float:
    if recipe.schedule == "steps":
        factor = recipe.drop_factor ** sum(step >= round(drop * steps) for drop in recipe.drops)
    elif recipe.schedule == "sqrt":
        factor = math.sqrt(1 - step / steps)
    else:
        factor = math.cos(math.pi / 2 * step / steps) ** 2
    return recipe.lr * factor * min(1, (step + 1) / max(1, recipe.warmup * steps))


class Solver(torch.optim.SGD):
    """Caffe puts the rate inside the velocity and torch outside, so a change of rate rescales the buffers."""

    def __init__(self, network: nn.Module, recipe: Recipe, rate: float, fused: bool) -> None:
        named = dict(network.named_parameters())
        biases = {name for name in named if name.endswith("bias")}
        groups = [
            {"params": [named[name] for name in named if name not in biases], "multiplier": 1.0},
            {
                "params": [named[name] for name in named if name in biases],
                "multiplier": recipe.bias_lr,
                "weight_decay": recipe.weight_decay * recipe.bias_decay,
            },
        ]
        super().__init__(groups, rate, recipe.momentum, weight_decay=recipe.weight_decay, fused=fused)
        self.buffers: dict[str, Tensor] = {name: torch.zeros_like(value) for name, value in named.items()}
        for name, parameter in named.items():
            self.state[parameter]["momentum_buffer"] = self.buffers[name]
        self.rate = rate
        self.set_rate(rate)

    def set_rate(self, rate: float) -> None:
        if rate != self.rate:
            torch._foreach_mul_(list(self.buffers.values()), self.rate / rate)
        self.rate = rate
        for group in self.param_groups:
            group["lr"] = rate * group["multiplier"]
