"""Tables for a two-column paper. They need the booktabs package and no other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from shufflenode.records.metrics import metric_named
from shufflenode.report.escaping import latex
from shufflenode.report.results import Outcome, lead_is_noise, paired_gap
from shufflenode.report.sweep import Sweep, spell_value
from shufflenode.report.table import Table, network_size

# In points: the narrowest common column and text widths, a character in \footnotesize, and a column's padding.
COLUMN_WIDTH, PAGE_WIDTH, CHARACTER, PADDING = 229, 469, 4.5, 6
BUDGETS = {"paper": "the full schedule", "short": "a fifth of the full schedule"}
MISSING = "--"


@dataclass(frozen=True)
class Column:
    group: str
    head: str
    cells: list[str]  # already LaTeX
    is_text: bool = False

    @property
    def width(self) -> float:
        visible = (re.sub(r"\\[a-z]+|[{}$^\\]", "", re.sub(r"\\pm|\\dagger", "xx", c)) for c in self.cells)
        return CHARACTER * max(len(self.head), *map(len, visible)) + PADDING


def _texts(head: str, texts: Sequence[str], group: str = "") -> Column:
    return Column(group, head, [latex(text).replace("†", r"$^\dagger$") for text in texts], is_text=True)


def _figures(group: str, head: str, outcomes: Sequence[Outcome], metric: str, usual: int, bold: bool = True) -> Column:
    """Pad what a cell lacks, so that the decimal points line up."""
    digits, sign = metric_named(metric).digits, -1 if metric_named(metric).more_is_better else 1
    measured = sorted((o for o in outcomes if o.values(metric)), key=lambda o: sign * (o.mean_and_sd(metric)[0] or 0))
    best = measured[0].mean_and_sd(metric)[0] if len(measured) > 1 and bold else None
    close = best is not None and lead_is_noise(measured[0], measured[1], metric)
    spreads = [rf"\,$\pm$\,{sd:.{digits}f}" if (sd := o.mean_and_sd(metric)[1]) is not None else "" for o in outcomes]
    cells = []
    for outcome, spread in zip(outcomes, spreads, strict=True):
        mean, count = outcome.mean_and_sd(metric)[0], len(outcome.values(metric))
        text = MISSING if mean is None else f"{mean:.{digits}f}".replace("-", "$-$")
        is_best = mean is not None and best is not None and round(mean, digits) == round(best, digits)
        marks = (
            [r"\dagger"] * (is_best and close)
            + [f"({count})"] * (count not in (0, usual))
            + ["*"] * bool(outcome.diverged)
        )
        filler = rf"\phantom{{{max(spreads, key=len)}}}" if any(spreads) and not spread else ""
        cells.append((rf"\textbf{{{text}}}" if is_best else text) + spread + filler)
        cells[-1] = f"$^{{{''.join(marks)}}}$" * bool(marks) + cells[-1]
    return Column(group, head, cells)


def _paper(group: str, figures: Sequence[float | None], metric: str) -> Column:
    best = (max if metric_named(metric).more_is_better else min)((f for f in figures if f is not None), default=None)
    cells = [MISSING if f is None else rf"\textbf{{{f:.2f}}}" if f == best else f"{f:.2f}" for f in figures]
    return Column(group, "Paper", cells)


def _usual_seeds(outcomes: Sequence[Outcome]) -> int:
    counts = [len(outcome.finished) for outcome in outcomes if outcome.finished]
    return max(counts, key=lambda count: (counts.count(count), count), default=0)


def _seeds_sentence(usual: int, sample: str) -> str:
    return (f"Ours: mean ± sd of {usual} seeds, " if usual > 1 else "Ours: one seed, ") + sample if usual else ""


def table_as_latex(table: Table) -> str:
    spec, layout = table.layout.spec, table.layout
    usual = _usual_seeds([entry.ours for entry in table.entries])
    columns = [_texts("Method", [row.label for row, _ in table.rows])]
    for name, metric, entries in zip(
        spec.columns, layout.metrics, zip(*(e for _, e in table.rows), strict=True), strict=True
    ):
        if any(entry.choice for entry in entries):
            chosen = [f"{e.choice.spell()} ({e.choice.trials})" if e.choice else "" for e in entries]
            columns.append(_texts("Chosen (trials)", chosen, name))
        if any(entry.paper is not None for entry in entries):
            columns.append(_paper(name, [entry.paper for entry in entries], metric))
        columns.append(_figures(name, "Ours", [entry.ours for entry in entries], metric, usual))
        if entries[0].reference:
            columns.append(_figures(name, "Reference", [e.reference or Outcome() for e in entries], metric, usual))
        if spec.intervals:
            gaps = [
                paired_gap(entry.ours, entries[0].ours, metric) if entry is not entries[0] else None
                for entry in entries
            ]
            cells = [
                f"${gap.spell('+', metric_named(metric).digits)}$".replace(" [", r"\;[") if gap else MISSING
                for gap in gaps
            ]
            columns.append(Column(name, "Paired difference", cells))
    if spec.sizes:
        sizes = [network_size(entries[0]) for _, entries in table.rows]
        for place, head in enumerate(("Params (M)", "MACs (M)")):
            columns.append(
                Column("", head, [f"{size[place] / 1e6:,.{2 - 2 * place}f}" if size else MISSING for size in sizes])
            )
    sentences = [
        f"{spec.caption}, after {BUDGETS.get(layout.budget, f'the {layout.budget} budget')}.",
        f"Data: {table.data_label(fingerprints=False)}." * (not all(data.official for data in table.data.values())),
        "Some settings differ from the table's own." * bool(layout.variant and table.gaps),
        _seeds_sentence(usual, table.sample),
        "Values were chosen on validation." * table.is_tuned,
        "Differences are from the first row, with 95% intervals." * spec.intervals,
        spec.note,
    ]
    return _float(columns, sentences, table.stem, table.notes[:2])


def sweep_as_latex(sweep: Sweep, stem: str) -> str:
    outcomes = [setting.outcome for setting in sweep.settings]
    usual = _usual_seeds(outcomes)
    columns = [
        _texts(name.rpartition(".")[2].replace("_", " "), [spell_value(s.values[place]) for s in sweep.settings])
        for place, name in enumerate(sweep.varied)
    ]
    columns.append(_figures("", "Error (%)", outcomes, "error", usual, bold=sweep.best is not None))
    varied = " and ".join(column.head for column in columns[:-1])
    caption = f"Error (%) on {sweep.data.label}" + f", by {varied}" * bool(varied)
    return _float(columns, [f"{caption}.", _seeds_sentence(usual, sweep.sample)], stem, [sweep.title, sweep.notes[0]])


def _float(columns: list[Column], sentences: list[str], stem: str, comments: list[str]) -> str:
    body = " ".join(cell for column in columns for cell in column.cells)
    keys = {
        r"\textbf": "Bold: the best of its column.",
        r"\dagger": r"$\dagger$: the lead is within noise.",
        r"\^\{[^}]*\(": "A number in brackets is a cell's own count of seeds.",
        r"\*\}\$": "$*$: some seeds diverged, and are not in the mean.",
    }
    legend = [text for mark, text in keys.items() if re.search(re.escape(mark) if mark[1:].isalpha() else mark, body)]
    caption = " ".join([*map(latex, filter(None, sentences)), *legend, *["--: not run."] * (MISSING in body.split())])
    kind = "table" if sum(column.width for column in columns) <= COLUMN_WIDTH else "table*"
    return "\n".join(
        [
            *(f"% {' '.join(comment.split())}" for comment in comments),
            rf"\begin{{{kind}}}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{re.sub(r'[^A-Za-z0-9]+', '-', stem)}}}",
            r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}",
            *(line for part in _fitting_parts(columns) for line in _tabular(part)),
            rf"\end{{{kind}}}",
            "",
        ]
    )


def _fitting_parts(columns: list[Column]) -> list[list[Column]]:
    """Put the groups that are too many for the page into further tabulars, each with the rows' labels."""
    labels, parts = columns[0], [[columns[0]]]
    for _, group in groupby(columns[1:], key=lambda column: column.group):
        members = list(group)
        if len(parts[-1]) > 1 and sum(min(c.width, PAGE_WIDTH / 4) for c in (*parts[-1], *members)) > PAGE_WIDTH:
            parts.append([labels])
        parts[-1] += members
    return parts


