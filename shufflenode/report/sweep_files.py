"""A sweep's summary as files."""

from pathlib import Path

from shufflenode.files import write_atomically
from shufflenode.hashing import digest
from shufflenode.report.figures import as_png, sweep_plot
from shufflenode.report.formats import as_csv, as_markdown, as_text
from shufflenode.report.latex import sweep_as_latex
from shufflenode.report.sweep import Sweep


def write_sweep(sweep: Sweep, folder: Path, stem: str | None = None) -> str:
    """Write Markdown, LaTeX, CSV and a plot, and give the summary as plain text."""
    stem = stem or f"{'-'.join(sweep.varied)[:100] or 'runs'}-{digest(sweep.title, sweep.notes[0])[:8]}"
    parts = (sweep.title, sweep.notes, sweep.grid)
    for suffix, text in (
        ("md", as_markdown(*parts)),
        ("tex", sweep_as_latex(sweep, stem)),
        ("csv", as_csv(sweep.rows)),
    ):
        write_atomically(folder / f"{stem}.{suffix}", text.encode(), durable=False)
    if plot := sweep_plot(sweep):
        write_atomically(folder / f"{stem}.png", as_png(plot), durable=False)
    return as_text(*parts)
