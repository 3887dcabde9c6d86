"""A network as a table of layers."""

from collections.abc import Iterator
from dataclasses import replace

from tabulate import tabulate

from shufflenode.architecture.notation import spell, spell_layer
from shufflenode.architecture.shapes import Trace, count_multiply_adds, count_parameters, spell_shape
from shufflenode.settings.experiment import NetworkSpec


def spell_trace(layout: Trace) -> str:
    return spell(tuple(placed.layer for placed in layout))


def describe_network(network: NetworkSpec, layout: Trace | None) -> str:
    if library := network.library:
        return library.name + (f" with {network.arch} after {library.sites}" if library.sites else "")
    return spell_trace(layout) if layout else network.arch


def summarise(layout: Trace) -> str:
    rows = [("input", spell_shape(layout[0].input), "", ""), *_rows(layout, "")]
    rows.append(("total", "", f"{count_parameters(layout):,}", f"{count_multiply_adds(layout):,}"))
    if count_parameters(layout, heads=False) != count_parameters(layout):
        rows.append(("without auxiliary heads", "", f"{count_parameters(layout, heads=False):,}", ""))
    headers = ("Layer", "Output", "Parameters", "Multiply-adds")
    return tabulate(rows, headers, colalign=("left", "right", "right", "right"), disable_numparse=True)


def _rows(layout: Trace, indent: str) -> Iterator[tuple[str, str, str, str]]:
    for placed in layout:
        name = spell_layer(replace(placed.layer, branches=())) or "branches"
        name += " + ReLU" * placed.layer.relu
        parameters, multiply_adds = (f"{n:,}" if n else "" for n in (placed.parameters, placed.multiply_adds))
        yield indent + name, spell_shape(placed.output), parameters, multiply_adds
        for number, branch in enumerate(placed.branches, start=1):
            yield from _rows(branch, f"{indent}|{number} ")