def _tabular(columns: list[Column]) -> list[str]:
    wrapped = [column for column in columns if column.is_text and column.width > PAGE_WIDTH / 4]
    room = (PAGE_WIDTH - sum(c.width for c in columns if c not in wrapped)) / max(1, len(wrapped)) - PADDING
    kinds = [
        f"p{{{max(room, 40):.0f}pt}}" if c in wrapped and c.width > room else "l" if c.is_text else "r" for c in columns
    ]
    lines = [rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}", r"\toprule"]
    groups = [(name, len(list(members))) for name, members in groupby(columns, key=lambda column: column.group)]
    if sum(bool(name) for name, _ in groups) > 1 or any(name not in ("", "Error") for name, _ in groups):
        starts = [1 + sum(span for _, span in groups[:place]) for place in range(len(groups))]
        lines.append(" & ".join(rf"\multicolumn{{{span}}}{{c}}{{{latex(name)}}}" for name, span in groups) + r" \\")
        rules = (
            rf"\cmidrule(l){{{at}-{at + span - 1}}}" for at, (name, span) in zip(starts, groups, strict=True) if name
        )
        lines.append("".join(rules))
    heads = [latex(c.head) if c.is_text else rf"\multicolumn{{1}}{{c}}{{{latex(c.head)}}}" for c in columns]
    rows = [" & ".join(row) + r" \\" for row in (heads, *zip(*(column.cells for column in columns), strict=True))]
    return [*lines, rows[0], r"\midrule", *rows[1:], r"\bottomrule", r"\end{tabular}\par\smallskip"]
