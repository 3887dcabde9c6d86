"""One run, from its folder's last state to its record."""

from hashlib import sha256
from math import isfinite
from pathlib import Path
from typing import Any

import msgspec
import torch
from pytorch_lightning import Callback
from pytorch_lightning.loggers import Logger

from shufflenode.data.batches import Images
from shufflenode.data.prepared import select_splits
from shufflenode.errors import UserError
from shufflenode.files import write_atomically
from shufflenode.records.folder import PREVIOUS_CHECKPOINT, PROGRESS
from shufflenode.records.job import Job, Seat
from shufflenode.records.record import FORMAT, RESULT, Record, encode_record
from shufflenode.training import ranks
from shufflenode.training.checkpoint_file import newest_checkpoint
from shufflenode.training.checkpoints import restore
from shufflenode.training.compiling import can_compile, compiles
from shufflenode.training.fitting import fit
from shufflenode.training.hardware import choose_precision, configure_process, hardware_name
from shufflenode.training.history import Diverged, Execution
from shufflenode.training.loggers import Guarded, instantiate
from shufflenode.training.metrics import Metrics, Observer
from shufflenode.training.model import ImageClassifier
from shufflenode.training.module import TrainingModule
from shufflenode.training.provenance import commit, provenance
from shufflenode.training.separation import class_correlations

FEWEST_SCORED_TRAINING_IMAGES = 1000


def run(job: Job, folder: Path, seat: Seat) -> None:
    """Train what is left and write the record. The caller holds the run's lock."""
    commit()  # read now: the checkout may have moved on by the time the run ends
    module = set_up(job, seat, newest_checkpoint(folder))
    logger_configs, callback_configs = job.observers
    loggers = [Guarded(instantiate(config, Logger, folder)) for config in logger_configs if seat.rank == 0]
    callbacks = [Metrics(), *(instantiate(config, Callback, folder) for config in callback_configs)]
    observers = [callback for callback in callbacks if isinstance(callback, Observer)]
    status = "failed"
    try:
        for observer in observers:
            observer.loggers = loggers
            observer.on_run_start(module)
        try:
            if not module.finished:
                fit(module, folder, loggers, callbacks)
            outcome = _conclude(module, observers)
        except Diverged as cause:
            outcome = {"status": "diverged", "divergence": str(cause)}
        if seat.rank == 0:
            write_atomically(folder / RESULT, encode_record(_record(module, outcome)))
            for spent in (PREVIOUS_CHECKPOINT, PROGRESS):
                (folder / spent).unlink(missing_ok=True)
        status = "success"
    finally:
        for logger in loggers:
            logger.close(status)


def set_up(job: Job, seat: Seat, state: dict[str, Any] | None = None) -> TrainingModule:
    """Give the module as the checkpoint left it."""
    device, experiment = torch.device(seat.device), job.experiment
    execution = _execution(job, seat, device, state)
    configure_process(device, execution.threads)
    ranks.join(seat)
    if not job.prepared.pixels.exists():
        raise UserError(f"{job.prepared.pixels} has gone from the cache; the same command decodes it again")
    train, held_out = (Images(job.prepared, rows, device) for rows in select_splits(job.prepared, experiment))
    model = ImageClassifier(experiment, job.data, None if state else job.seed, execution.kernels(device))
    if (pretrained_with := getattr(model.network, "statistics", None)) is not None:
        model.preprocess.set_channel_statistics(*pretrained_with)
    elif not state:
        model.preprocess.fit(experiment.recipe.input, train, Path(job.prepared.folder), experiment.evaluate_on)
    module = TrainingModule(model.to(device).train(), train, held_out, job, seat, execution)
    if state:
        restore(module, state)
    if hardware_name(device) not in module.history.hardware:
        module.history.hardware.append(hardware_name(device))
    return module


def _execution(job: Job, seat: Seat, device: torch.device, state: dict[str, Any] | None) -> Execution:
    if state is None:
        precision = choose_precision(device, job.trainer.precision)
        return Execution(precision, seat.threads, seat.ranks, job.trainer.fast_layers, compiles(job, seat))
    execution = msgspec.convert(state["execution"], Execution)
    if execution.ranks != seat.ranks:
        raise UserError(f"this run began on {execution.ranks} device(s): resume it with as many in trainer.devices")
    if execution.compiled and not job.trainer.compile and not can_compile(device):
        return msgspec.structs.replace(execution, compiled=False)
    return execution


def _conclude(module: TrainingModule, observers: list[Observer]) -> dict[str, Any]:
    """Only the training images may say that a run diverged: the held-out score must not choose the seeds."""
    job, held_out = module.job, module.score(module.held_out)
    seen = module.steps * module.recipe.batch_size
    train = module.score(module.images.first(max(FEWEST_SCORED_TRAINING_IMAGES, seen // 20)))  # all, from 20 epochs
    if not isfinite(train.loss):
        raise Diverged("the loss is not finite after the last step")
    module.history.scores[module.steps] = (held_out.error, held_out.loss)
    for observer in observers:
        observer.on_run_end(module, held_out, train)
    outcome: dict[str, Any] = held_out.named(job.experiment.evaluate_on) | train.named("train")
    if train.at_chance and job.experiment.inputs.train_images is None:  # a smoke run is too short to learn
        return outcome | {"status": "diverged", "divergence": "still at chance on the training images"}
    if job.request.config.dataset.separation and module.model.layout:
        precision = module.execution.precision
        outcome["class_correlations"] = class_correlations(module.model, module.images, precision, module.seat)
    return outcome | {"status": "finished"}


def _record(module: TrainingModule, outcome: dict[str, Any]) -> Record:
    job, weights = module.job, sha256()
    for tensor in module.model.network.state_dict().values():
        if isinstance(tensor, torch.Tensor):  # as bytes, since numpy has no bf16
            weights.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes())
    epochs = job.experiment.recipe.epochs
    callbacks = tuple(config["_target_"] for config in job.observers[1])
    return Record(
        format=FORMAT,
        seed=job.seed,
        epochs=int(epochs) if epochs == int(epochs) else epochs,
        train_seconds=round(module.history.seconds, 3),
        network=module.model.description,
        parameters=sum(parameter.numel() for parameter in module.model.parameters()),
        multiply_adds=job.cost.multiply_adds,
        weights_sha256=weights.hexdigest(),
        settings=job.experiment,
        data=job.data,
        labels=job.labels,
        provenance=provenance(module.execution, module.history.hardware, module.captured, callbacks),
        curve=module.history.curve(module.steps_per_epoch),
        **outcome,
    )
