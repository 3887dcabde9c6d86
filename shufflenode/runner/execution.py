"""From a list of jobs to their records, by whichever route their settings ask for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shufflenode.errors import UserError, say
from shufflenode.hashing import digest
from shufflenode.records.job import Job
from shufflenode.records.plan import Planned
from shufflenode.records.record import Record, RunKey, read_runs
from shufflenode.runner.in_process import outside_rank, run_here
from shufflenode.settings.compose import Composer


@dataclass(frozen=True)
class Executed:
    records: dict[RunKey, Record]
    failures: list[str]


def planned(jobs: Sequence[Job]) -> list[Planned]:
    return list({(j.key, j.source): Planned(j.name, j.key, j.cost.flops, j.source) for j in jobs}.values())


def runs_dir_of(jobs: Sequence[Job]) -> Path:
    if len({job.runs_dir for job in jobs}) > 1:
        raise UserError("all runs of one command must share one runs_dir")
    return Path(jobs[0].runs_dir)


def execute(jobs: Sequence[Job], composer: Composer) -> Executed:
    """Run each distinct job that has no record yet."""
    distinct: dict[RunKey, Job] = {}
    for job in jobs:
        distinct.setdefault(job.key, job)
    records = read_runs(runs_dir := runs_dir_of(jobs))
    by_launcher = defaultdict(list)
    for job in distinct.values():
        if job.key not in records:
            by_launcher[digest(job.request.hydra.launcher)].append(job)
    if not by_launcher:
        return Executed(records, [])
    if finished := len(distinct.keys() & records.keys()):
        say(f"{finished} of {len(distinct)} runs are already finished.")
    failures = [f for pending in by_launcher.values() for f in _run(list(distinct.values()), pending, composer)]
    return Executed(read_runs(runs_dir), failures)


def _run(jobs: list[Job], pending: list[Job], composer: Composer) -> list[str]:
    # Imported here: a command with nothing to train should not wait for them.
    from shufflenode.runner.launchers import run_through_launcher
    from shufflenode.runner.scheduler import run_locally

    if pending[0].request.hydra.launcher:
        return run_through_launcher(pending, composer)
    if place := outside_rank():
        for job in pending:
            run_here(job)
        if place[0]:
            raise SystemExit(0)  # rank 0 reports for all
        return []
    if any(job.trainer.num_nodes > 1 for job in pending):
        raise UserError("trainer.num_nodes above 1 needs torchrun or srun to start the processes")
    return run_locally(jobs, pending)


def fail_if_any(failures: Sequence[str]) -> None:
    if failures:
        raise UserError(f"{len(failures)} run(s) failed; the same command tries them again. The first: {failures[0]}")
