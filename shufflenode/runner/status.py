"""How a command's runs stand, and what the rest will cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shufflenode.progress import spell_duration
from shufflenode.records.folder import FAILURE, folders_by_suffix, is_running, read_progress
from shufflenode.records.job import Cost, Survey
from shufflenode.records.plan import Plan, Planned
from shufflenode.records.record import Data, Record, RunKey
from shufflenode.report.table import Cell
from shufflenode.runner.costs import Sizing, estimate_cost, size_pool
from shufflenode.runner.layouts import Layouts
from shufflenode.runner.planning import Planner
from shufflenode.runner.tables import check_table
from shufflenode.runner.tuning import settle
from shufflenode.runner.workers import in_a_worker

STATES = ("done", "diverged", "running", "stopped", "failed", "missing")
MAX_LINES = 20
ALL = (*(f"table{number}" for number in range(1, 9)), "crosslevel")


@dataclass
class Status:
    runs_dir: Path
    planner: Planner = field(default_factory=Planner)
    seconds: dict[RunKey, float] = field(default_factory=dict)  # what each unfinished run adds to the wait
    _sizings: dict[object, Sizing] = field(default_factory=dict)
    _survey: Survey | None = None

    def __post_init__(self) -> None:
        self.records, self.folders = self.planner.records(str(self.runs_dir)), folders_by_suffix(self.runs_dir)

    def plan_of_table(
        self, layouts: Layouts, name: str, overrides: Sequence[str], seeds: int | None, optional: bool
    ) -> Plan:
        """Plan a table without downloading or training anything, and time the networks that it still needs."""
        check_table(layouts, layout := layouts.table(name, overrides), optional)
        runs: dict[RunKey, tuple[str, Cell, Data, Cost]] = {}

        def add(name: str, cell: Cell, offset: int = 0) -> RunKey:
            data, cost = self._data_and_cost(cell)
            runs[key := RunKey(cell.settings, data.fingerprint, cell.request.config.seed + offset)] = (
                name,
                cell,
                data,
                cost,
            )
            return key

        def records_of(trials: list[tuple[str, Cell]]) -> list[Record | None]:
            return [self.records.get(add(name, cell)) for name, cell in trials]

        layout = settle(layouts, name, overrides, records_of, optional)
        for offset in range(seeds or layout.spec.seeds):
            for label, cell in layout.named(optional, unsettled=True):
                add(label, cell, offset)
        for key, (_, cell, data, cost) in runs.items():
            if key not in self.records and key not in self.seconds:
                sizing = self._sizing(cell, [cost for *_, cost in runs.values()])
                share = read_progress(self.folders[key.suffix]).share if key.suffix in self.folders else 0
                self.seconds[key] = sizing.seconds(cell.experiment, data, cost) * (1 - share) / len(sizing.slots)
        return Plan("table", name, [Planned(name, key, cost.flops) for key, (name, _, _, cost) in runs.items()])

    def _data_and_cost(self, cell: Cell) -> tuple[Data, Cost]:
        config, dataset = cell.request.config, cell.request.config.dataset
        if dataset.path or dataset.factory or not (dataset.shape and dataset.classes and dataset.images):
            job = self.planner.job(cell.request)
            return job.data, job.cost
        data = self.planner.promised_data(config, cell.experiment)
        stored = [
            r.data
            for r in self.records.values()
            if (r.settings.inputs.dataset, r.data.shape) == (dataset.name, data.shape)
        ]
        data = max(stored, key=lambda found: found.official, default=data)
        size = self.planner.size(config, cell.experiment, data)
        return data, estimate_cost(cell.experiment, size, *dataset.images, config.trainer.evaluations)

    def _sizing(self, cell: Cell, costs: list[Cost]) -> Sizing:
        trainer = cell.request.config.trainer
        self._survey = self._survey or in_a_worker("survey", trainer.accelerator, trainer.precision)
        sizing = size_pool(trainer, costs, self._survey)
        return self._sizings.setdefault((sizing.threads, len(sizing.slots), trainer), sizing)

    def lines(self, plan: Plan, details: bool = True) -> list[str]:
        counts: Counter[str] = Counter()
        unfinished = []
        work_done = seconds = work_left = 0.0
        for run in plan.runs:
            state, detail, share, spent = self._standing(run.key)
            counts[state] += 1
            if state != "diverged":
                work_done, work_left, seconds = (
                    work_done + run.flops * share,
                    work_left + run.flops * (1 - share),
                    seconds + spent,
                )
            if state != "done" and details:
                unfinished.append(
                    (STATES.index(state), f"  {state:<9}{run.name} seed {run.key.seed}  {detail}".rstrip())
                )
        summary = ", ".join(f"{counts[state]} {state}" for state in STATES if counts[state])
        if timed := sum(self.seconds.get(run.key, 0) for run in plan.runs):
            summary += f"; about {spell_duration(timed)} left on this machine"
        elif work_left and work_done:
            at_once = max(1, counts["running"])
            summary += (
                f"; about {spell_duration(work_left * seconds / work_done / at_once)} left at {at_once} at a time"
            )
        more = [f"  ... and {len(unfinished) - MAX_LINES} more"] if len(unfinished) > MAX_LINES else []
        return [f"{plan.title}: {summary}", *(line for _, line in sorted(unfinished)[:MAX_LINES]), *more]

    def _standing(self, key: RunKey) -> tuple[str, str, float, float]:
        """Give the state, a detail, the share that is trained, and the seconds that this took."""
        if record := self.records.get(key):
            return (
                "done" if record.status == "finished" else "diverged",
                record.divergence or "",
                1,
                record.train_seconds,
            )
        if (folder := self.folders.get(key.suffix)) is None:
            return "missing", "", 0, 0
        progress = read_progress(folder)
        state, detail = "stopped", f"{progress.share:.0%}"
        if is_running(self.runs_dir, key):
            state = "running"
        elif (folder / FAILURE).exists():
            state, detail = "failed", (folder / FAILURE).read_text(encoding="utf-8").partition("\n")[0]
        return state, detail, progress.share, progress.seconds
