"""Summarise sweeps, and write one HTML page of everything."""

from collections.abc import Sequence

from shufflenode.cli.tables import collector_for
from shufflenode.errors import UserError
from shufflenode.files import write_atomically
from shufflenode.report.page import render_page
from shufflenode.report.sweep_files import write_sweep


def main(arguments: Sequence[str]) -> None:
    collector, folder, named = collector_for("report", __doc__, arguments)
    if not collector.results.records:
        raise UserError("there are no finished runs to report on; is runs_dir right?")
    sweeps = collector.sweeps()
    for sweep in sweeps:
        print(write_sweep(sweep, folder / "sweeps"))
    tables = [table for name in named for table in collector.even_if_empty(name)] or collector.tables
    write_atomically(folder / "report.html", render_page(tables, sweeps, collector.verdicts()).encode())
    print(f"Written to {folder / 'report.html'}" + (f" and {folder / 'sweeps'}" if sweeps else ""))
