"""Building networks from Python."""

import torch
from torch import nn

from shufflenode.architecture.builder import build_network
from shufflenode.architecture.fillers import fill_weights
from shufflenode.architecture.layout import lay_out
from shufflenode.architecture.notation import parse
from shufflenode.architecture.resolve import fill_defaults, fill_sites
from shufflenode.settings.locations import read_model
from shufflenode.settings.schema import Filler, Fillers, ModelDefaults

# Suits standardised inputs at any depth; the Gaussian fillers of Caffe's recipes need 0-255 pixels.
FILLERS = Fillers(default=Filler("msra"), classifier=Filler("xavier"))


def build(
    arch: str,
    input_shape: tuple[int, int, int],
    *,
    num_classes: int | None = None,
    method: str | None = None,
    rate: float | None = None,
    cross_level: float = 0,
    widen: float = 0,
    defaults: ModelDefaults | None = None,
) -> nn.Module:
    """Build a string. Unless `defaults` says otherwise, convolutions keep the size and MP is 2x2."""
    chain = fill_defaults(fill_sites(parse(arch), method, rate), defaults or ModelDefaults(), num_classes)
    network = build_network(lay_out(chain, tuple(input_shape), cross_level, widen))
    fill_weights(network, FILLERS, seed=int(torch.randint(2**62, (), device="cpu")))
    return network


def create_model(
    name: str,
    num_classes: int | None = None,
    cross_level: float = 0,
    *,
    widen: float = 0,
    input_shape: tuple[int, int, int] | None = None,
) -> nn.Module:
    """Build one of the papers' networks, by default for the data of its table."""
    arch, model = read_model(name)
    shape = input_shape or model.input_shape
    assert shape, "every shipped model states its input"
    classes = model.classes if num_classes is None else num_classes
    return build(arch, shape, num_classes=classes, method="none", cross_level=cross_level, widen=widen, defaults=model)
