"""The report as one self-contained HTML page."""

import shlex
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment
from matplotlib.figure import Figure

from shufflenode.report import figures
from shufflenode.report.formats import grid
from shufflenode.report.sweep import Sweep
from shufflenode.report.table import Cell, Table
from shufflenode.report.verdicts import HEADING, NOTES, Verdict, verdict_grid
from shufflenode.settings.overrides import is_neutral

TEMPLATE = Path(__file__).with_name("page.html.jinja")


def render_page(tables: Sequence[Table], sweeps: Sequence[Sweep], verdicts: Sequence[Verdict]) -> str:
    sections = [_section(HEADING, NOTES, verdict_grid(verdicts)) | {"kind": "verdicts"}] if verdicts else []
    for table in tables:
        plots: dict[str, Figure | None]
        if table.shows_separation:
            plots = {"Correlation between classes": figures.heat_maps(table)}
        else:
            spec = table.layout.spec
            plots = {"Ours against the paper's": figures.against_paper(table)}
            for place, column in enumerate(spec.columns[:1] if spec.metrics else spec.columns):
                plots[f"Learning curves, {column}"] = figures.learning_curves(table, place)
        cells = {entry.cell.settings: (row, entry) for row, entries in table.rows for entry in reversed(entries)}
        sources = [_source(f"{row.label}, {entry.column}", entry.cell) for row, entry in cells.values()]
        title = f"{table.heading} [{table.layout.budget}]"
        sections.append(_section(title, table.notes, grid(table), plots) | {"sources": sources})
    for sweep in sweeps:
        title = f"Sweep: {sweep.title} [{sweep.data.label}, {sweep.split}]"
        sections.append(_section(title, sweep.notes, sweep.grid, {"Sweep": figures.sweep_plot(sweep)}))
    template = Environment(autoescape=True).from_string(TEMPLATE.read_text(encoding="utf-8"))
    return template.render(sections=sections)


def _section(title: str, notes: list[str], cells: Any, plots: dict[str, Any] | None = None) -> dict[str, Any]:
    images = {name: _embedded(figure) for name, figure in (plots or {}).items() if figure}
    return {"title": title, "notes": notes, "headers": cells[0], "rows": cells[1], "images": images}


def _embedded(figure: Figure) -> str:
    return b64encode(figures.as_png(figure)).decode()


def _source(label: str, cell: Cell) -> dict[str, str]:
    overrides = [text for text in cell.request.overrides if not is_neutral(text)]
    if cell.dataset == "custom":
        overrides.append("dataset.path=PATH")
    return {
        "label": label,
        "command": shlex.join(["shufflenode", "train", *overrides, "seed=0"]),
        "settings": msgspec.yaml.encode(cell.experiment).decode(),
    }
