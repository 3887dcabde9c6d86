"""A network as a table of layers."""

from collections.abc import Iterator

from tabulate import tabulate

from shufflenode.architecture.notation import spell, spell_layer
from shufflenode.architecture.shapes import Trace, count_multiply_adds, count_parameters, spell_shape
from shufflenode.settings.experiment import Network


def spell_trace(steps: Trace) -> str:
    return spell(tuple(step.layer for step in steps))


def describe_network(network: Network, steps: Trace | None) -> str:
    if library := network.library:
        return library.name + (f" with {network.arch} after {library.sites}" if library.sites else "")
    return spell_trace(steps or ())


def summarise(steps: Trace) -> str:
    rows = [("input", spell_shape(steps[0].input), "", ""), *_rows(steps, "")]
    rows.append(("total", "", f"{count_parameters(steps):,}", f"{count_multiply_adds(steps):,}"))
    if count_parameters(steps, heads=False) != count_parameters(steps):
        rows.append(("without auxiliary heads", "", f"{count_parameters(steps, heads=False):,}", ""))
    headers = ("Layer", "Output", "Parameters", "Multiply-adds")
    return tabulate(rows, headers, colalign=("left", "right", "right", "right"), disable_numparse=True)


def _rows(steps: Trace, indent: str) -> Iterator[tuple[str, str, str, str]]:
    for step in steps:
        name = spell_layer(step.layer).partition("[")[0] or "branches"
        name += " + ReLU" * step.layer.relu
        parameters, multiply_adds = (f"{n:,}" if n else "" for n in (step.parameters, step.multiply_adds))
        yield indent + name, spell_shape(step.output), parameters, multiply_adds
        for number, branch in enumerate(step.branches, start=1):
            yield from _rows(branch, f"{indent}|{number} ")
