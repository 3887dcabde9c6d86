"""The report as one self-contained HTML page."""

import shlex
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from jinja2 import Environment
from matplotlib.figure import Figure

from shufflenode.records.metrics import metric_named
from shufflenode.records.unread import CONDITIONAL, reads
from shufflenode.report import figures
from shufflenode.report.formats import Grid, grid
from shufflenode.report.sweep import Sweep
from shufflenode.report.table import Entry, Table
from shufflenode.report.verdicts import HEADING, NOTES, Verdict, verdict_grid
from shufflenode.settings.overrides import FOLDER_KEYS, key_of
from shufflenode.settings.specs import read_table, table_names

TEMPLATE = Path(__file__).with_name("page.html.jinja")


def render_page(tables: Sequence[Table], sweeps: Sequence[Sweep], verdicts: Sequence[Verdict]) -> str:
    of_the_papers = [table for table in tables if table.gaps and not table.is_variant]
    sections = [_section(HEADING, NOTES, verdict_grid(verdicts)) | {"kind": "verdicts"}] if verdicts else []
    # With nothing of the papers' to sum up, the user's own tables are what the page is for.
    sections += [_table_section(table) | {"open": not of_the_papers} for table in tables]
    for sweep in sweeps:
        title = f"Sweep: {sweep.title} [{sweep.data.label}, {sweep.split}]"
        section = _section(title, sweep.notes, sweep.grid, {"Sweep": figures.sweep_plot(sweep)})
        sections.append(section | {"open": not tables})
    template = Environment(autoescape=True).from_string(TEMPLATE.read_text(encoding="utf-8"))
    return template.render(summary=_summary(of_the_papers), claims=_primary(verdicts), sections=sections)


def _summary(tables: Sequence[Table]) -> dict[str, Any] | None:
    if not tables:
        return None
    published = {
        name: sum(figure is not None for row in read_table(name).rows for figure in row.paper) for name in table_names()
    }
    budgets = sorted({table.layout.budget for table in tables}, key=lambda budget: budget != "paper")
    gaps = {
        b: [gap for t in tables if t.layout.budget == b and t.layout.name in published for gap in t.gaps]
        for b in budgets
    }
    lines = [
        f"{len(found)} of the papers' {sum(published.values())} figures are measured at the {budget} budget, "
        f"{fmean(found):.2f} points from the papers' on average."
        for budget, found in gaps.items()
        if found
    ]
    rows = [
        [
            t.layout.spec.title,
            t.layout.budget,
            f"{len(t.gaps)} of {sum(e.paper is not None for e in t.entries)}",
            f"{fmean(t.gaps):.2f}",
        ]
        for t in tables
    ]
    plots = {"Ours against the papers'": figures.against_paper(tables)}
    return _section("", lines, (["Table", "Budget", "Measured", "Gap"], rows), plots)


def _primary(verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
    """Give each primary claim once, at the longest budget that has any of its columns."""
    chosen: dict[str, Verdict] = {}
    for verdict in (verdict for verdict in verdicts if verdict.claim.primary):
        if not chosen.setdefault(verdict.claim.claim, verdict).columns and verdict.columns:
            chosen[verdict.claim.claim] = verdict
    return [
        {"verdict": v, "columns": [c.spell(metric_named(v.claim.metric).digits) for c in v.columns]}
        for v in chosen.values()
    ]


def _table_section(table: Table) -> dict[str, Any]:
    spec = table.layout.spec
    plots: dict[str, Figure | None]
    if table.shows_separation:
        plots = {"Correlation between classes": figures.heat_maps(table)}
    else:
        columns = enumerate(spec.columns[:1] if spec.metrics else spec.columns)
        plots = {f"Learning curves, {column}": figures.learning_curves(table, place) for place, column in columns}
    cells = {entry.cell.key: (row, entry) for row, entries in table.rows for entry in reversed(entries)}
    sources = [
        {
            "label": f"{row.label}, {entry.column}",
            "command": replay_command(table, entry),
            "settings": msgspec.yaml.encode(entry.cell.experiment).decode(),
        }
        for row, entry in cells.values()
        if entry.choice or not (row.grid or row.on_best_of)
    ]
    return _section(f"{table.heading} [{table.layout.budget}]", table.notes, grid(table), plots) | {"sources": sources}


def _section(title: str, notes: list[str], cells: Grid, plots: dict[str, Any] | None = None) -> dict[str, Any]:
    images = {name: b64encode(figures.as_png(figure)).decode() for name, figure in (plots or {}).items() if figure}
    return {"title": title, "notes": notes, "headers": cells[0], "rows": cells[1], "images": images}


def replay_command(table: Table, entry: Entry) -> str:
    """A table gives every row its overrides, but a lone run refuses those that it does not read."""
    request, config = entry.cell.request, entry.cell.request.config
    last = {key_of(text): text for text in request.overrides}
    words = [
        text
        for key, text in last.items()
        if key not in (*FOLDER_KEYS, "seed") and (key not in CONDITIONAL or reads(request, key))
    ]
    data = table.data.get(entry.cell.source)
    if data and not (config.dataset.path or config.dataset.factory or config.dataset.images):
        words.append(f"dataset.path={data.label}")
    folder = ["--config-dir", str(table.layout.config_dir)] if table.layout.config_dir else []
    seed = entry.ours.records[0].seed if entry.ours.records else config.seed
    return shlex.join(["shufflenode", "train", *folder, *words, f"seed={seed}"])
