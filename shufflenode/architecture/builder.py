"""A laid-out description -> an nn.Module."""

from collections import Counter, OrderedDict
from pkgutil import resolve_name

from torch import nn

from shufflenode.architecture import modules
from shufflenode.architecture.description import Layer, Shape
from shufflenode.architecture.kinds import kind_of
from shufflenode.architecture.own_layers import build_own
from shufflenode.architecture.shapes import Placed, Trace
from shufflenode.kernels.choice import Kernels
from shufflenode.kernels.fast_conv import pair_convolutions_with_pools, use_fast_convolutions

OWN = "own"


def build_network(layout: Trace, kernels: Kernels = Kernels()) -> modules.Network:  # noqa: B008
    """Modules are numbered by kind, so adding a regulariser renames no weight."""
    network = modules.Network(_named_modules(layout, kernels.pool_first))
    if kernels.fourier:
        use_fast_convolutions(network, skip=OWN)
    if kernels.sparse_backward:
        pair_convolutions_with_pools(network)
    return network


def build_layer(layer: Layer, shape: Shape) -> nn.Module:
    if layer.is_own:
        return build_own(layer, shape)
    kind = kind_of(layer)
    return resolve_name(kind.module)(**kind.arguments(layer, shape))


def _named_modules(layout: Trace, pool_first: bool) -> OrderedDict[str, nn.Module]:
    named: OrderedDict[str, nn.Module] = OrderedDict()
    seen: Counter[str] = Counter()

    def add(kind: str, module: nn.Module) -> None:
        seen[kind] += 1
        named[f"{kind.lower()}{seen[kind]}"] = module

    relus = {_relu_place(layout, i) if pool_first else i for i, placed in enumerate(layout) if placed.layer.relu}
    for index, placed in enumerate(layout):
        layer = placed.layer
        if layer.kind == "FC" and len(placed.input) > 1:
            add("flatten", nn.Flatten())
        add(OWN if layer.is_own else layer.kind, _module(placed, pool_first))
        if index in relus:
            add("relu", nn.ReLU())
    return named


def _relu_place(layout: Trace, index: int) -> int:
    """After a max pool, ReLU has a quarter of the work."""
    for later in range(index + 1, len(layout)):
        if not kind_of(layout[later].layer).commutes_with_relu:
            break
        if layout[later].layer.kind == "MP":
            return later
    return index


def _module(placed: Placed, pool_first: bool) -> nn.Module:
    layer = placed.layer
    branches: list[nn.Module] = [nn.Sequential(_named_modules(branch, pool_first)) for branch in placed.branches]
    match layer.kind:
        case "branches":
            return modules.Branches(branches)
        case "res":
            shortcut = branches[1] if len(branches) > 1 else modules.PlainShortcut(placed.input, placed.output)
            return modules.Residual(branches[0], shortcut)
        case "aux":
            return modules.AuxiliaryHead(branches[0], layer["weight"])
    return build_layer(layer, placed.input)
