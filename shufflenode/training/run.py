"""One run, from its folder's last state to its record."""

import logging
import warnings
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from math import ceil, isfinite
from pathlib import Path
from typing import Any

import msgspec
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment, TorchElasticEnvironment
from pytorch_lightning.strategies import DDPStrategy

from shufflenode.data.batches import Images
from shufflenode.data.prepared import select_splits
from shufflenode.errors import UserError
from shufflenode.files import write_atomically
from shufflenode.records.folder import PREVIOUS_CHECKPOINT, PROGRESS
from shufflenode.records.job import Job, Seat
from shufflenode.records.record import FORMAT, RESULT, Record, encode_record
from shufflenode.training import ranks
from shufflenode.training.board import Board
from shufflenode.training.checkpoint import restore
from shufflenode.training.checkpoint_file import newest_checkpoint
from shufflenode.training.evaluation import Scores, evaluating, score, scores_of
from shufflenode.training.hardware import choose_precision, configure_process, hardware_name
from shufflenode.training.history import Diverged, Execution
from shufflenode.training.model import Model
from shufflenode.training.module import Classifier
from shufflenode.training.provenance import commit, provenance
from shufflenode.training.separation import class_correlations
from shufflenode.training.supervisor import Supervisor


def run(job: Job, folder: Path, seat: Seat) -> None:
    """Train what is left and write the record. The caller holds the run's lock."""
    commit()  # read now: the checkout may have moved on by the time the run ends
    module, held_out, multiply_adds = set_up(job, seat, newest_checkpoint(folder))
    with ExitStack() as cleanup:
        board = Board(folder, job, module) if seat.rank == 0 else None
        if board:
            cleanup.enter_context(board.writer)
        evaluate = partial(_evaluate, module, held_out)
        outcome: dict[str, Any]
        try:
            if module.history.step < module.steps:
                _fit(module, job, Supervisor(module, folder, job.trainer, board, evaluate))
            outcome = _conclude(module, job, evaluate(), board)
        except Diverged as cause:
            outcome = {"status": "diverged", "divergence": str(cause)}
    if seat.rank == 0:
        write_atomically(folder / RESULT, encode_record(_record(module, job, multiply_adds, outcome)))
        for spent in (PREVIOUS_CHECKPOINT, PROGRESS):
            (folder / spent).unlink(missing_ok=True)


def set_up(job: Job, seat: Seat, state: dict[str, Any] | None = None) -> tuple[Classifier, Images, int]:
    """Give the module as the checkpoint left it, the held-out images, and the multiply-adds of one."""
    device = torch.device("cpu" if seat.gpu is None else f"cuda:{seat.gpu}")
    execution = _execution(job, seat, device, state)
    configure_process(device, execution.threads)
    ranks.join(seat, device)
    experiment = job.experiment
    train, held_out = (Images(job.prepared, rows, device) for rows in select_splits(job.prepared, experiment))
    model = Model(experiment, job.data, None if state else job.seed, execution.fast_layers)
    multiply_adds = model.count_multiply_adds()
    if (pretrained_with := getattr(model.network, "statistics", None)) is not None:
        model.preprocess.set_channel_statistics(*pretrained_with)
    elif not state:
        model.preprocess.fit(experiment.recipe.input, train, Path(job.prepared.folder), experiment.evaluate_on)
    model.to(device).train()
    if execution.fast_layers:
        model.use_fast_layers(device, execution.precision)
    module = Classifier(model, train, experiment.recipe, job.seed, seat, execution, multiply_adds)
    if state:
        restore(module, state)
    if hardware_name(device) not in module.history.hardware:
        module.history.hardware.append(hardware_name(device))
    return module, held_out, multiply_adds


def _execution(job: Job, seat: Seat, device: torch.device, state: dict[str, Any] | None) -> Execution:
    if state is None:
        precision = choose_precision(device, job.trainer.precision)
        return Execution(precision, seat.threads, seat.ranks, job.trainer.fast_layers, job.trainer.compile)
    execution = msgspec.convert(state["execution"], Execution)
    if execution.ranks != seat.ranks:
        raise UserError(f"this run began on {execution.ranks} device(s): resume it with as many in trainer.devices")
    return execution


def _fit(module: Classifier, job: Job, supervisor: Supervisor) -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    seat, device = module.seat, module.images.device
    alone = seat.ranks == 1
    # A rank's own device stands at its place in the list; Lightning reads no other entry.
    parallel_devices = [device] * job.trainer.devices
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if alone and device.type == "cuda" else job.trainer.devices,
            num_nodes=job.trainer.num_nodes,
            strategy="auto" if alone else DDPStrategy(parallel_devices=parallel_devices, broadcast_buffers=False),
            # Named outright: inside a SLURM job Lightning would otherwise take over ranks and signals.
            plugins=[LightningEnvironment() if alone else TorchElasticEnvironment()],
            max_epochs=ceil(module.steps / module.steps_per_epoch) - module.history.step // module.steps_per_epoch,
            callbacks=[supervisor],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
        )
        try:
            trainer.fit(module)
        finally:
            supervisor.hand_back_signals()
    module.model.to(device)  # Lightning leaves it on the CPU


def _evaluate(module: Classifier, images: Images) -> Scores:
    model = module.model
    ranks.share_buffers(model, module.seat)
    with evaluating(model):
        predict = partial(scores_of, model, precision=module.execution.precision)
        return score(predict, images, len(model.classes), module.seat)


def _conclude(module: Classifier, job: Job, scores: Scores, board: Board | None) -> dict[str, Any]:
    if not isfinite(scores.loss):
        raise Diverged("the held-out loss is not finite")
    module.history.scores[module.steps] = (scores.error, scores.loss)
    if board:
        board.catch_up()
        board.show_shuffle()
        board.show_confusion(scores.confusion)
    outcome: dict[str, Any] = {
        f"{job.experiment.evaluate_on}_{name}": getattr(scores, name)
        for name in ("error", "top5_error", "loss", "images")
    }
    seen = module.steps * module.recipe.batch_size
    fit = _evaluate(module, module.images.first(max(5000, seen // 20)))  # all of them, from 20 epochs on
    outcome |= {"train_error": fit.error, "train_loss": fit.loss, "train_images": fit.images}
    if fit.at_chance and job.experiment.inputs.train_images is None:  # a smoke run is too short to learn
        return outcome | {"status": "diverged", "divergence": "still at chance after the last epoch"}
    if job.separation and module.model.steps:
        precision = module.execution.precision
        outcome["class_correlations"] = class_correlations(module.model, module.images, precision, module.seat)
    return outcome | {"status": "finished"}


def _record(module: Classifier, job: Job, multiply_adds: int, outcome: dict[str, Any]) -> Record:
    weights = sha256()
    for tensor in module.model.network.state_dict().values():
        weights.update(tensor.cpu().numpy().tobytes())
    epochs = job.experiment.recipe.epochs
    return Record(
        format=FORMAT,
        seed=job.seed,
        epochs=int(epochs) if epochs == int(epochs) else epochs,
        train_seconds=round(module.history.seconds, 3),
        network=module.model.description,
        parameters=sum(parameter.numel() for parameter in module.model.parameters()),
        multiply_adds=multiply_adds,
        weights_sha256=weights.hexdigest(),
        settings=job.experiment,
        data=job.data,
        labels=job.labels,
        provenance=provenance(module.execution, module.history.hardware),
        curve=module.history.curve(module.steps_per_epoch),
        **outcome,
    )
