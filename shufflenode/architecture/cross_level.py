"""Cross-Level (Liu, Yin, Yu and Wang, CCCV 2015) as a rewrite, and its equally wide control."""

from dataclasses import dataclass, replace

from shufflenode.architecture.description import Chain, Layer, Shape, walk
from shufflenode.architecture.kinds import kind_of
from shufflenode.architecture.resolve import WEIGHTED
from shufflenode.architecture.shapes import trace
from shufflenode.errors import UserError


@dataclass(frozen=True)
class _Link:
    """Indices into the chain: the tap goes before `tap`, and the cross layer after `join`."""

    tap: int
    target: int
    join: int
    maps: int
    reader_groups: int


def add_cross_links(chain: Chain, shape: Shape, ratio: float) -> Chain:
    """Feed level k to level k+2 through a 1x1 convolution with `ratio` times that level's maps."""
    before: dict[int, Layer] = {}
    after: dict[int, Layer] = {}
    first = 1 + max((layer["level"] for layer in chain if layer.kind == "tap"), default=0)
    for level, link in enumerate(_links(chain, shape, ratio), start=first):
        origin = chain[link.target].origin
        before[link.tap] = Layer("tap", {"level": level}, origin)
        options = {"maps": link.maps, "level": level, "interleave": link.reader_groups}
        after[link.join] = Layer("cross", options, origin)
    return tuple(
        part for index, layer in enumerate(chain) for part in (before.get(index), layer, after.get(index)) if part
    )


def widen_levels(chain: Chain, shape: Shape, ratio: float) -> Chain:
    """Give the levels that cross links would join the same number of maps, with no links."""
    extra = {link.target: link.maps for link in _links(chain, shape, ratio)}
    return tuple(_widened(layer, extra[i]) if i in extra else layer for i, layer in enumerate(chain))


def _links(chain: Chain, shape: Shape, ratio: float) -> list[_Link]:
    layout = trace(chain, shape)
    any_marked = any(layer.marked for layer in chain)
    links = []
    previous = None  # the layer that made the last level, if that level is the size of its own input
    for index, placed in enumerate(layout):
        if placed.input[1:] != placed.output[1:] or placed.layer.kind == "res":
            previous = None
        elif placed.layer.kind in ("conv", "branches"):
            takes_part = placed.layer.marked or not any_marked
            readers = [i for i in range(index + 1, len(chain)) if chain[i].kind in (*WEIGHTED, "branches", "res")]
            # The last weighted layer gives one map per class, so it cannot grow.
            if takes_part and previous is not None and readers:
                groups = chain[readers[0]].options.get("groups", 1)
                maps = max(1, round(ratio * placed.output[0] / groups)) * groups
                links.append(_Link(previous, index, _join_place(chain, index), maps, groups))
            previous = index if takes_part else None
    if not links:
        raise UserError("cross-level has nothing to link: the network needs three equal-sized levels in a row")
    return links


def _join_place(chain: Chain, target: int) -> int:
    """Join after the level's normalisation, which would otherwise mix old maps with new."""
    place = target
    for index in range(target + 1, len(chain)):
        if chain[index].kind in ("BN", "LRN"):
            place = index
        elif not kind_of(chain[index]).fills_q:
            break
    return place


def _widened(layer: Layer, extra: int) -> Layer:
    if layer.kind == "conv":
        return layer.with_options(maps=layer["maps"] + extra)
    ends = {
        number: max(i for i, inner in enumerate(branch) if inner.kind in ("conv", "branches"))
        for number, branch in enumerate(layer.branches)
        if any(inner.kind == "conv" for inner in walk(branch))
    }
    if not ends:
        raise layer.origin.error("has no convolution to widen")
    branches = [list(branch) for branch in layer.branches]
    remaining = sum(_maps(branches[number][end]) for number, end in ends.items())
    for number, end in ends.items():
        maps = _maps(branches[number][end])
        share = round(extra * maps / remaining)
        branches[number][end] = _widened(branches[number][end], share)
        extra, remaining = extra - share, remaining - maps
    return replace(layer, branches=tuple(map(tuple, branches)))


def _maps(layer: Layer) -> int:
    """Weigh a branch's last layer for its share of the extra maps."""
    return sum(inner["maps"] for inner in walk((layer,)) if inner.kind == "conv")
