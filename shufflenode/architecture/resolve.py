"""Filling in what a string leaves open: Q's method, rates, padding, pooling, classes and ReLUs."""

from collections.abc import Callable
from dataclasses import replace

from shufflenode.architecture.description import CLASSES, MODEL_RATIO, ROW_RATE, Chain, Layer, walk
from shufflenode.architecture.kinds import KINDS, SPELLINGS
from shufflenode.architecture.notation import parse
from shufflenode.errors import UserError, near_names
from shufflenode.settings.own_code import is_import_path, split_target
from shufflenode.settings.schema import ModelDefaults, Target

METHODS = {
    **{name: (kind,) for name, kind in SPELLINGS.items() if KINDS[kind].fills_q},
    "wms_cms": ("WMS", "CMS"),
    "none": (),
}
WEIGHTED = ("conv", "FC")


def _rewrite(chain: Chain, rule: Callable[[Layer], Chain]) -> Chain:
    return tuple(
        replace(new, branches=tuple(_rewrite(branch, rule) for branch in new.branches))
        for layer in chain
        for new in rule(layer)
    )


def _new(kind: str, like: Layer) -> Layer:
    options = {option.name: like.options.get(option.name, option.default) for option in KINDS[kind].options}
    return Layer(kind, options, like.origin, marked=like.marked)


def fill_sites(chain: Chain, method: Target | None, rate: float | None, per_sample: bool = False) -> Chain:
    """Replace each Q by the method's layers, and give the row's rate to those without their own."""
    name, options = split_target(method) if method else ("", {})
    if name and name not in METHODS and not is_import_path(name):
        raise UserError(f"no method {name!r}; {near_names(name, METHODS)} (your own is written ideas.Noise)")

    def fill(layer: Layer) -> Chain:
        if layer.kind == "Q" and is_import_path(name):
            ratio = rate if layer["rate"] is None else float(layer["rate"])
            return (replace(layer, kind=name, options=({} if ratio is None else {"0": ratio}) | options),)
        if layer.kind == "Q":
            if not name:
                raise layer.origin.error(f"Q needs a method: set method= to one of {', '.join(METHODS)}")
            return tuple(filled for kind in METHODS[name] for filled in fill(_new(kind, layer)))
        if (unset := open_rates(layer)) and rate is None:
            raise layer.origin.error("no ratio is given: write one in the string, or set rate=")
        if not layer.is_own and layer.options.get("per_sample", False) is None:
            layer = layer.with_options(per_sample=per_sample)
        return (layer.with_options(**dict.fromkeys(unset, rate)),)

    return _rewrite(chain, fill)


def follow_sites(chain: Chain, also: str | None) -> Chain:
    added = parse(also) if also else ()
    return _rewrite(chain, lambda layer: (layer, *added) if layer.kind == "Q" else (layer,))


def open_rates(layer: Layer) -> list[str]:
    """Name the options that wait for the row's rate."""
    if layer.is_own:
        return [name for name, value in layer.options.items() if value == ROW_RATE]
    return ["rate"] if layer.options.get("rate", 0) is None else []


def switch_dropout(chain: Chain, on: bool | None) -> Chain:
    """Remove every DP, or see that there is one: before the classifier if the string has none."""
    if on is False:
        return _rewrite(chain, lambda layer: () if layer.kind == "DP" else (layer,))
    if on is None or any(layer.kind == "DP" for layer in walk(chain)):
        return chain
    place = _last_weighted(chain)
    return (*chain[:place], _new("DP", chain[place]), *chain[place:])


def fill_defaults(chain: Chain, model: ModelDefaults, classes: int | None) -> Chain:
    def fill(layer: Layer) -> Chain:
        open_options = {}
        if layer.kind == "MP" and model.pooling == "stochastic":
            layer = replace(layer, kind="SP")
        if layer.kind == "conv":
            same = (layer["size"] - 1) // 2
            open_options["pad"] = same if model.pad == "same" else model.pad
            if layer["pad"] is None and model.pad == "same" and layer["size"] % 2 == 0:
                raise layer.origin.error("no padding keeps the size with an even kernel: give pad=")
        elif layer.kind in ("MP", "AP", "SP"):
            open_options = {"size": model.pool_size, "stride": model.pool_stride}
        filled = {name: value for name, value in open_options.items() if layer[name] is None}
        filled |= {name: classes for name, value in layer.options.items() if classes and value == CLASSES}
        if layer.kind == "DP" and layer["rate"] == MODEL_RATIO:
            filled["rate"] = model.dropout_ratio
        return (layer.with_options(**filled),)

    layers = list(_rewrite(chain, fill))
    last = _last_weighted(chain)
    for index, layer in enumerate(layers):
        class_maps, hidden_fc = layer.kind == "conv" and index == last, layer.kind == "FC" and index != last
        if ((class_maps and not model.class_relu) or (hidden_fc and not model.fc_relu)) and layer["relu"] is None:
            layers[index] = layer.with_options(relu=False)
    return tuple(layers)


def place_relus(chain: Chain, inside: str = "") -> Chain:
    """A ReLU follows each conv, FC (after its BN) and sum, but not the FC that gives the scores, nor a sum's terms."""
    last = _last_weighted(chain)
    placed: list[Layer] = []
    owed = False
    for index, layer in enumerate(chain):
        relu = not layer.is_own and layer.options.get("relu", False)
        if layer.kind == "BN":
            relu, owed = owed if relu is None else relu, False
        elif relu is None:
            gives_scores = layer.kind == "FC" and inside != "branches"
            wanted = index != last or not (gives_scores or inside == "res")
            owed = wanted and [following.kind for following in chain[index + 1 : index + 2]] == ["BN"]
            relu = wanted and not owed
        branches = tuple(place_relus(branch, layer.kind) for branch in layer.branches)
        placed.append(replace(layer, branches=branches, relu=relu))
    return tuple(placed)


def _last_weighted(chain: Chain) -> int:
    return max((i for i, layer in enumerate(chain) if layer.kind in (*WEIGHTED, "branches", "res")), default=0)
