"""From a list of jobs to their records, by whichever route the command asks for."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from shufflenode.errors import UserError
from shufflenode.records.job import Job
from shufflenode.records.plan import Plan, Planned, write_plan
from shufflenode.records.record import Record, RunKey, read_runs
from shufflenode.settings.overrides import key_of


@dataclass(frozen=True)
class Executed:
    records: dict[RunKey, tuple[Path, Record]]
    failures: int


def launcher_overrides(overrides: Sequence[str]) -> list[str]:
    chosen = [text for text in overrides if key_of(text).startswith(("hydra/launcher", "hydra.launcher"))]
    return [] if "hydra/launcher=basic" in chosen else chosen


def execute(
    jobs: Sequence[Job],
    kind: Literal["table", "sweep", "run"],
    title: str,
    overrides: Sequence[str],
    config_dir: Path | None,
    variant: tuple[str, ...] = (),
) -> Executed:
    jobs = list({job.key: job for job in reversed(jobs)}.values())[::-1]
    runs_dir = Path(jobs[0].runs_dir)
    records = read_runs(runs_dir)
    pending = [job for job in jobs if job.key not in records]
    write_plan(runs_dir, Plan(kind, title, [Planned(job.name, job.key, job.cost.flops) for job in jobs], variant))
    if not pending:
        return Executed(records, 0)
    if len(pending) < len(jobs):
        print(f"{len(jobs) - len(pending)} of {len(jobs)} runs are already finished.", file=sys.stderr)
    # Imported here: a command with nothing to train should not wait for them.
    from shufflenode.cli.cluster import outside_rank, run_here, run_through_launcher
    from shufflenode.cli.local import run_locally

    failures = 0
    if launcher := launcher_overrides(overrides):
        failures = run_through_launcher(pending, launcher, ["--config-dir", str(config_dir)] if config_dir else [])
    elif place := outside_rank():
        for job in pending:
            run_here(job)
        if place[0]:
            raise SystemExit(0)  # rank 0 reports for all
    elif jobs[0].trainer.num_nodes > 1:
        raise UserError("trainer.num_nodes above 1 needs torchrun or srun to start the processes")
    else:
        failures = run_locally(jobs, pending)
    return Executed(read_runs(runs_dir), failures)
