"""A network as a picture, after Figures 2 to 4 of the Cross-Level paper."""

import re

from matplotlib.figure import Figure

from shufflenode.architecture.notation import spell, spell_layer
from shufflenode.architecture.shapes import Placed, Trace, spell_shape

WIDTH = 10.0
LINE = 0.17  # inches
COLOURS = {"conv": "#d7e7f7", "FC": "#d7e7f7", "cross": "#fbd9b5", "aux": "#e5ddf2"}


def draw_network(layout: Trace) -> Figure:
    """Boxes are layers, the text under each is its level, and cross links run down the right."""
    drawn = [placed for placed in layout if placed.layer.kind != "tap"]
    height = sum(_height(placed) for placed in drawn) + 4 * LINE
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    middle, level = WIDTH * 0.42, 2 * LINE
    axes.plot([middle, middle], [level, height - 2 * LINE], color="grey", linewidth=1, zorder=0)

    def box(x: float, y: float, text: str, colour: str, edge: str = "grey") -> None:
        style = {"boxstyle": "round,pad=0.25", "facecolor": colour, "edgecolor": edge}
        axes.text(x, y, text, ha="center", va="center", fontsize=8, bbox=style)

    box(middle, level, spell_shape(layout[0].input), "white", "none")
    taps = {}
    for placed in layout:
        layer, centre = placed.layer, level + _height(placed) / 2
        if layer.kind == "tap":
            taps[layer["level"]] = level
            continue
        if layer.kind == "cross":
            arrow = {"arrowstyle": "->", "color": "#d9730d", "linewidth": 1.5}
            lane = WIDTH * 0.84 + 0.6 * (layer["level"] % 2)
            source = taps[layer["level"]]
            axes.plot([middle + 0.5, lane, lane], [source, source, centre], color=arrow["color"], zorder=0)
            axes.annotate("", (middle + 0.45, centre), (lane, centre), arrowprops=arrow)
            box(lane, (source + centre) / 2, f"conv({layer['maps']},1)", COLOURS["cross"])
            box(middle, centre, "concat", COLOURS["cross"])
        elif layer.kind == "aux":
            axes.plot([middle, 1.2], [centre, centre], ":", color="grey", zorder=0)
            box(1.2, centre, f"aux({layer['weight']})\n{_branch_text(placed.branches[0])}", COLOURS["aux"])
        elif placed.branches:
            spacing = min(1.7, 6.8 / len(placed.branches))
            for number, branch in enumerate(placed.branches):
                x = middle + spacing * (number - (len(placed.branches) - 1) / 2)
                axes.plot(
                    [middle, x, middle], [level, centre, level + _height(placed)], color="grey", linewidth=0.8, zorder=0
                )
                box(x, centre, _branch_text(branch), COLOURS["conv"])
        else:
            box(middle, centre, _short(spell_layer(layer)), COLOURS.get(layer.kind, "#eeeeee"))
        level += _height(placed)
        if placed.output != placed.input or layer.kind == "cross" or placed.parameters:
            box(middle, level, spell_shape(placed.output), "white", "none")
    return figure


def _height(placed: Placed) -> float:
    return LINE * (2.4 + max(map(len, placed.branches), default=1))


def _branch_text(branch: Trace) -> str:
    return _short(spell(tuple(placed.layer for placed in branch))).replace(" - ", "\n")


def _short(text: str) -> str:
    return re.sub(r",pad=\d+", "", text)
