"""A table as text, Markdown, LaTeX and CSV."""

import csv
from html import escape
from io import StringIO
from pathlib import Path

from tabulate import tabulate

from shufflenode.errors import UserError
from shufflenode.files import write_atomically
from shufflenode.report.escaping import inert, markdown
from shufflenode.report.latex import table_as_latex
from shufflenode.report.results import paired_gap
from shufflenode.report.statistics import spell_interval
from shufflenode.report.table import Entry, Table, network_size
from shufflenode.settings.schema import Config

Grid = tuple[list[str], list[list[str]]]


def grid(table: Table) -> Grid:
    spec = table.layout.spec
    first_row, first_entries = table.rows[0]
    has_paper = any(row.paper for row in spec.rows)
    lines = []
    for row, entries in table.rows:
        line = [("Method", row.label)]
        for entry, first in zip(entries, first_entries, strict=True):
            parts = {"paper": "-" if entry.paper is None else f"{entry.paper:.2f}"} if has_paper else {}
            if table.is_tuned:
                choice = entry.choice
                parts |= {"chosen": choice.spell() if choice else "-", "trials": str(choice.trials) if choice else "-"}
            parts["ours"] = entry.ours.spell(entry.metric)
            if entry.reference:
                parts["reference"] = entry.reference.spell(entry.metric)
            if spec.intervals:
                parts["95% interval"] = spell_interval(list(entry.ours.values(entry.metric).values()))
                parts[f"minus {first_row.label}, paired"] = _difference(entry, first)
            line += [(f"{entry.column}: {name}", text) for name, text in parts.items()]
        if spec.sizes:
            sizes = [f"{count / 1e6:,.2f} M" for count in network_size(entries[0]) or ()] or ["-", "-"]
            line += zip(("Parameters", "Multiply-adds"), sizes, strict=True)
        lines.append(line)
    return [header for header, _ in lines[0]], [[text for _, text in line] for line in lines]


def _difference(entry: Entry, first: Entry) -> str:
    gap = paired_gap(entry.ours, first.ours, entry.metric)
    return gap.spell("+") if gap and entry is not first else "-"


def as_text(heading: str, notes: list[str], cells: Grid) -> str:
    return "\n".join([heading, *notes, "", tabulate(cells[1], cells[0], disable_numparse=True), ""])


def as_markdown(heading: str, notes: list[str], cells: Grid) -> str:
    headers, *rows = [[markdown(text) for text in row] for row in (cells[0], *cells[1])]
    body = tabulate(rows, headers, "github", disable_numparse=True)
    return "\n\n".join([f"# {markdown(heading)}", *map(markdown, notes), body]) + "\n"


def as_html(heading: str, notes: list[str], cells: Grid) -> str:
    body = tabulate(cells[1], cells[0], "html", disable_numparse=True)  # which escapes the cells
    return f"<p><b>{escape(heading)}</b></p>{body}<p>{'<br>'.join(map(escape, notes))}</p>"


def as_csv(rows: list[dict[str, object]]) -> str:
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([map(inert, row) for row in (rows[0], *(row.values() for row in rows))])
    return text.getvalue()


def _csv_rows(table: Table) -> list[dict[str, object]]:
    return [
        {
            "row": row.label,
            "column": entry.column,
            "paper": entry.paper,
            **dict(zip(("mean", "sd"), entry.ours.mean_and_sd(entry.metric), strict=True)),
            "n": len(entry.ours.finished),
            "diverged": entry.ours.diverged,
            "failed": entry.ours.failed,
            "split": entry.cell.experiment.evaluate_on,
            "budget": table.layout.budget,
            "data": table.data_label(),
            "overrides": " ".join(table.layout.variant),
            "images": next((record.score("images") for record in entry.ours.finished), None),
            "precision": " ".join(sorted({record.provenance.precision for record in entry.ours.records})),
            "chosen": " ".join((*entry.choice.inherited, *entry.choice.values)) if entry.choice else "",
            "trials": entry.choice.trials if entry.choice else None,
        }
        for row, entries in table.rows
        for entry in entries
    ]


def results_folder(config: Config) -> Path:
    folder = Path(config.results_dir).expanduser()
    if (folder / "records").is_dir() and folder.resolve().name == "reference":
        raise UserError(f"{folder} holds the reference results: choose another results_dir")
    return folder


def write_table(table: Table, folder: Path) -> str:
    """Write the three files, and give the table as plain text."""
    parts = (table.heading, table.notes, grid(table))
    for suffix, text in (
        ("md", as_markdown(*parts)),
        ("tex", table_as_latex(table)),
        ("csv", as_csv(_csv_rows(table))),
    ):
        write_atomically(folder / f"{table.stem}.{suffix}", text.encode(), durable=False)
    return f"{as_text(*parts)}\nWritten to {folder / table.stem}.md, .tex and .csv\n"
