"""The paper's strings <-> descriptions."""

import json
import re
from dataclasses import replace
from functools import cache, lru_cache
from itertools import accumulate, groupby
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from shufflenode.architecture.description import CHANNELS, CLASSES, ROW_RATE, Chain, Layer, Origin
from shufflenode.architecture.kinds import KINDS, REQUIRED, SPELLINGS
from shufflenode.errors import UserError, near_names

MAX_CHARACTERS = 50_000
MAX_DEPTH = 16
GRAMMAR = r"""
    chain: _item (_DASH _item)*
    _item: layer | marked
    marked: "{" chain "}"
    layer: NAME arguments? branches? | branches
    branches: "[" chain ("|" chain)* "]"
    arguments: "(" (argument ("," argument)*)? ")"
    argument: (NAME "=")? _value
    _value: NAME | NUMBER | ESCAPED_STRING | list | mapping
    list: "[" (_value ("," _value)*)? "]" | "(" (_value ("," _value)*)? ")"
    mapping: "{" (ESCAPED_STRING ":" _value ("," ESCAPED_STRING ":" _value)*)? "}"
    NAME: /[A-Za-z_]\w*(\.[A-Za-z_]\w*)*/
    %import common.ESCAPED_STRING
    NUMBER: /-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
    _DASH: /[-\u2010-\u2015\u2212]/
    %ignore /[\s\u200b\ufeff]+/
"""
# `Q(r)` as the paper prints it leaves the ratio to the row.
WORDS = {"true": True, "false": False, CLASSES: CLASSES, "r": None, "rate": None, "none": None}
OWN_WORDS = WORDS | {"r": ROW_RATE, "rate": ROW_RATE, "null": None, CHANNELS: CHANNELS}


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="chain", parser="lalr", propagate_positions=True)


@lru_cache(maxsize=256)
def parse(text: str) -> Chain:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"the architecture is longer than {MAX_CHARACTERS:,} characters")
    text = " ".join(text.split()).rstrip(".")
    if not text:
        raise UserError("the architecture is empty")
    if max(accumulate(1 if c in "[{(" else -1 for c in re.findall(r"[][{}()]", text)), default=0) > MAX_DEPTH + 1:
        raise UserError(f"the architecture nests deeper than {MAX_DEPTH} brackets")
    try:
        return _chain(_parser().parse(text), text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            raise Origin(text, len(text), len(text)).error("the architecture ends too early") from None
        start = error.pos_in_stream or 0
        origin = Origin(text, start, start + len(token or " "))
        raise origin.error("not expected here; write layers as conv(32,5) - MP - FC(10)") from None


def _chain(tree: Tree, text: str) -> Chain:
    layers: list[Layer] = []
    for item in tree.children:
        if item.data == "marked":
            layers += [replace(layer, marked=True) for layer in _chain(item.children[0], text)]
        else:
            layers.append(_layer(item, text))
    return tuple(layers)


def _layer(tree: Tree, text: str) -> Layer:
    origin = Origin(text, tree.meta.start_pos, tree.meta.end_pos)
    parts = {str(part.data): part.children for part in tree.children if isinstance(part, Tree)}
    branches = tuple(_chain(branch, text) for branch in parts.get("branches", ()))
    name = tree.children[0]
    if not isinstance(name, Token):
        return Layer("branches", {}, origin, branches)
    if "." in name and not branches:
        return Layer(str(name), _own_options(parts.get("arguments", []), origin), origin)
    if name.lower() not in SPELLINGS:
        raise origin.error(f"no such layer; {near_names(name.lower(), SPELLINGS)}")
    kind = SPELLINGS[name.lower()]
    if len(branches) not in KINDS[kind].branches:
        raise origin.error("only aux and res take layers in [ ], and they need them: aux(0.3)[GAP - FC(10)]")
    return Layer(kind, _options(kind, parts.get("arguments", []), origin), origin, branches)


def _options(kind: str, arguments: list[Any], origin: Origin) -> dict[str, Any]:
    known = {option.name: option for option in KINDS[kind].options}
    signature = f"{kind}({', '.join(known)})"
    if len(arguments) > len(known):
        raise origin.error(f"too many values for {signature}")
    given: dict[str, Any] = {}
    for in_order, argument in zip(known, arguments, strict=False):
        *keyword, token = argument.children
        name = keyword[0].lower() if keyword else in_order
        if name not in known or name in given:
            raise origin.error(f"{name} is {'given twice' if name in given else 'no option'} in {signature}")
        given[name] = value = _value(token, WORDS)
        if not (known[name].accepts(value) or (value is None and name == "rate")):
            raise origin.error(f"{name} must be {known[name].expected}")
    options = {name: given.get(name, option.default) for name, option in known.items()}
    if missing := [name for name, value in options.items() if value is REQUIRED]:
        raise origin.error(f"{missing[0]} is missing from {signature}")
    return options


def _own_options(arguments: list[Any], origin: Origin) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for place, argument in enumerate(arguments):
        *keyword, token = argument.children
        if (name := str(keyword[0] if keyword else place)) in options:
            raise origin.error(f"{name} is given twice")
        if not keyword and not all(map(str.isdigit, options)):
            raise origin.error("values without a name must come first")
        options[name] = _value(token, OWN_WORDS)
    return options


def _value(token: Token | Tree, words: dict[str, Any]) -> Any:
    if isinstance(token, Tree):
        items = [_value(item, words) for item in token.children]
        return items if token.data == "list" else dict(zip(items[::2], items[1::2], strict=True))
    if token.type == "NAME":
        return words.get(token.lower(), str(token))
    if token.type == "ESCAPED_STRING":
        try:
            return json.loads(token)
        except ValueError as error:
            raise UserError(f"cannot read {token}: write a backslash twice") from error
    return int(token) if token.removeprefix("-").isdigit() and len(token) < 12 else float(f"{float(token):.12g}")


def spell(chain: Chain) -> str:
    """Write a description as the one string that stands for it."""
    parts = []
    for marked, layers in groupby(chain, key=lambda layer: layer.marked):
        text = " - ".join(map(spell_layer, layers))
        parts.append(f"{{{text}}}" if marked else text)
    return " - ".join(parts)


def spell_layer(layer: Layer) -> str:
    if layer.is_own:
        named_last = sorted(layer.options.items(), key=lambda item: "" if item[0].isdigit() else item[0])
        texts = [("" if name.isdigit() else f"{name}=") + json.dumps(value) for name, value in named_last]
        return f"{layer.kind}({','.join(texts)})"
    kind = KINDS[layer.kind]
    values = []
    for position, option in enumerate(kind.options):
        value = layer[option.name]
        text = f"{value:.12g}" if isinstance(value, float) else str(value).lower()
        if position < kind.positional:
            values.append(text)
        elif value != option.default and (value or option.name != "per_sample"):
            values.append(f"{option.name}={text}")
    name = "" if layer.kind == "branches" else layer.kind
    branches = f"[{' | '.join(map(spell, layer.branches))}]" if layer.branches else ""
    return name + (f"({','.join(values)})" if values else "") + branches
