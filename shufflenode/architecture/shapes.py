"""Shapes, parameters and multiply-adds, without building anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from shufflenode.architecture.description import CLASSES, Chain, Layer, Shape
from shufflenode.architecture.kinds import kind_of
from shufflenode.architecture.resolve import WEIGHTED

MAX_VALUES = 2 * 10**9


@dataclass(frozen=True)
class Placed:
    """A layer with its shapes. The counts include its branches; `input` of a cross layer is its source."""

    layer: Layer
    input: Shape
    output: Shape
    parameters: int = 0
    multiply_adds: int = 0
    branches: tuple["Trace", ...] = ()


Trace = tuple[Placed, ...]


def trace(chain: Chain, shape: Shape, nested: bool = False) -> Trace:
    laid_out: list[Placed] = []
    taps: dict[int, Shape] = {}
    total = 0
    for layer in chain:
        if kind_of(layer).needs_maps and len(shape) != 3:
            raise layer.origin.error("needs feature maps, but FC or GAP has flattened them")
        if nested and layer.kind in ("aux", "tap", "cross"):
            raise layer.origin.error("cannot stand inside [ ]")
        if CLASSES in layer.options.values():
            raise layer.origin.error("the number of classes is not known here: write the number")
        if layer.kind == "tap":
            taps[layer["level"]] = shape
        if layer.kind == "cross":
            placed = _cross(layer, shape, taps)
        else:
            placed = _branched(layer, shape) if layer.branches else _plain(layer, shape)
        total += placed.parameters
        if max(total, prod(placed.output)) > MAX_VALUES:
            raise layer.origin.error(f"more than {MAX_VALUES:,} parameters or activations")
        laid_out.append(placed)
        shape = placed.output
    return tuple(laid_out)


def _plain(layer: Layer, shape: Shape) -> Placed:
    kind = kind_of(layer)
    output = kind.shape(layer, shape)
    weights = kind.weights(layer, shape)
    biases = output[0] if weights and layer.options.get("bias", True) else 0
    multiply_adds = weights * prod(output[1:]) if layer.kind in WEIGHTED else 0
    return Placed(layer, shape, output, weights + biases, multiply_adds)


def _branched(layer: Layer, shape: Shape) -> Placed:
    branches = tuple(trace(branch, shape, nested=True) for branch in layer.branches)
    layout = [placed for branch in branches for placed in branch]
    parameters = sum(placed.parameters for placed in layout)
    if layer.kind == "aux":  # runs in training alone, so it adds nothing to the cost of a prediction
        return Placed(layer, shape, shape, parameters, 0, branches)
    outputs = [branch[-1].output if branch else shape for branch in branches]
    multiply_adds = sum(placed.multiply_adds for placed in layout)
    if layer.kind == "res":
        return Placed(layer, shape, _summed(layer, shape, outputs), parameters, multiply_adds, branches)
    if len({output[1:] for output in outputs}) > 1:
        raise layer.origin.error(f"branches end in different sizes: {', '.join(map(spell_shape, outputs))}")
    joined = (sum(output[0] for output in outputs), *outputs[0][1:])
    return Placed(layer, shape, joined, parameters, multiply_adds, branches)


def _summed(layer: Layer, shape: Shape, outputs: list[Shape]) -> Shape:
    body = outputs[0]
    if len(body) != 3:
        raise layer.origin.error("must end in feature maps")
    stride = -(-shape[1] // body[1])
    plain_shortcut = (max(shape[0], body[0]), *(-(-side // stride) for side in shape[1:]))
    if (shortcut := (*outputs, plain_shortcut)[1]) != body:
        raise layer.origin.error(f"cannot add {spell_shape(shortcut)} to {spell_shape(body)}: write [body | shortcut]")
    return body


def _cross(layer: Layer, shape: Shape, taps: dict[int, Shape]) -> Placed:
    source = taps.get(layer["level"])
    if source is None or source[1:] != shape[1:]:
        raise layer.origin.error(f"needs an earlier tap({layer['level']}) on maps of the same size")
    if layer["maps"] % layer["interleave"] or shape[0] % layer["interleave"]:
        raise layer.origin.error("interleave must divide both sets of maps")
    weights = source[0] * layer["maps"]
    joined = (shape[0] + layer["maps"], *shape[1:])
    return Placed(layer, source, joined, weights + layer["maps"], weights * prod(shape[1:]))


def check_scores(layout: Trace, classes: int) -> None:
    """See that the network, and each auxiliary head, ends in one score per class."""
    for head in (layout, *(placed.branches[0] for placed in layout if placed.layer.kind == "aux")):
        output = head[-1].output
        if len(output) != 1:
            raise head[-1].layer.origin.error(f"ends in {spell_shape(output)} maps; end with FC or GAP")
        if output[0] != classes:
            last = next((placed for placed in reversed(head) if placed.layer.kind in WEIGHTED), head[-1])
            raise last.layer.origin.error(f"gives {output[0]} outputs, but the data has {classes} classes")


def every_layer(layout: Trace) -> Iterator[Placed]:
    for placed in layout:
        yield placed
        for branch in placed.branches:
            yield from every_layer(branch)


def count_parameters(layout: Trace, heads: bool = True) -> int:
    return sum(placed.parameters for placed in layout if heads or placed.layer.kind != "aux")


def count_multiply_adds(layout: Trace) -> int:
    return sum(placed.multiply_adds for placed in layout)


def spell_shape(shape: Shape) -> str:
    return "x".join(map(str, shape))
