"""`shufflenode tables` and `shufflenode report`: everything that is made from records alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from shufflenode.cli.arguments import new_parser, parse_with_overrides
from shufflenode.cli.layouts import Layouts, row_overrides
from shufflenode.cli.messages import explain
from shufflenode.errors import UserError, warn
from shufflenode.files import write_atomically
from shufflenode.hashing import digest
from shufflenode.records.plan import Plan, read_plans
from shufflenode.report.formats import as_csv, as_markdown, as_text, results_folder, write_table
from shufflenode.report.results import Outcome, Results
from shufflenode.report.sweep import Sweep, summarise_sweep
from shufflenode.report.table import Table, data_versions, fill_table
from shufflenode.report.verdicts import HEADING, NOTES, Verdict, corrected_level, judge, verdict_grid
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import REFERENCE_RECORDS
from shufflenode.settings.overrides import key_of, split_names, variant_of
from shufflenode.settings.specs import read_claims, read_table, table_names


class Collector:
    def __init__(
        self, layouts: Layouts, results: Results, plans: list[Plan], overrides: Sequence[str], named: Sequence[str] = ()
    ) -> None:
        self.layouts, self.results, self.plans, self.named = layouts, results, plans, named
        self.variant = variant_of(overrides)
        self.datasets: dict[str, set[str]] = defaultdict(set)
        for record in results.records.values():
            self.datasets[record.labels.budget].add(record.settings.inputs.dataset)
        asked = [text.partition("=")[2] for text in overrides if key_of(text) == "budget"]
        self.budgets = asked[-1:] or sorted(self.datasets)
        self.cells = {record.labels.cell for record in results.records.values()}

    def tables(self) -> list[Table]:
        """Fill every table that has a record, once for each budget and version of the data."""
        if self.named:
            return [table for name in self.named for table in self._even_if_empty(name)]
        names = table_names(self.layouts.composer.config_dir)
        wanted = [(name, f"budget={budget}", *self.variant) for name in names for budget in self.budgets]
        wanted += [plan.variant for plan in self.plans if plan.variant and not self.variant]
        found = {table.stem: table for name, *overrides in wanted for table in self._filled(name, overrides)}
        return list(found.values())

    def _even_if_empty(self, name: str) -> list[Table]:
        layouts = [self.layouts.table(name, [f"budget={b}", *self.variant]) for b in self.budgets or ["paper"]]
        versions = [(layout, data) for layout in layouts for data in data_versions(layout.flat(), self.results)]
        return [fill_table(layout, self.results, data) for layout, data in versions or [(layouts[0], {})]]

    def _filled(self, name: str, overrides: list[str]) -> Iterator[Table]:
        try:
            if not self._may_have_records(name, *overrides):
                return
            layout = self.layouts.table(name, overrides)
        except Exception as error:
            if (message := explain(error)) is None:
                raise
            return warn(f"skipping {name} {' '.join(overrides)}: {message}")
        for data in data_versions(layout.flat(), self.results):
            yield fill_table(layout, self.results, data)

    def _may_have_records(self, name: str, *overrides: str) -> bool:
        """Compose one cell, to spare composing the rest of a table that was never started."""
        spec = read_table(name, self.layouts.composer.config_dir)
        if any(cell in self.cells or f"{name}/{cell}" in self.cells for row in spec.rows for cell in row.cells):
            return True
        first = [*row_overrides(name, spec.rows[0], 0), *overrides]
        if not {"experiment", "dataset"} & set(map(key_of, first)):  # like `compare`, it is only ever a variant
            return False
        cell = self.layouts.cell(first)
        return cell.dataset in self.datasets[cell.request.config.budget.name]

    def verdicts(self) -> list[Verdict]:
        """Judge only on the real budgets, the exact cells and the official data."""
        claims = read_claims(self.layouts.composer.config_dir)
        budgets = [budget for budget in ("paper", "short") if budget in self.budgets and not self.variant]
        level = corrected_level(claims)
        judged = ([judge(c, budget, partial(self._official, budget), level) for c in claims] for budget in budgets)
        return [verdict for verdicts in judged if any(verdict.gain for verdict in verdicts) for verdict in verdicts]

    def _official(self, budget: str, cell: str) -> Outcome:
        if not self._may_have_records(cell.partition("/")[0], f"budget={budget}"):
            return Outcome()
        settings = self.layouts.cell([f"experiment={cell}", f"budget={budget}"]).settings
        official = [data for data, record in self.results.fingerprints(settings).items() if record.data.official]
        return self.results.outcome(settings, min(official, default=None))

    def sweeps(self, tables: list[Table]) -> list[Sweep]:
        """Summarise each sweep that was launched, then the runs that belong to no sweep or table."""
        plans = [plan for plan in self.plans if plan.kind == "sweep"]
        sweeps = [s for plan in plans for s in summarise_sweep(plan.title, [r.key for r in plan.runs], self.results)]
        shown = {run.key.settings for plan in plans for run in plan.runs}
        shown |= {cell.settings for table in tables for cell in table.layout.flat()}
        others = defaultdict(list)
        for key, record in self.results.records.items():
            if key.settings not in shown:
                others[record.labels.budget].append(key)
        for budget, keys in sorted(others.items()):
            sweeps += summarise_sweep(f"other runs at budget={budget}", keys, self.results)
        return sweeps


def _collector(command: str, description: str, arguments: Sequence[str]) -> tuple[Collector, Path]:
    parser = new_parser(f"{command} [TABLE ...]", description)
    parser.add_argument("--reference", action="store_true", help="use the project's own records, not yours")
    options = parse_with_overrides(parser, arguments)
    named, overrides = split_names(options.overrides)
    layouts = Layouts(Composer(options.config_dir))
    config = layouts.composer.compose(["dataset=custom", *overrides]).config
    runs_dir, folder = Path(config.runs_dir).expanduser(), results_folder(config)
    if options.reference:
        return Collector(layouts, Results.of_reference(REFERENCE_RECORDS), [], overrides, named), folder / "reference"
    return Collector(layouts, Results.of_runs(runs_dir), read_plans(runs_dir), overrides, named), folder


def write_tables(collector: Collector, folder: Path) -> Iterator[str]:
    """Write the tables and verdicts, and yield them as text."""
    for table in collector.tables():
        yield write_table(table, folder)
    if verdicts := collector.verdicts():
        parts = (HEADING, NOTES, verdict_grid(verdicts))
        write_atomically(folder / "verdicts.md", as_markdown(*parts).encode(), durable=False)
        yield as_text(*parts)


def tables(arguments: Sequence[str]) -> None:
    collector, folder = _collector("tables", "Regenerate every table that has records. Trains nothing.", arguments)
    print("\n".join(write_tables(collector, folder)) or "No table has records yet.")
    if (folder / "reference" / "records").is_dir():  # in a checkout
        reference = Collector(collector.layouts, Results.of_reference(folder / "reference" / "records"), [], [])
        list(write_tables(reference, folder / "reference"))


def report(arguments: Sequence[str]) -> None:
    from shufflenode.report.figures import as_png, sweep_plot
    from shufflenode.report.page import render_page

    collector, folder = _collector("report", "Summarise sweeps, and write one HTML page of everything.", arguments)
    if not collector.results.records:
        raise UserError("there are no finished runs to report on; is runs_dir right?")
    filled = collector.tables()
    sweeps = collector.sweeps(filled)
    for sweep in sweeps:
        print(as_text(sweep.title, sweep.notes, sweep.grid))
        stem = folder / "sweeps" / f"{'-'.join(sweep.varied) or 'runs'}-{digest(sweep.title, sweep.notes[0])[:8]}"
        write_atomically(Path(f"{stem}.md"), as_markdown(sweep.title, sweep.notes, sweep.grid).encode())
        write_atomically(Path(f"{stem}.csv"), as_csv(sweep.rows).encode())
        if plot := sweep_plot(sweep):
            write_atomically(Path(f"{stem}.png"), as_png(plot))
    page = render_page(filled, sweeps, collector.verdicts())
    write_atomically(folder / "report.html", page.encode())
    print(f"Written to {folder / 'report.html'}" + (f" and {folder / 'sweeps'}" if sweeps else ""))
