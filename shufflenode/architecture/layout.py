"""Settings -> the final, shape-checked description."""

from dataclasses import replace

from shufflenode.architecture.cross_level import add_cross_links, widen_levels
from shufflenode.architecture.description import Chain, Shape, walk
from shufflenode.architecture.notation import parse
from shufflenode.architecture.resolve import fill_defaults, place_relus
from shufflenode.architecture.shapes import Trace, check_scores, trace
from shufflenode.errors import UserError
from shufflenode.settings.experiment import NetworkSpec
from shufflenode.settings.own_code import paths_in
from shufflenode.settings.schema import ModelDefaults


def lay_out(chain: Chain, shape: Shape, cross_level: float = 0, widen: float = 0) -> Trace:
    if len(shape) != 3 or min(shape) < 1:
        raise UserError(f"the input shape must be (channels, height, width), not {shape}")
    if not (cross_level >= 0 and widen >= 0) or (cross_level and widen):
        raise UserError("give either cross_level or widen, as a positive ratio")
    if cross_level:
        chain = add_cross_links(chain, shape, cross_level)
    if widen:
        chain = widen_levels(chain, shape, widen)
    return trace(place_relus(unmarked(chain)), shape)


def lay_out_stored(network: NetworkSpec, shape: Shape, classes: int) -> Trace:
    """Lay out the string of an experiment, in which only the number of classes can still be open."""
    layout = lay_out(
        fill_defaults(parse(network.arch), ModelDefaults(), classes), shape, network.cross_level, network.widen
    )
    check_scores(layout, classes)
    return layout


def own_paths(chain: Chain) -> list[str]:
    own = [layer for layer in walk(chain) if layer.is_own]
    return [path for layer in own for path in (layer.kind, *paths_in(dict(layer.options)))]


def unmarked(chain: Chain) -> Chain:
    return tuple(replace(layer, marked=False) for layer in chain)
