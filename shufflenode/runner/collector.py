"""Everything that is made from records alone. Settings decide which cell a run fills, never its labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from shufflenode.errors import explain_or_raise, warn
from shufflenode.files import write_atomically
from shufflenode.records.identity import experiment_of
from shufflenode.records.plan import Plan
from shufflenode.records.record import Data, Record, RunKey
from shufflenode.report.formats import as_markdown, as_text, write_table
from shufflenode.report.results import Outcome, Results
from shufflenode.report.sweep import Sweep, summarise_sweep
from shufflenode.report.table import Cell, Layout, Table, fill_table
from shufflenode.report.verdicts import HEADING, NOTES, Evidence, Verdict, corrected_level, judge, verdict_grid
from shufflenode.runner.layouts import Layouts
from shufflenode.runner.tables import check_table
from shufflenode.runner.tuning import settle
from shufflenode.settings.experiment import hash_of
from shufflenode.settings.locations import EXPERIMENTS
from shufflenode.settings.overrides import FOLDER_KEYS, key_of, variant_of
from shufflenode.settings.specs import read_claims, read_table, table_names

JUDGED_BUDGETS = ("paper", "short")


class Collector:
    def __init__(
        self, layouts: Layouts, results: Results, plans: Sequence[Plan] = (), overrides: Sequence[str] = ()
    ) -> None:
        self.layouts, self.results, self.plans = layouts, results, plans
        self.config_dir = layouts.composer.config_dir
        self.overrides = [text for text in overrides if key_of(text) not in (*FOLDER_KEYS, "budget")]
        asked = [text.partition("=")[2] for text in overrides if key_of(text) == "budget"]
        known = {path.stem for folder in layouts.composer.folders for path in folder.glob("budget/*.yaml")}
        self.budgets = asked[-1:] or sorted(known, key=lambda budget: (budget != "paper", budget))
        self.datasets = {record.settings.inputs.dataset for record in results.records.values()}
        self.sources: dict[str, set[str]] = defaultdict(set)  # by fingerprint
        for run in (run for plan in plans for run in plan.runs if run.source):
            self.sources[run.key.data].add(run.source)

    @cached_property
    def tables(self) -> list[Table]:
        """Fill every table that has a record, once for each budget and version of the data."""
        asked = [(name, *self.overrides) for name in table_names(self.config_dir)] if self.results.records else []
        tables = [table for name, *overrides in asked for table in self._or_warn(name, overrides, self.budgets)]
        for name, *overrides in (plan.variant for plan in self.plans if plan.variant and not self.overrides):
            if name in table_names(self.config_dir):
                tables += [t for t in self._or_warn(name, overrides, [None]) if t.layout.budget in self.budgets]
        distinct = {(table.layout.name, *table.runs): table for table in reversed(tables)}
        return list({table.stem: table for table in reversed(distinct.values())}.values())

    def even_if_empty(self, name: str) -> list[Table]:
        layout = self.layouts.table(name, [f"budget={self.budgets[0]}", *self.overrides])
        check_table(self.layouts, layout, optional=True)
        return [t for t in self.tables if t.layout.name == name] or [fill_table(layout, self.results, {})]

    def _or_warn(self, name: str, overrides: list[str], budgets: Sequence[str | None]) -> list[Table]:
        try:
            return [table for budget in budgets for table in self._filled(name, overrides, budget)]
        except Exception as error:
            warn(f"skipping {' '.join([name, *overrides])}: {explain_or_raise(error)}")
            return []

    def _filled(self, name: str, overrides: list[str], budget: str | None) -> Iterator[Table]:
        if budget and not self._may_have_records(name, overrides, budget):
            return
        if budget and self.layouts.table(name, overrides).budget != budget:
            overrides = [*overrides, f"budget={budget}"]
        layout = self.layouts.table(name, overrides)
        for data in self._versions(layout):
            settled = settle(self.layouts, name, overrides, partial(self._trials, data))
            # A tuned table whose untuned rows happen to be other tables' runs was never started.
            if settled.choices or not budget or not any(row.grid for row in layout.spec.rows):
                yield fill_table(settled, self.results, data)

    def _may_have_records(self, name: str, overrides: list[str], budget: str) -> bool:
        """Spare composing the tables and budgets that were never started."""
        row = read_table(name, self.config_dir).rows[0]
        if not row.cells and not {"experiment", "dataset"} & set(map(key_of, [*row.overrides, *overrides])):
            return False  # like `compare`, it is only ever a variant
        if self.config_dir and (self.config_dir / "experiments" / f"{name}.yaml").exists():
            return True
        if self.layouts.at(name, row, 0, overrides).dataset not in self.datasets:  # a shipped table has one data set
            return False
        length = self.layouts.composer.compose(["dataset=custom", f"budget={budget}"]).config.budget
        configs = (replace(cell.request.config, budget=length) for cell in self.layouts.table(name, overrides).flat())
        return any(self.results.fingerprints(hash_of(experiment_of(config))) for config in configs)

    def _versions(self, layout: Layout) -> list[dict[str, Data]]:
        """List the data that the cells have records on; each version gets a table of its own."""
        cells = layout.flat()
        found: dict[str, dict[str, Data]] = defaultdict(dict)
        for cell in cells:
            has_twin = any(other.settings == cell.settings and other.source != cell.source for other in cells)
            for fingerprint, record in self.results.fingerprints(cell.settings).items():
                if self._is_data_of(cell, record.data, has_twin):
                    found[cell.source][fingerprint] = record.data
        choices = product(*([versions[key] for key in sorted(versions)] for versions in found.values()))
        return [dict(zip(found, choice, strict=True)) for choice in choices if choice]

    def _is_data_of(self, cell: Cell, data: Data, has_twin: bool) -> bool:
        """Plans say what each source held when it was trained on. Failing that, go by the name of its path."""
        sources = self.sources[data.fingerprint]
        if cell.source in sources:
            return True
        if path := cell.request.config.dataset.path:
            return data.label == Path(path).name and not (has_twin and sources)
        return not has_twin

    def _trials(self, data: dict[str, Data], trials: list[tuple[str, Cell]]) -> list[Record | None]:
        fingerprints = {version.fingerprint for version in data.values()}

        def record_of(cell: Cell) -> Record | None:
            seed, versions = cell.request.config.seed, self.results.fingerprints(cell.settings)
            # With copies in the data, validation runs have a fingerprint of their own.
            fitting = [f for f in versions if f in fingerprints] or [
                f for f in versions if cell.source in self.sources[f]
            ]
            return self.results.records.get(RunKey(cell.settings, fitting[0], seed)) if fitting else None

        return [record_of(cell) for _, cell in trials]

    def verdicts(self) -> list[Verdict]:
        """Judge only on the real budgets, the exact cells and the official data. Own claims are corrected apart."""
        families = [read_claims(), read_claims(self.config_dir / "experiments") if self.config_dir else []]
        budgets = [budget for budget in JUDGED_BUDGETS if budget in self.budgets and not variant_of(self.overrides)]
        judged = (
            [judge(claim, budget, partial(self._evidence, budget), corrected_level(claims)) for claim in claims]
            for budget in budgets
            for claims in families
        )
        return [verdict for verdicts in judged if any(verdict.columns for verdict in verdicts) for verdict in verdicts]

    def _evidence(self, budget: str, name: str) -> Evidence:
        table = name.partition("/")[0]
        filled = [t for t in self.tables if (t.layout.name, t.layout.budget) == (table, budget) and not t.is_variant]
        if not filled and (EXPERIMENTS / f"{table}.yaml").exists():
            return Evidence(Outcome())
        cell = self.layouts.cell([f"experiment={name}", *[f"budget={budget}"] * (budget != "paper")])
        official = [data for data, record in self.results.fingerprints(cell.settings).items() if record.data.official]
        entries = (e for t in filled for _, row in t.rows for e in row if e.cell.settings == cell.settings)
        paper = next((e.paper if e.metric == "error" else 100 - e.paper for e in entries if e.paper is not None), None)
        outcome = self.results.outcome(cell.settings, min(official, default=None))
        return Evidence(outcome, paper, cell.request.config.dataset.tolerance)

    def sweeps(self) -> list[Sweep]:
        """Summarise each sweep that was launched, then the runs that belong to no sweep or table."""
        plans = [plan for plan in self.plans if plan.kind == "sweep"]
        sweeps = [s for plan in plans for s in summarise_sweep(plan.title, [r.key for r in plan.runs], self.results)]
        shown = {run.key.settings for plan in self.plans if plan.kind != "run" for run in plan.runs}
        shown |= {cell.settings for table in self.tables for cell in table.layout.flat()}
        others = defaultdict(list)
        for key, record in self.results.records.items():
            if key.settings not in shown:
                others[record.labels.budget].append(key)
        for budget, keys in sorted(others.items()):
            sweeps += summarise_sweep(f"other runs at budget={budget}", keys, self.results)
        return sweeps

    def write(self, folder: Path, named: Sequence[str] = ()) -> Iterator[str]:
        """Write the tables and verdicts, and yield them as text."""
        for table in [table for name in named for table in self.even_if_empty(name)] or self.tables:
            yield write_table(table, folder)
        if verdicts := self.verdicts():
            parts = (HEADING, NOTES, verdict_grid(verdicts))
            write_atomically(folder / "verdicts.md", as_markdown(*parts).encode(), durable=False)
            yield as_text(*parts)
