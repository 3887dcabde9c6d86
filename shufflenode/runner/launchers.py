"""Handing unfinished jobs to a Hydra launcher, such as submitit's."""

from collections.abc import Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from shufflenode.errors import say
from shufflenode.records.job import Job
from shufflenode.records.record import RESULT
from shufflenode.runner.claiming import folder_of
from shufflenode.runner.hydra_app import call_hydra
from shufflenode.runner.in_process import run_here
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import quote

MOST_REQUEUES = 1000


def _run_numbered(jobs: Sequence[Job], working_dir: Path, config: Any) -> None:
    with chdir(working_dir):  # the user's own code is imported from there
        run_here(jobs[config.job])


def run_through_launcher(pending: Sequence[Job], composer: Composer) -> list[str]:
    """The first job's settings choose and configure the launcher. Give a message for each job with no record."""
    request = pending[0].request
    numbered = [f"+job=range({len(pending)})", "hydra/sweeper=basic", "hydra.sweeper.params=null"]
    numbered.append(quote(f"runs_dir={pending[0].runs_dir}"))  # Hydra would take a ~ for a folder's name
    if (request.hydra.launcher or {}).get("max_num_timeout") == 0:  # submitit would not requeue at all
        numbered.append(f"hydra.launcher.max_num_timeout={MOST_REQUEUES}")
    task = partial(_run_numbered, list(pending), Path.cwd())
    call_hydra(task, ["--multirun", *composer.for_hydra([*request.overrides, *numbered])])
    # Hydra raises the first failure alone, so the records decide.
    unfinished = [folder for folder in map(folder_of, pending) if not (folder / RESULT).exists()]
    failures = [f"{folder} has no result; see its failure.txt, or {folder.parent / '.hydra'}" for folder in unfinished]
    for failure in failures:
        say(f"FAILED: {failure}")
    return failures
