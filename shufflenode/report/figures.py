"""Plots of records."""

from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from shufflenode.files import write_atomically
from shufflenode.records.metrics import metric_named
from shufflenode.report.sweep import Setting, Sweep, spell_value
from shufflenode.report.table import Table

MAX_PLOTTED_SETTINGS = 60
# A label with a $ in it is text, not mathematics.
matplotlib.rcParams.update({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})


def as_png(figure: Figure) -> bytes:
    content = BytesIO()
    figure.savefig(content, format="png", dpi=120, metadata={"Software": None})
    return content.getvalue()


def _figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def heat_maps(table: Table) -> Figure:
    """Figure 2: each row's class correlations, averaged over seeds, on one colour scale."""
    matrices = {}
    for row, (entry, *_) in table.rows:
        found = [r.class_correlations["conv"] for r in entry.ours.finished if "conv" in r.class_correlations]
        matrices[f"{row.label}\n{entry.ours.spell('separation')}"] = np.mean(found, axis=0) if found else None
    lowest = min((matrix.min() for matrix in matrices.values() if matrix is not None), default=0)
    figure = _figure(3 * len(matrices), 3.5)
    panels = figure.subplots(1, len(matrices), squeeze=False)[0]
    image = None
    for axes, (title, matrix) in zip(panels, matrices.items(), strict=True):
        axes.set_title(title, fontsize=10)
        if matrix is None:
            axes.set_axis_off()
        else:
            image = axes.imshow(matrix, cmap="viridis_r", vmin=lowest, vmax=1)
            axes.set(xticks=range(len(matrix)), yticks=range(len(matrix)))
    if image:
        figure.colorbar(image, ax=panels, label="correlation", shrink=0.8)
    figure.suptitle(f"Correlation between classes. {table.notes[0]}", fontsize=10)
    return figure


def write_heat_maps(table: Table, folder: Path) -> Path:
    write_atomically(path := folder / f"{table.stem}.png", as_png(heat_maps(table)))
    return path


def against_paper(tables: Sequence[Table]) -> Figure:
    """Plot every measured cell as an error, on axes that give MNIST and CIFAR-100 room alike."""
    figure = _figure(5.5, 4.2)
    axes = figure.subplots()
    extent = []
    for number, table in enumerate(tables):
        pairs = [(e.paper, e.mean, e.metric) for e in table.entries if e.paper is not None and e.mean is not None]
        errors = np.array(
            [(100 - x, 100 - y) if metric_named(metric).more_is_better else (x, y) for x, y, metric in pairs]
        ).clip(0.01)
        style = {"mfc": "none"} if table.layout.budget != "paper" else {}
        label = f"{table.layout.spec.title}, {table.layout.budget}"
        axes.plot(*errors.T, "o", color=f"C{number}", label=label, **style)  # type: ignore[arg-type]
        extent += [errors.min(), errors.max()]
    ends = [min(extent) / 1.1, max(extent) * 1.1]
    axes.plot(ends, ends, ":", color="grey", label="equal")
    axes.set(xlabel="the paper's error (%)", ylabel="our error (%)")
    if ends[1] > 5 * ends[0]:
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set(major_formatter="{x:g}", minor_formatter="")
    axes.legend(fontsize=8)
    return figure


def learning_curves(table: Table, column: int) -> Figure | None:
    """Draw each cell's mean over seeds: held-out error solid, training error dotted."""
    figure = _figure(5.5, 4.2)
    axes = figure.subplots()
    finals = []
    for number, (row, entries) in enumerate(table.rows):
        points = [point for record in entries[column].ours.finished for point in record.curve]
        for field, style, label in (("error", ".-", row.label), ("train_error", ":", None)):
            by_epoch = defaultdict(list)
            for point in points:
                if (value := getattr(point, field)) is not None:
                    by_epoch[point.epoch].append(value)
            if epochs := sorted(by_epoch):
                means = [float(np.mean(by_epoch[epoch])) for epoch in epochs]
                axes.plot(epochs, means, style, color=f"C{number}", label=label)
                finals.append(means[-1])
    if not finals:
        return None
    axes.set(xlabel="epoch", ylabel="error (%); dotted: training", ylim=(0, min(100, 2.5 * max(finals) + 0.1)))
    axes.set_title(table.layout.spec.columns[column], fontsize=10)
    axes.legend(fontsize=8)
    return figure


def sweep_plot(sweep: Sweep) -> Figure | None:
    """Plot along the numeric setting with the most values, with a line for each choice of the others."""
    settings = [setting for setting in sweep.settings if setting.estimate]
    if not settings or not sweep.varied:
        return None
    numeric = [i for i in range(len(sweep.varied)) if all(type(s.values[i]) in (int, float) for s in settings)]
    along = max(numeric, key=lambda i: len({s.values[i] for s in settings}), default=None)
    lines: dict[str, list[Setting]] = defaultdict(list)
    for setting in settings:
        others = (
            f"{k}={spell_value(v)}"
            for i, (k, v) in enumerate(zip(sweep.varied, setting.values, strict=True))
            if i != along
        )
        lines[" ".join(others)].append(setting)
    if along is None or len(lines) > 10:
        return _dot_plot(sweep, settings)
    labels = [fill(name, 80, max_lines=4) for name in lines]
    figure = _figure(6.5, 4.2 + 0.16 * sum(len(label.splitlines()) for label in labels))  # room for the legend
    axes = figure.subplots()
    for label, line in zip(labels, lines.values(), strict=True):
        axes.errorbar([s.values[along] for s in line], *_means_and_margins(line), fmt="o-", capsize=3, label=label)
    if best := sweep.best:
        axes.plot(best.values[along], best.outcome.mean_and_sd()[0] or 0, **_star(sweep))
    places = [setting.values[along] for setting in settings]
    if min(places) > 0 and max(places) > 30 * min(places):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel=sweep.varied[along], ylabel=f"{sweep.split} error (%), with 95% interval")
    if best or len(lines) > 1:
        figure.legend(fontsize=8, loc="outside lower center")
    return figure


def _star(sweep: Sweep) -> dict[str, Any]:
    label = "best, but its lead is within noise" if sweep.is_close else "best"
    return {"marker": "*", "color": "black", "linestyle": "", "markersize": 14, "label": label, "zorder": 3}


def _dot_plot(sweep: Sweep, settings: list[Setting]) -> Figure | None:
    if len(settings) > MAX_PLOTTED_SETTINGS:
        return None
    figure = _figure(8, 1.3 + 0.3 * len(settings))
    axes = figure.subplots()
    means, margins = _means_and_margins(settings)
    axes.errorbar(means, range(len(settings)), xerr=margins, fmt="o", capsize=3)
    if sweep.best in settings:
        place = settings.index(sweep.best)
        axes.plot(means[place], place, **_star(sweep))
        figure.legend(fontsize=8, loc="outside lower center")
    axes.set_yticks(range(len(settings)), [sweep.name(setting)[-70:] for setting in settings], fontsize=8)
    axes.set(xlabel=f"{sweep.split} error (%), with 95% interval")
    axes.invert_yaxis()
    return figure


def _means_and_margins(settings: Sequence[Setting]) -> tuple[list[float], list[float]]:
    estimates = [setting.estimate for setting in settings if setting.estimate]
    return [e.mean for e in estimates], [np.nan if e.margin is None else e.margin for e in estimates]
