"""A table as text, Markdown, LaTeX and CSV."""

import csv
import re
from io import StringIO
from pathlib import Path

from tabulate import tabulate

from shufflenode.errors import UserError
from shufflenode.files import write_atomically
from shufflenode.report.statistics import estimate, paired_differences, spell_interval
from shufflenode.report.table import Entry, Table, network_size
from shufflenode.settings.schema import Config

Grid = tuple[list[str], list[list[str]]]
LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be its arguments
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "\n": " ",
}


def grid(table: Table) -> Grid:
    spec = table.layout.spec
    first_row, first_entries = table.rows[0]
    has_paper = any(row.paper for row in spec.rows)
    lines = []
    for row, entries in table.rows:
        line = [("Method", row.label)]
        for entry, first in zip(entries, first_entries, strict=True):
            parts = {"paper": "-" if entry.paper is None else f"{entry.paper:.2f}"} if has_paper else {}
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
    differences = paired_differences(entry.ours.values(entry.metric), first.ours.values(entry.metric))
    return estimate(differences).spell("+") if differences and entry is not first else "-"


def as_text(heading: str, notes: list[str], cells: Grid) -> str:
    return "\n".join([heading, *notes, "", tabulate(cells[1], cells[0], disable_numparse=True), ""])


def as_markdown(heading: str, notes: list[str], cells: Grid) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]|#])", r"\\\1", " ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")

    headers, *rows = [[escape(text) for text in row] for row in (cells[0], *cells[1])]
    body = tabulate(rows, headers, "github", disable_numparse=True)
    return "\n\n".join([f"# {escape(heading)}", *map(escape, notes), body]) + "\n"


def as_latex(heading: str, notes: list[str], cells: Grid) -> str:
    escapes = str.maketrans(LATEX)
    headers, *rows = [[text.translate(escapes) for text in row] for row in (cells[0], *cells[1])]
    lines = [" & ".join(row) + r" \\" for row in (headers, *rows)]
    caption = " ".join([f"{heading}.", *notes]).translate(escapes)
    opening = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{'l' * len(headers)}}}",
    ]
    body = [r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"]
    return "\n".join([*opening, *body, r"\end{tabular}", r"\end{table}", ""])


def inert(value: object) -> object:
    """Keep a spreadsheet from reading a label as a formula."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value if re.fullmatch(r"[-+][\d.]+", value) else f"'{value}"
    return float(f"{value:.8g}") if isinstance(value, float) else value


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
            "data": table.data_label,
            "overrides": " ".join(table.layout.variant),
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
        ("tex", as_latex(*parts)),
        ("csv", as_csv(_csv_rows(table))),
    ):
        write_atomically(folder / f"{table.stem}.{suffix}", text.encode(), durable=False)
    return f"{as_text(*parts)}\nWritten to {folder / table.stem}.md, .tex and .csv\n"
