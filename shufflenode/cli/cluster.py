"""Running jobs through a Hydra launcher, or as one rank of several that torchrun or srun started."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from joblib import cpu_count
from omegaconf import DictConfig

from shufflenode.cli.claiming import spell_result, take_over
from shufflenode.cli.hydra_app import run_hydra
from shufflenode.errors import UserError
from shufflenode.records.folder import claim, find_folder
from shufflenode.records.job import Job, Seat
from shufflenode.records.record import RESULT, read_record
from shufflenode.settings.overrides import quote

RANK_VARIABLES = (
    ("RANK", "LOCAL_RANK", "WORLD_SIZE"),
    ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"),
)


def outside_rank() -> tuple[int, int, int] | None:
    """Give (rank, local rank, ranks) if something else started this process as one of several."""
    for names in RANK_VARIABLES:
        if all(name in os.environ for name in names):
            rank, local_rank, ranks = (int(os.environ[name]) for name in names)
            return (rank, local_rank, ranks) if ranks > 1 else None
    return None


def run_here(job: Job) -> float | None:
    """Run in this process, and give the validation error, which is what a Hydra sweeper may select on."""
    import torch

    from shufflenode.cli.worker import attempt

    rank, local_rank, ranks = outside_rank() or (0, 0, 1)
    settings = job.trainer
    if ranks != settings.devices * settings.num_nodes:
        raise UserError(f"{ranks} process(es) were started, which must equal trainer.devices x trainer.num_nodes")
    gpus = 0 if settings.accelerator == "cpu" else torch.cuda.device_count()
    if settings.accelerator == "gpu" and not gpus:
        raise UserError("this needs a GPU, but torch finds none")
    threads = settings.threads or max(1, cpu_count(only_physical_cores=True) // settings.devices)
    folder = find_folder(Path(job.runs_dir), job.name, job.key)
    with ExitStack() as held:
        record = None
        if rank == 0:
            if not (lock := claim(Path(job.runs_dir), job.key)):
                if ranks > 1:
                    raise UserError(f"{folder} is running elsewhere")
                print(f"{folder.name} is running elsewhere; skipped", file=sys.stderr)
                return None
            held.callback(lock.release)
            record = take_over(folder)
        seat = Seat(threads, local_rank % gpus if gpus else None, rank, ranks)
        if (record is None or ranks > 1) and (failure := attempt(job, folder, seat)):
            raise UserError(f"{folder.name} failed: {failure}")
    if rank:
        return None
    record = read_record(folder / RESULT)
    print(f"{folder.name}: {spell_result(record)}", file=sys.stderr, flush=True)
    return record.val_error


def _run_numbered(jobs: Sequence[Job], config: DictConfig) -> None:
    run_here(jobs[config.job])


def run_through_launcher(pending: Sequence[Job], launcher: Sequence[str], flags: Sequence[str]) -> int:
    """Submit only what is unfinished, and give the number of runs that came back with no record."""
    numbers = ",".join(map(str, range(len(pending))))
    defaults = [quote(f"runs_dir={pending[0].runs_dir}"), f"+job={numbers}"]
    if "hydra/launcher=submitit_slurm" in launcher:  # submitit would not requeue after a time limit at all
        defaults.append("hydra.launcher.max_num_timeout=1000")
    try:
        run_hydra(partial(_run_numbered, list(pending)), [*flags, "--multirun", *defaults, *launcher])
    except Exception as error:  # Hydra raises the first failure alone, so the records decide
        if all(not find_folder(Path(job.runs_dir), job.name, job.key).exists() for job in pending):
            raise UserError(f"the launcher failed: {error}") from error
    folders = [find_folder(Path(job.runs_dir), job.name, job.key) for job in pending]
    unfinished = [folder for folder in folders if not (folder / RESULT).exists()]
    for folder in unfinished:
        print(
            f"FAILED: {folder} has no result; see its failure.txt, or {folder.parent / '.hydra'}",
            file=sys.stderr,
        )
    return len(unfinished)
