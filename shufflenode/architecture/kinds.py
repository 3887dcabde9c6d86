"""Every kind of layer in the notation: its options, shape, size and module."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

from shufflenode.architecture.description import CLASSES, MODEL_RATIO, Layer, Shape
from shufflenode.architecture.own_layers import shape_by_dry_run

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


def _flag(name: str, default: bool | None = None) -> Option:
    return Option(name, "true or false", lambda v: type(v) is bool, default)


@dataclass(frozen=True)
class Kind:
    """`module` is an import path, so that nothing here loads torch. It is called with `arguments`."""

    module: str = ""
    options: tuple[Option, ...] = ()
    positional: int = 0  # how many options are printed without their names
    arguments: Callable[[Layer, Shape], dict[str, Any]] = lambda layer, shape: dict(layer.options)
    shape: Callable[[Layer, Shape], Shape] = lambda layer, shape: shape
    weights: Callable[[Layer, Shape], int] = lambda layer, shape: 0
    branches: tuple[int, ...] = (0,)  # how many chains it may have in [ ]
    needs_maps: bool = True
    commutes_with_relu: bool = False
    fills_q: bool = False  # whether method= may name it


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


def _conv_arguments(layer: Layer, shape: Shape) -> dict[str, Any]:
    same = {name: layer[name] for name in ("stride", "groups", "bias")}
    sizes = {"kernel_size": layer["size"], "padding": layer["pad"]}
    return {"in_channels": shape[0], "out_channels": layer["maps"], **sizes, **same}


def _pool_arguments(layer: Layer, shape: Shape) -> dict[str, Any]:
    return {"kernel_size": layer["size"], "stride": layer["stride"], "padding": layer["pad"], "ceil_mode": True}


def _rate_as_p(layer: Layer, shape: Shape) -> dict[str, Any]:
    return {"p": layer["rate"]}


def _regulariser(module: str, *options: Option, **traits: Any) -> Kind:
    return Kind(module, options, positional=1, commutes_with_relu=True, fills_q=True, **traits)


WINDOW = (_whole("size", None), _whole("stride", None), _whole("pad", 0, least=0))
RATE = _number("rate", None)
MODULES = "shufflenode.architecture.modules"

KINDS: dict[str, Kind] = {
    "conv": Kind(
        "torch.nn:Conv2d",
        (
            _width("maps"),
            _whole("size"),
            _whole("stride", 1),
            _whole("pad", None, least=0),
            _whole("groups", 1),
            _flag("relu"),
            _flag("bias", True),
        ),
        positional=2,
        arguments=_conv_arguments,
        shape=_conv_shape,
        weights=lambda layer, shape: layer["maps"] * shape[0] // layer["groups"] * layer["size"] ** 2,
    ),
    "FC": Kind(
        "torch.nn:Linear",
        (_width("units"), _flag("relu")),
        positional=1,
        arguments=lambda layer, shape: {"in_features": prod(shape), "out_features": layer["units"]},
        shape=lambda layer, shape: (layer["units"],),
        weights=lambda layer, shape: layer["units"] * prod(shape),
        needs_maps=False,
    ),
    "MP": Kind("torch.nn:MaxPool2d", WINDOW, 1, _pool_arguments, _pool_shape, commutes_with_relu=True),
    "AP": Kind("torch.nn:AvgPool2d", WINDOW, 1, _pool_arguments, _pool_shape),
    "SP": Kind("shufflenode.layers.stochastic_pool:StochasticPool", WINDOW, 1, shape=_pool_shape),
    "GAP": Kind(f"{MODULES}:GlobalAverage", shape=lambda layer, shape: shape[:1]),
    "BN": Kind(
        f"{MODULES}:batch_norm",
        (_flag("relu"),),
        arguments=lambda layer, shape: {"shape": shape},
        weights=lambda layer, shape: shape[0],
        needs_maps=False,
    ),
    "LRN": Kind(
        "shufflenode.kernels.response_norm:ResponseNorm",
        (_whole("size", 5), _number("alpha", 1e-4, 100), _number("beta", 0.75, 100), _number("k", 1, 100)),
        arguments=lambda layer, shape: {"maps": shape[0], **layer.options},
    ),
    "CMS": _regulariser("shufflenode.layers.shuffle:CrossMapShuffle", RATE, _flag("per_sample")),
    "WMS": _regulariser("shufflenode.layers.shuffle:WithinMapShuffle", RATE, _flag("per_sample")),
    "DropNode": _regulariser("shufflenode.layers.shuffle:DropNode", RATE, _flag("per_sample")),
    "DP": _regulariser("torch.nn:Dropout", _number("rate", MODEL_RATIO), arguments=_rate_as_p, needs_maps=False),
    "Dropout2d": _regulariser("torch.nn:Dropout2d", RATE, arguments=_rate_as_p),
    "DropBlock": _regulariser(
        "torchvision.ops:DropBlock2d",
        RATE,
        _whole("size", 3),
        arguments=lambda layer, shape: {"p": layer["rate"], "block_size": layer["size"]},
        shape=_drop_block_shape,
    ),
    # A site, which the row's method fills.
    "Q": Kind(options=(RATE, _flag("per_sample")), positional=1),
    # These route maps; `shapes` and `builder` wire them.
    "branches": Kind(),
    "res": Kind(options=(_flag("relu"),), branches=(1, 2)),
    "aux": Kind(options=(_number("weight", 0.3, 100),), positional=1, branches=(1,), needs_maps=False),
    "tap": Kind(f"{MODULES}:Tap", (_whole("level"),), positional=1),
    "cross": Kind(
        f"{MODULES}:CrossLink",
        (_whole("maps"), _whole("level"), _whole("interleave", 1)),
        positional=2,
        arguments=lambda layer, shape: {"inputs": shape[0], **layer.options},
    ),
}
OWN_KIND = Kind(shape=shape_by_dry_run, needs_maps=False)
SPELLINGS = {name.lower(): name for name in KINDS if name != "branches"} | {"dropout": "DP"}


def kind_of(layer: Layer) -> Kind:
    return OWN_KIND if layer.is_own else KINDS[layer.kind]
