"""A laid-out description -> an nn.Module."""

from collections import Counter, OrderedDict

from torch import nn

from shufflenode.architecture import modules
from shufflenode.architecture.kinds import KINDS
from shufflenode.architecture.shapes import Placed, Trace


def build_network(steps: Trace, pool_first: bool = True) -> modules.Network:
    """Modules are numbered by kind, so adding a regulariser renames no weight."""
    return modules.Network(_named_modules(steps, pool_first))


def _named_modules(steps: Trace, pool_first: bool) -> OrderedDict[str, nn.Module]:
    named: OrderedDict[str, nn.Module] = OrderedDict()
    seen: Counter[str] = Counter()

    def add(kind: str, module: nn.Module) -> None:
        seen[kind] += 1
        named[f"{kind.lower()}{seen[kind]}"] = module

    relus = {_relu_place(steps, i, pool_first) for i, step in enumerate(steps) if step.layer.relu}
    for index, step in enumerate(steps):
        if step.layer.kind == "FC" and len(step.input) > 1:
            add("flatten", nn.Flatten())
        add(step.layer.kind, _module(step, pool_first))
        if index in relus:
            add("relu", nn.ReLU())
    return named


def _relu_place(steps: Trace, index: int, pool_first: bool) -> int:
    """ReLU commutes with max pooling and the regularisers, and after the pool it has a quarter of the work."""
    for later in range(index + 1, len(steps) if pool_first else 0):
        if steps[later].layer.kind == "MP":
            return later
        if not KINDS[steps[later].layer.kind].regulariser:
            break
    return index


def _module(step: Placed, pool_first: bool) -> nn.Module:
    layer = step.layer
    branches: list[nn.Module] = [nn.Sequential(_named_modules(b, pool_first)) for b in step.branches]
    match layer.kind:
        case "branches":
            return modules.Branches(branches)
        case "aux":
            return modules.AuxiliaryHead(branches[0], layer["weight"])
        case "tap":
            return modules.Tap(layer["level"])
        case "cross":
            return modules.CrossLink(layer["level"], step.input[0], layer["maps"], layer["interleave"])
    make = KINDS[layer.kind].module
    assert make, f"{layer.kind} is filled in before building"
    return make(modules, layer, step.input)
