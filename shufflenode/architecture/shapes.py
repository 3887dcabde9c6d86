"""Shapes, parameters and multiply-adds, without building anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from shufflenode.architecture.description import CLASSES, Chain, Layer, Shape
from shufflenode.architecture.kinds import KINDS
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
    placed: list[Placed] = []
    taps: dict[int, Shape] = {}
    total = 0
    for layer in chain:
        if KINDS[layer.kind].needs_maps and len(shape) != 3:
            raise layer.origin.error("needs feature maps, but FC or GAP has flattened them")
        if nested and layer.kind in ("aux", "tap", "cross"):
            raise layer.origin.error("cannot stand inside [ ]")
        if CLASSES in layer.options.values():
            raise layer.origin.error("the number of classes is not known here: write the number")
        if layer.kind == "tap":
            taps[layer["level"]] = shape
        if layer.kind == "cross":
            step = _cross(layer, shape, taps)
        else:
            step = _branched(layer, shape) if layer.branches else _plain(layer, shape)
        total += step.parameters
        if max(total, prod(step.output)) > MAX_VALUES:
            raise layer.origin.error(f"more than {MAX_VALUES:,} parameters or activations")
        placed.append(step)
        shape = step.output
    return tuple(placed)


def _plain(layer: Layer, shape: Shape) -> Placed:
    kind = KINDS[layer.kind]
    output = kind.shape(layer, shape)
    weights = kind.weights(layer, shape)
    multiply_adds = weights * prod(output[1:]) if layer.kind in WEIGHTED else 0
    return Placed(layer, shape, output, weights + output[0] if weights else 0, multiply_adds)


def _branched(layer: Layer, shape: Shape) -> Placed:
    branches = tuple(trace(branch, shape, nested=True) for branch in layer.branches)
    steps = [step for branch in branches for step in branch]
    parameters = sum(step.parameters for step in steps)
    if layer.kind == "aux":  # runs in training alone, so it adds nothing to the cost of a prediction
        return Placed(layer, shape, shape, parameters, 0, branches)
    outputs = [branch[-1].output if branch else shape for branch in branches]
    if len({output[1:] for output in outputs}) > 1:
        raise layer.origin.error(f"branches end in different sizes: {', '.join(map(spell_shape, outputs))}")
    joined = (sum(output[0] for output in outputs), *outputs[0][1:])
    return Placed(layer, shape, joined, parameters, sum(step.multiply_adds for step in steps), branches)


def _cross(layer: Layer, shape: Shape, taps: dict[int, Shape]) -> Placed:
    source = taps.get(layer["level"])
    if source is None or source[1:] != shape[1:]:
        raise layer.origin.error(f"needs an earlier tap({layer['level']}) on maps of the same size")
    if layer["maps"] % layer["interleave"] or shape[0] % layer["interleave"]:
        raise layer.origin.error("interleave must divide both sets of maps")
    weights = source[0] * layer["maps"]
    joined = (shape[0] + layer["maps"], *shape[1:])
    return Placed(layer, source, joined, weights + layer["maps"], weights * prod(shape[1:]))


def check_scores(steps: Trace, classes: int) -> None:
    """See that the network, and each auxiliary head, ends in one score per class."""
    for head in (steps, *(step.branches[0] for step in steps if step.layer.kind == "aux")):
        output = head[-1].output
        if len(output) != 1:
            raise head[-1].layer.origin.error(f"ends in {spell_shape(output)} maps; end with FC or GAP")
        if output[0] != classes:
            last = next((step for step in reversed(head) if step.layer.kind in WEIGHTED), head[-1])
            raise last.layer.origin.error(f"gives {output[0]} outputs, but the data has {classes} classes")


def every_step(steps: Trace) -> Iterator[Placed]:
    for step in steps:
        yield step
        for branch in step.branches:
            yield from every_step(branch)


def count_parameters(steps: Trace, heads: bool = True) -> int:
    return sum(step.parameters for step in steps if heads or step.layer.kind != "aux")


def count_multiply_adds(steps: Trace) -> int:
    return sum(step.multiply_adds for step in steps)


def spell_shape(shape: Shape) -> str:
    return "x".join(map(str, shape))
