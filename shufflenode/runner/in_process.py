"""Running a job in a process that something else started: a Hydra launcher, torchrun or srun."""

import os
from contextlib import ExitStack
from pathlib import Path
from platform import node

from shufflenode.errors import UserError, say
from shufflenode.files import try_lock
from shufflenode.machine import usable_cores
from shufflenode.process import importing_torch
from shufflenode.records.job import Job, Seat
from shufflenode.records.record import RESULT, Record, read_record
from shufflenode.runner.claiming import folder_of, try_to_claim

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


def least_busy(gpus: list[str], runs_dir: Path, held: ExitStack) -> str:
    """Take a turn on the first card with the fewest of these runs, so that a parallel launcher's jobs spread out."""
    turn = 0
    while not (lock := try_lock(runs_dir / ".locks" / f"gpu-{node()}-{turn}")):
        turn += 1
    held.callback(lock.release)
    return gpus[turn % len(gpus)]


def run_here(job: Job) -> Record | None:
    """Give the record, unless this is a rank above 0 or the job is running elsewhere."""
    with importing_torch():
        from shufflenode.runner.tasks import attempt
        from shufflenode.training.hardware import usable_gpus

    rank, local_rank, ranks = outside_rank() or (0, 0, 1)
    trainer = job.trainer
    if ranks != trainer.devices * trainer.num_nodes:
        raise UserError(f"{ranks} process(es) were started, which must equal trainer.devices x trainer.num_nodes")
    devices, folder, record = usable_gpus(trainer.accelerator) or ["cpu"], folder_of(job), None
    with ExitStack() as held:
        if rank == 0:
            if not (claim := try_to_claim(job)):
                if ranks > 1:
                    raise UserError(f"{folder} is running elsewhere")
                say(f"{folder.name} is running elsewhere; skipped")
                return None
            held.callback(claim.lock.release)
            folder, record = claim.folder, claim.take_over()
        shared = ranks == 1 and len(devices) > 1
        device = least_busy(devices, Path(job.runs_dir), held) if shared else devices[local_rank % len(devices)]
        seat = Seat(trainer.threads or max(1, usable_cores() // trainer.devices), device, rank, ranks)
        if (record is None or ranks > 1) and (failure := attempt(job, folder, seat)):
            raise UserError(f"{folder.name} failed: {failure}")
    if rank:
        return None
    record = read_record(folder / RESULT)
    say(f"{folder.name}: {record.outcome}")
    return record
