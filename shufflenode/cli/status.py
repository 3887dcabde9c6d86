"""Show what is done, running, failed and missing, and the time left.

With no table, covers every table, sweep and run that has been started in runs_dir.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from shufflenode.cli.arguments import new_parser, parse_with_overrides, take_option
from shufflenode.cli.layouts import Layouts
from shufflenode.cli.messages import spell_duration
from shufflenode.records.folder import FAILURE, folders_by_suffix, is_running, read_progress
from shufflenode.records.plan import Plan, Planned, read_plans
from shufflenode.records.record import Record, RunKey, read_runs
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import split_names
from shufflenode.settings.schema import Count

STATES = ("done", "diverged", "running", "stopped", "failed", "missing")
MAX_LINES = 20


def status(arguments: Sequence[str]) -> None:
    options = parse_with_overrides(new_parser("status [TABLE]", __doc__), arguments)
    names, overrides = split_names(options.overrides)
    seeds = take_option(overrides, "seeds", Count, 1)
    composer = Composer(options.config_dir)
    runs_dir = Path(composer.compose(["dataset=custom", *overrides]).config.runs_dir).expanduser()
    records = {key: record for key, (_, record) in read_runs(runs_dir).items()}
    plans = [_table_plan(composer, name, overrides, seeds, records) for name in names] or read_plans(runs_dir)
    folders = folders_by_suffix(runs_dir)
    for plan in plans:
        print("\n".join(_lines(plan, records, folders, runs_dir)))
    print(f"{len(records)} finished run(s) in {runs_dir}")


def _table_plan(composer: Composer, name: str, overrides: list[str], seeds: int, records: dict[RunKey, Record]) -> Plan:
    from shufflenode.cli.planning import estimate_cost
    from shufflenode.records.identity import check_network

    layout = Layouts(composer).table(name, overrides)
    seen = {record.settings.inputs.dataset: key.data for key, record in records.items()}
    runs = []
    for cell in layout.flat(optional=False):
        config, flops = cell.request.config, 0.0
        dataset = config.dataset
        if dataset.shape and dataset.classes and dataset.images:
            steps = check_network(cell.experiment, dataset.shape, dataset.classes)
            flops = estimate_cost(cell.experiment, steps, dataset.shape, dataset.images[0]).flops
        data = seen.get(dataset.name) or dataset.fingerprint or ""
        keys = (RunKey(cell.settings, data, config.seed + offset) for offset in range(seeds))
        runs += [Planned(cell.request.cell or dataset.name, key, flops) for key in keys]
    return Plan("table", f"{name} budget={layout.budget}", runs)


def _lines(plan: Plan, records: dict[RunKey, Record], folders: dict[str, Path], runs_dir: Path) -> list[str]:
    counts: Counter[str] = Counter()
    details = []
    work_done = seconds = work_left = 0.0
    for run in plan.runs:
        if record := records.get(run.key):
            state, detail = ("done", "") if record.status == "finished" else ("diverged", record.divergence or "")
            if state == "done":
                work_done, seconds = work_done + run.flops, seconds + record.train_seconds
        else:
            folder = folders.get(run.key.suffix)
            state, detail = _unfinished(run.key, folder, runs_dir)
            if folder:
                progress = read_progress(folder)
                work_done, seconds = work_done + run.flops * progress.share, seconds + progress.seconds
                work_left -= run.flops * progress.share
            work_left += run.flops
        counts[state] += 1
        if state != "done":
            details.append((STATES.index(state), f"  {state:<9}{run.name} seed {run.key.seed}  {detail}".rstrip()))
    summary = ", ".join(f"{counts[state]} {state}" for state in STATES if counts[state])
    if work_left and work_done:
        at_once = max(1, counts["running"])
        summary += f"; about {spell_duration(work_left * seconds / work_done / at_once)} left at {at_once} at a time"
    more = [f"  ... and {len(details) - MAX_LINES} more"] if len(details) > MAX_LINES else []
    return [f"{plan.title}: {summary}", *(line for _, line in sorted(details)[:MAX_LINES]), *more]


def _unfinished(key: RunKey, folder: Path | None, runs_dir: Path) -> tuple[str, str]:
    if folder is None:
        return "missing", ""
    share = f"{read_progress(folder).share:.0%}"
    if is_running(runs_dir, key):
        return "running", share
    if (folder / FAILURE).exists():
        return "failed", (folder / FAILURE).read_text(encoding="utf-8").partition("\n")[0]
    return "stopped", share
