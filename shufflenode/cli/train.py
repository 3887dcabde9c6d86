"""`shufflenode train` and `shufflenode sweep`."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from math import prod
from pathlib import Path

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from shufflenode.cli.arguments import new_parser, parse_with_overrides
from shufflenode.cli.claiming import spell_result
from shufflenode.cli.execution import execute, launcher_overrides
from shufflenode.cli.hydra_app import run_hydra
from shufflenode.cli.messages import explain
from shufflenode.cli.planning import MAX_RUNS, check_overrides_are_read, plan_job
from shufflenode.cli.table import fail_if_any
from shufflenode.errors import UserError
from shufflenode.records.job import Job
from shufflenode.report.formats import as_text
from shufflenode.report.results import Results
from shufflenode.report.sweep import summarise_sweep
from shufflenode.settings.compose import Composer, register_library_models, to_request
from shufflenode.settings.overrides import is_neutral, key_of, quote
from shufflenode.settings.schema import Request
from shufflenode.settings.specs import read_sweep


def train(arguments: Sequence[str]) -> None:
    arguments = [quote(argument) for argument in arguments]
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--config-dir", "-cd", type=Path)
    options, overrides = parser.parse_known_args(arguments)
    flags = [text for text in overrides if text.startswith("-")]
    register_library_models(overrides, options.config_dir)
    settings_of_hydra = [
        t for t in overrides if key_of(t).startswith("hydra") and t not in launcher_overrides(overrides)
    ]
    if options.multirun and not flags and not settings_of_hydra:
        return _sweep(overrides, options.config_dir, None)
    _through_hydra(arguments, overrides, options.config_dir)


def _through_hydra(arguments: list[str], overrides: list[str], config_dir: Path | None) -> None:
    """Hydra handles its flags and plug-ins; runs for its basic launcher are gathered, to go side by side."""
    gathered: list[Callable[[], Request]] = []
    run_hydra(partial(_gather_or_run, gathered), arguments)
    if gathered:
        _run_all([request() for request in gathered], overrides, config_dir, None)


def _gather_or_run(gathered: list[Callable[[], Request]], config: DictConfig) -> float | None:
    hydra = HydraConfig.get()
    request = partial(to_request, config, hydra.runtime.choices.get("experiment"), hydra.overrides.task)
    plug_ins = (hydra.launcher._target_, hydra.sweeper._target_)
    if str(hydra.mode).endswith("MULTIRUN") and not all(name.startswith("hydra._internal") for name in plug_ins):
        from shufflenode.cli.cluster import run_here

        return run_here(plan_job(request()))
    gathered.append(request)
    return None


def sweep(arguments: Sequence[str]) -> None:
    parser = new_parser("sweep", "Run a sweep from experiments/sweeps/, such as: shufflenode sweep ratio budget=short")
    parser.add_argument("sweep")
    options = parse_with_overrides(parser, arguments)
    spec = read_sweep(options.sweep, options.config_dir)
    replaced = set(map(key_of, options.overrides))
    overrides = [quote(text) for text in spec.overrides if key_of(text) not in replaced] + options.overrides
    changes = [text for text in options.overrides if not is_neutral(text)]
    _sweep(overrides, options.config_dir, " ".join([f"{options.sweep}: {spec.caption}", *changes]))


def _sweep(overrides: list[str], config_dir: Path | None, title: str | None) -> None:
    """Expand with Hydra's sweeper, but compose here, so that one bad point does not stop the others."""
    parsed = OverridesParser.create().parse_overrides(overrides)
    swept = [override for override in parsed if override.is_sweep_override()]
    if continuous := next((override for override in swept if not override.is_discrete_sweep()), None):
        raise UserError(f"{continuous.input_line} needs a Hydra sweeper plug-in; list the values instead")
    if prod(len(list(islice(override.sweep_iterator(), MAX_RUNS + 1))) for override in swept) > MAX_RUNS:
        raise UserError(f"the sweep has more than the limit of {MAX_RUNS:,} runs for one command")
    composer = Composer(config_dir)
    points = [point for batch in BasicSweeper.split_arguments(parsed, None) for point in batch]
    requests, problems = [], {}
    for point in points:
        try:
            requests.append(composer.compose(point))
        except Exception as error:
            problems[tuple(point)] = _explained(error)
    if composer.configures_hydra:
        flags = ["--config-dir", str(config_dir)] if config_dir else []
        return _through_hydra([*flags, "--multirun", *overrides], overrides, config_dir)
    _run_all(requests, overrides, config_dir, title, problems)


def _explained(error: Exception) -> str:
    if (message := explain(error)) is None:
        raise error
    return message


def _plan_all(requests: list[Request], problems: dict[tuple[str, ...], str]) -> list[Job]:
    jobs = []
    unavailable: dict[object, str] = {}
    for request in requests:
        dataset = request.config.dataset
        try:
            if dataset in unavailable:
                raise UserError(unavailable[dataset])
            jobs.append(plan_job(request))
        except Exception as error:
            problems[request.overrides] = message = _explained(error)
            if message.startswith("could not download"):  # one round of time-outs is enough
                unavailable[dataset] = message
    if not jobs and len(set(problems.values())) == 1:
        raise UserError(problems.popitem()[1])
    for point, message in problems.items():
        print(
            f"FAILED: {' '.join(text for text in point if not is_neutral(text))}: {message}",
            file=sys.stderr,
            flush=True,
        )
    return jobs


def _run_all(
    requests: list[Request],
    overrides: list[str],
    config_dir: Path | None,
    title: str | None,
    problems: dict[tuple[str, ...], str] | None = None,
) -> None:
    problems = problems or {}
    check_overrides_are_read(requests, overrides)
    jobs = sorted(_plan_all(requests, problems), key=lambda job: job.seed)
    if not jobs:
        return fail_if_any(len(problems))
    if len({job.runs_dir for job in jobs}) > 1:
        raise UserError("all runs of a sweep must share one runs_dir")
    single = len(jobs) + len(problems) == 1
    title = title or " ".join(text for text in overrides if not is_neutral(text) and not text.startswith("-"))
    title += f" seed={jobs[0].seed}" * single
    executed = execute(jobs, "run" if single else "sweep", title, overrides, config_dir)
    if not single:
        results = Results.of_runs(Path(jobs[0].runs_dir), executed.records)
        for summary in summarise_sweep(title, [job.key for job in jobs], results):
            print(as_text(summary.title, summary.notes, summary.grid))
    elif found := executed.records.get(jobs[0].key):
        print(f"{found[0].parent}: {spell_result(found[1])}")
    fail_if_any(executed.failures + len(problems))
