"""Every kind of layer in the notation: its options, shape, size and module."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

from shufflenode.architecture.description import CLASSES, MODEL_RATIO, Layer, Shape

REQUIRED = object()


@dataclass(frozen=True)
class Option:
    """A default of None is filled in later, from the model's defaults or the row's settings."""

    name: str
    expected: str
    accepts: Callable[[Any], bool]
    default: Any = REQUIRED


def _whole(name: str, default: Any = REQUIRED, least: int = 1) -> Option:
    return Option(name, f"a whole number from {least}", lambda v: type(v) is int and v >= least, default)


def _width(name: str) -> Option:
    return Option(name, f"a whole number from 1, or {CLASSES}", lambda v: v == CLASSES or _whole("").accepts(v))


def _number(name: str, default: Any, most: float = 1) -> Option:
    return Option(name, f"between 0 and {most:g}", lambda v: type(v) in (int, float) and 0 <= v <= most, default)


def _flag(name: str) -> Option:
    return Option(name, "true or false", lambda v: type(v) is bool, None)


@dataclass(frozen=True)
class Kind:
    """`module` is handed the `modules` namespace, so that nothing here imports torch."""

    options: tuple[Option, ...] = ()
    positional: int = 0  # how many options are printed without their names
    module: Callable[[Any, Layer, Shape], Any] | None = None
    shape: Callable[[Layer, Shape], Shape] = lambda layer, shape: shape
    weights: Callable[[Layer, Shape], int] = lambda layer, shape: 0
    needs_maps: bool = True
    regulariser: bool = False


def _conv_shape(layer: Layer, shape: Shape) -> Shape:
    if shape[0] % layer["groups"] or layer["maps"] % layer["groups"]:
        raise layer.origin.error(f"groups must divide the {shape[0]} input maps and the output maps")
    sides = [(side + 2 * layer["pad"] - layer["size"]) // layer["stride"] + 1 for side in shape[1:]]
    if min(sides) < 1:
        raise layer.origin.error(f"the kernel is larger than its {shape[1]}x{shape[2]} input")
    return (layer["maps"], *sides)


def _pool_shape(layer: Layer, shape: Shape) -> Shape:
    size, stride, pad = layer["size"], layer["stride"], layer["pad"]
    if 2 * pad > size:
        raise layer.origin.error("pad can be at most half the window")
    sides = []
    for side in shape[1:]:
        windows = -((size - side - 2 * pad) // stride) + 1  # Caffe rounds up
        if windows < 1 or (side == 1 and size > 1 + 2 * pad):
            raise layer.origin.error(f"pooling a {shape[1]}x{shape[2]} map leaves less than 1x1")
        sides.append(windows - ((windows - 1) * stride >= side + pad))
    return (shape[0], *sides)


def _drop_block_shape(layer: Layer, shape: Shape) -> Shape:
    if layer["size"] % 2 == 0 or layer["size"] > min(shape[1:]):
        raise layer.origin.error(f"the block size must be odd and fit the {shape[1]}x{shape[2]} map")
    return shape


def _pool(module: str) -> Kind:
    return Kind(
        (_whole("size", None), _whole("stride", None), _whole("pad", 0, least=0)),
        positional=1,
        module=lambda m, a, _: getattr(m.nn, module)(a["size"], a["stride"], a["pad"], ceil_mode=True),
        shape=_pool_shape,
    )


def _node(module: str) -> Kind:
    return Kind(
        (_number("rate", None), _flag("per_sample")),
        positional=1,
        module=lambda m, a, _: getattr(m.shuffle, module)(a["rate"], a["per_sample"]),
        regulariser=True,
    )


KINDS: dict[str, Kind] = {
    "conv": Kind(
        (
            _width("maps"),
            _whole("size"),
            _whole("stride", 1),
            _whole("pad", None, least=0),
            _whole("groups", 1),
            _flag("relu"),
        ),
        positional=2,
        module=lambda m, a, shape: m.nn.Conv2d(
            shape[0], a["maps"], a["size"], a["stride"], a["pad"], groups=a["groups"]
        ),
        shape=_conv_shape,
        weights=lambda a, shape: a["maps"] * shape[0] // a["groups"] * a["size"] ** 2,
    ),
    "FC": Kind(
        (_width("units"), _flag("relu")),
        positional=1,
        module=lambda m, a, shape: m.nn.Linear(prod(shape), a["units"]),
        shape=lambda a, shape: (a["units"],),
        weights=lambda a, shape: a["units"] * prod(shape),
        needs_maps=False,
    ),
    "MP": _pool("MaxPool2d"),
    "AP": _pool("AvgPool2d"),
    "GAP": Kind(module=lambda m, a, shape: m.GlobalAverage(), shape=lambda a, shape: shape[:1]),
    "BN": Kind(
        (_flag("relu"),),
        module=lambda m, a, shape: (m.nn.BatchNorm2d if len(shape) == 3 else m.nn.BatchNorm1d)(shape[0]),
        weights=lambda a, shape: shape[0],
        needs_maps=False,
    ),
    "LRN": Kind(
        (_whole("size", 5), _number("alpha", 1e-4, 100), _number("beta", 0.75, 100), _number("k", 1, 100)),
        module=lambda m, a, shape: m.ResponseNorm(shape[0], **a.options),
    ),
    "DP": Kind(
        (_number("rate", MODEL_RATIO),),
        positional=1,
        module=lambda m, a, shape: m.nn.Dropout(a["rate"]),
        needs_maps=False,
        regulariser=True,
    ),
    "Dropout2d": Kind(
        (_number("rate", None),),
        positional=1,
        module=lambda m, a, shape: m.nn.Dropout2d(a["rate"]),
        regulariser=True,
    ),
    "DropBlock": Kind(
        (_number("rate", None), _whole("size", 3)),
        positional=1,
        module=lambda m, a, shape: m.drop_block(a["rate"], a["size"]),
        shape=_drop_block_shape,
        regulariser=True,
    ),
    "CMS": _node("CrossMapShuffle"),
    "WMS": _node("WithinMapShuffle"),
    "DropNode": _node("DropNode"),
    # A site, which the row's method fills.
    "Q": Kind((_number("rate", None), _flag("per_sample")), positional=1),
    # These four route maps; `shapes` and `builder` wire them.
    "branches": Kind(),
    "aux": Kind((_number("weight", 0.3, 100),), positional=1, needs_maps=False),
    "tap": Kind((_whole("level"),), positional=1),
    "cross": Kind((_whole("maps"), _whole("level"), _whole("interleave", 1)), positional=2),
}
