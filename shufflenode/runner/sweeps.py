"""Training one run, or the points of a sweep."""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from shufflenode.errors import UserError, explain_or_raise, say
from shufflenode.files import write_atomically
from shufflenode.hashing import digest
from shufflenode.records.job import Job
from shufflenode.records.plan import Plan, Planned, write_plan
from shufflenode.records.record import Record, RunKey, read_runs
from shufflenode.records.unread import check_overrides_are_read
from shufflenode.runner.execution import execute, fail_if_any, planned, runs_dir_of
from shufflenode.runner.hydra_app import call_hydra
from shufflenode.runner.in_process import run_here
from shufflenode.runner.planning import Planner
from shufflenode.settings.compose import Composer
from shufflenode.settings.conversion import summarise, to_request
from shufflenode.settings.grid import check_run_count, points_of, values_of
from shufflenode.settings.overrides import is_neutral, key_of, last_of_each, quote
from shufflenode.settings.schema import Request
from shufflenode.settings.specs import read_sweep

FAILURE_RATE = "max_failure_rate"
SELECTS_ON_VALIDATION = "a sweeper selects, and must not see the test set: add evaluate_on=val"


@dataclass(frozen=True)
class Trained:
    plan: Plan
    runs_dir: Path
    records: dict[RunKey, Record]
    failures: list[str]


def train(composer: Composer, overrides: Sequence[str], multirun: bool = False) -> Trained:
    first = _first_request(composer, overrides) if multirun else composer.compose(overrides)
    multirun |= bool(first and first.hydra.multirun)
    if first and needs_hydra(composer, first, multirun):
        return _through_hydra(composer, overrides, first, multirun)
    grid = first.hydra.grid if first and multirun else ()
    return train_points(composer, points_of(composer, [*grid, *overrides]) if multirun else [overrides], overrides)


def ready_grids(composer: Composer, name: str, overrides: Sequence[str]) -> list[list[str]]:
    spec = read_sweep(name, composer.config_dir)
    return [last_of_each([*map(quote, (*spec.overrides, *part)), *overrides]) for part in spec.parts]


def train_ready_sweep(composer: Composer, name: str, overrides: Sequence[str]) -> Trained:
    spec, grids = read_sweep(name, composer.config_dir), ready_grids(composer, name, overrides)
    if (first := _first_request(composer, grids[0])) and needs_hydra(composer, first, True) and len(grids) == 1:
        return _through_hydra(composer, grids[0], first, multirun=True)
    points = [point for grid in grids for point in points_of(composer, grid)]
    return train_points(composer, points, overrides, f"{name}: {spec.caption} {_title(overrides)}".strip())


def _first_request(composer: Composer, overrides: Sequence[str]) -> Request | None:
    """Any point tells which launcher and sweeper the sweep has. A bad one is reported with the others."""
    point = [values[0] for values in values_of(composer, overrides) if values]
    try:
        return composer.compose(point, placeholder=True)
    except UserError:
        if any(key_of(text).startswith("hydra") for text in overrides):
            raise
        return None


def needs_hydra(composer: Composer, request: Request, multirun: bool) -> bool:
    job_specific = any(text.startswith(("hydra:job.", "hydra:runtime.output_dir")) for text in request.interpolated)
    chosen = request.hydra
    return bool(chosen.sweeper and multirun) or (not chosen.launcher and (job_specific or composer.sets_hydra(chosen)))


def _title(overrides: Sequence[str]) -> str:
    return " ".join(text for text in overrides if not is_neutral(text))


