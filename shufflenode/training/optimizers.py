"""The optimiser and its schedule."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from shufflenode.settings.schema import Recipe
from shufflenode.training.library_models import classifier_of


def lr_at(recipe: Recipe, step: int, steps: int) -> float:
    if recipe.schedule == "steps":
        factor = recipe.drop_factor ** sum(step >= round(drop * steps) for drop in recipe.drops)
    elif recipe.schedule == "sqrt":
        factor = math.sqrt(1 - step / steps)
    else:
        factor = math.cos(math.pi / 2 * step / steps) ** 2
    return recipe.lr * factor * min(1, (step + 1) / max(1, recipe.warmup * steps))


def make_optimizer(network: nn.Module, recipe: Recipe, lr: float, fused: bool, static: bool = False) -> Optimizer:
    """With `static`, the rate lives in a tensor on the device, where a captured step finds each new value."""
    named = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    boosted = set(classifier_of(network)[1].parameters()) if recipe.classifier_lr != 1 else set()
    groups: list[dict[str, Any]] = []
    for last, bias in ((False, False), (False, True), (True, False), (True, True)):
        if members := [p for name, p in named.items() if (p in boosted, name.endswith("bias")) == (last, bias)]:
            multiplier = (recipe.bias_lr if bias else 1.0) * (recipe.classifier_lr if last else 1.0)
            decay = recipe.weight_decay * (recipe.bias_decay or not bias)
            rate = torch.zeros((), device=members[0].device) if static else lr
            groups.append(
                {"params": members, "lr": rate, "base_lr": lr, "multiplier": multiplier, "weight_decay": decay}
            )
    optimizer: Optimizer
    if recipe.optimizer == "adamw":
        on_cuda = next(network.parameters()).is_cuda
        optimizer = AdamW(groups, betas=(recipe.momentum, 0.999), fused=fused, capturable=static and on_cuda)
    else:
        nesterov = recipe.optimizer == "nesterov" and recipe.momentum > 0
        optimizer = SGD(groups, momentum=recipe.momentum, nesterov=nesterov, fused=fused)
        for parameter in named.values():  # so that the first step is the same code as every other
            optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    _write_lr(optimizer, lr)
    return optimizer


def set_lr(optimizer: Optimizer, lr: float) -> None:
    """Caffe puts the rate inside the velocity and torch outside, so a change of rate rescales SGD's buffers."""
    if (old := optimizer.param_groups[0]["base_lr"]) != lr:
        if isinstance(optimizer, SGD):
            torch._foreach_mul_([state["momentum_buffer"] for state in optimizer.state.values()], old / lr)
        _write_lr(optimizer, lr)


def _write_lr(optimizer: Optimizer, lr: float) -> None:
    for group in optimizer.param_groups:
        group["base_lr"] = lr
        if isinstance(group["lr"], Tensor):
            group["lr"].fill_(lr * group["multiplier"])
        else:  # AdamW would otherwise use more digits of the rate than a captured step's tensor holds
            group["lr"] = (float if isinstance(optimizer, SGD) else _as_fp32)(lr * group["multiplier"])


def _as_fp32(value: float) -> float:
    return float(np.float32(value))


def load_state(optimizer: Optimizer, saved: dict[str, Any]) -> None:
    """Take the moments and the rate. How the step is computed is this machine's choice."""
    optimizer.load_state_dict(optimizer.state_dict() | {"state": saved["state"]})
    _write_lr(optimizer, saved["param_groups"][0]["base_lr"])
