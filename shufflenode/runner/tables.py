"""Training what a table lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shufflenode.errors import UserError
from shufflenode.records.job import Job
from shufflenode.records.metrics import metric_named
from shufflenode.records.plan import Plan, write_plan
from shufflenode.records.record import Record, RunKey
from shufflenode.records.unread import check_overrides_are_read
from shufflenode.report.formats import results_folder, write_table
from shufflenode.report.results import Results
from shufflenode.report.table import Cell, Layout, Table, fill_table
from shufflenode.runner.execution import execute, planned, runs_dir_of
from shufflenode.runner.layouts import Layouts, check_cells_differ
from shufflenode.runner.planning import Planner, with_seed
from shufflenode.runner.sweeps import needs_hydra
from shufflenode.runner.tuning import settle
from shufflenode.settings.compose import Composer
from shufflenode.settings.grid import check_run_count
from shufflenode.settings.locations import REFERENCE_RECORDS
from shufflenode.settings.overrides import FOLDER_KEYS, key_of, section_of

EXECUTION_SECTIONS = {*FOLDER_KEYS, "trainer", "hydra", "logger", "callbacks"}


def table_name(name: str, tune: bool) -> str:
    if tune and name != "compare":
        raise UserError("tune=true is for compare; in a table of your own, give a row a grid")
    return f"{name}_tuned" if tune else name


def check_table(layouts: Layouts, layout: Layout, optional: bool) -> None:
    cells = layout.flat(optional)
    for name in layout.metrics:
        metric_named(name)
    check_cells_differ(layout)
    check_overrides_are_read([cell.request for cell in cells], layout.shared)
    for text in layout.shared:
        if not any(text in cell.request.overrides for cell in cells):
            raise UserError(f"nothing reads {key_of(text)}=: no row of {layout.name} has Dropout")
    if any(needs_hydra(layouts.composer, cell.request, True) or cell.request.hydra.grid for cell in cells):
        raise UserError("of Hydra's own settings a table takes only a launcher's; use `shufflenode train -m`")


@dataclass
class TableTraining:
    composer: Composer
    name: str
    overrides: Sequence[str]
    planner: Planner = field(default_factory=Planner)
    jobs: list[Job] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def run(self, seeds: int | None = None, optional: bool = False, reference: bool = False) -> Table:
        layouts = Layouts(self.composer)
        self.layout = layouts.table(self.name, self.overrides)
        if (seeds := self.layout.spec.seeds if seeds is None else seeds) < 1:
            raise UserError(f"bad setting seeds={seeds}: a table needs at least one")
        check_run_count(seeds * len(self.layout.flat(optional)))
        check_table(layouts, self.layout, optional)
        self.folder = results_folder(self.layout.cells[0][0].request.config)
        for cell in self.layout.flat(optional):
            self.planner.check(cell.request)
        layout = settle(layouts, self.name, self.overrides, self._try, optional)
        first_seed = [self.planner.job(cell.request, name) for name, cell in layout.named(optional)]
        # Seed by seed, so that the table is whole early.
        records = self._execute([with_seed(job, job.seed + offset) for offset in range(seeds) for job in first_seed])
        results = Results.of_runs(runs_dir_of(self.jobs), records)
        ours = Results.of_reference(REFERENCE_RECORDS) if reference else None
        return fill_table(layout, results, {job.source: job.data for job in first_seed}, ours, optional)

    def write(self, table: Table) -> str:
        text = write_table(table, self.folder)
        if table.shows_separation:
            from shufflenode.report.figures import write_heat_maps  # matplotlib is slow to import

            text += f"Heat maps written to {write_heat_maps(table, self.folder)}\n"
        return text

    def _try(self, trials: list[tuple[str, Cell]]) -> list[Record | None]:
        records = self._execute(jobs := [self.planner.job(cell.request, name) for name, cell in trials])
        return [records.get(job.key) for job in jobs]

    def _execute(self, jobs: list[Job]) -> dict[RunKey, Record]:
        self.jobs += jobs
        layout, labels = self.layout, sorted({f"({job.data.label})" for job in self.jobs})
        title = " ".join([self.name, f"budget={layout.budget}", *layout.variant, *labels])
        again = [text for text in self.overrides if section_of(text) not in EXECUTION_SECTIONS]
        write_plan(runs_dir_of(self.jobs), Plan("table", title, planned(self.jobs), (self.name, *again)))
        executed = execute(jobs or self.jobs, self.composer)
        self.failures += executed.failures
        return executed.records