def train_points(
    composer: Composer, points: Sequence[Sequence[str]], overrides: Sequence[str], title: str | None = None
) -> Trained:
    """A point that cannot be planned is reported at once, and the others go on."""
    check_run_count(len(points))
    planner, problems = Planner(), {}

    def surviving(stage: Any, items: Sequence[tuple[Sequence[str], Any]]) -> list[tuple[Sequence[str], Any]]:
        survivors = []
        for point, item in items:
            try:
                survivors.append((point, stage(item)))
            except Exception as error:
                problems[tuple(point)] = explain_or_raise(error)
        return survivors

    requests = surviving(composer.compose, [(point, point) for point in points])
    check_overrides_are_read([request for _, request in requests], [text for point in points for text in point])
    jobs: list[Job] = sorted((job for _, job in surviving(planner.job, requests)), key=lambda job: job.seed)
    if not jobs and len(set(problems.values())) == 1:
        raise UserError(problems.popitem()[1])
    for point, message in problems.items():
        say(f"FAILED: {_title(point)}: {message}")
    if not jobs:
        fail_if_any(list(problems.values()))
    plan = _plan(planned(jobs), title or _title(overrides), single=len(points) == 1)
    write_plan(runs_dir := runs_dir_of(jobs), plan)
    executed = execute(jobs, composer)
    return Trained(plan, runs_dir, executed.records, [*problems.values(), *executed.failures])


def _plan(runs: list[Planned], title: str, single: bool) -> Plan:
    return Plan("run", f"{title} seed={runs[0].key.seed}", runs) if single else Plan("sweep", title, runs)


def _through_hydra(composer: Composer, overrides: Sequence[str], first: Request, multirun: bool) -> Trained:
    if first.hydra.sweeper and multirun and first.config.evaluate_on != "val":
        raise UserError(SELECTS_ON_VALIDATION)
    if not first.hydra.sweeper:
        points = points_of(composer, [*first.hydra.grid, *overrides]) if multirun else [list(overrides)]
        check_overrides_are_read([composer.compose(point, placeholder=True) for point in points], overrides)
    implied = composer.completed(first.overrides)[len(first.overrides) :]
    if (first.hydra.sweeper or {}).get(FAILURE_RATE) == 0:  # Optuna would stop at the first diverged trial
        implied.append(f"hydra.sweeper.{FAILURE_RATE}=1")
    (runs_dir := Path(first.config.runs_dir).absolute()).mkdir(parents=True, exist_ok=True)
    implied.append(quote(f"runs_dir={runs_dir}"))  # Hydra would take a ~ for a folder's name
    with TemporaryDirectory(dir=runs_dir, prefix=".trials-") as trials:  # where other machines can write too
        task = partial(_run_trial, Path(trials), Path.cwd())
        status = call_hydra(task, [*["--multirun"] * multirun, *composer.for_hydra([*overrides, *implied])])
        runs = [msgspec.json.decode(path.read_bytes(), type=Planned) for path in sorted(Path(trials).glob("*.json"))]
        failures = [path.read_text(encoding="utf-8") for path in Path(trials).glob("*.failed")]
    failures += ["see Hydra's message above"] * bool(status and not failures)
    if not runs:
        raise UserError(failures[0] if failures else "the sweeper ran no trial")
    write_plan(runs_dir, plan := _plan(runs, _title(overrides), single=not multirun))
    return Trained(plan, runs_dir, read_runs(runs_dir), failures)


def _run_trial(trials: Path, working_dir: Path, config: Any) -> float:
    """Give the validation error. To a sweeper, a diverged run is a failed trial."""
    from hydra.core.hydra_config import HydraConfig

    hydra = HydraConfig.get()
    overrides = [text.removeprefix("++") for text in hydra.overrides.task]
    try:
        request = to_request(summarise(config, hydra, {}), overrides)
        with chdir(working_dir):  # paths mean what they meant where the command was typed
            record = _record_of_trial(request, trials)
    except UserError as error:
        write_atomically(trials / f"{digest(overrides)}.failed", str(error).encode(), durable=False)
        raise
    if record and record.status == "diverged" and FAILURE_RATE in (request.hydra.sweeper or ()):
        raise UserError(record.outcome)
    return record.val_error if record and record.status == "finished" and record.val_error is not None else nan


def _record_of_trial(request: Request, trials: Path) -> Record | None:
    if request.hydra.sweeper and request.hydra.multirun:
        check_overrides_are_read([request], request.overrides)
        if request.config.evaluate_on != "val":
            raise UserError(SELECTS_ON_VALIDATION)
    job = Planner().job(request)
    write_atomically(trials / f"{job.key.suffix}.json", msgspec.json.encode(planned([job])[0]), durable=False)
    if request.hydra.launcher:
        return run_here(job)
    executed = execute([job], Composer())
    fail_if_any(executed.failures)
    return executed.records[job.key]
