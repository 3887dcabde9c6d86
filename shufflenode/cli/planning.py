"""Requests -> checked jobs."""

from collections.abc import Sequence
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import msgspec

from shufflenode.architecture.description import Shape
from shufflenode.architecture.shapes import Trace, count_multiply_adds, count_parameters, every_step
from shufflenode.data.cache import is_official, prepare
from shufflenode.errors import UserError
from shufflenode.records.identity import check_network, experiment_of, reads
from shufflenode.records.job import Cost, Job
from shufflenode.records.record import Data, Labels
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.overrides import is_neutral, key_of
from shufflenode.settings.schema import Config, Request

MAX_RUNS = 20_000
UNREAD = {
    "rate": "the architecture has no Q or Q(${rate}), and a literal such as CMS(0.3) stays as written",
    "method": "the architecture has no Q",
    "per_sample": "the architecture has no shuffle that leaves it open",
}
PROCESS_BYTES = 10**9
# A library model is not built until its run starts, so it is costed as a ResNet-18.
LIBRARY_MULTIPLY_ADDS_PER_PIXEL, LIBRARY_VALUES_PER_PIXEL, LIBRARY_PARAMETERS = 36_000, 200, 12 * 10**6
SINGLE_CHOICES = (
    "method",
    "rate",
    "per_sample",
    "dropout",
    "cross_level",
    "widen",
    "sites",
    "pretrained",
    "augment",
)

_prepare_once = cache(prepare)
_check_once = cache(check_network)


def check_overrides_are_read(requests: Sequence[Request], overrides: Sequence[str]) -> None:
    for key in UNREAD.keys() & {key_of(override) for override in overrides if not override.endswith("=null")}:
        if requests and not any(reads(request, key) for request in requests):
            raise UserError(f"nothing reads {key}=: {UNREAD[key]}")


def check_before_data(config: Config, experiment: Experiment) -> None:
    if config.dataset.shape and config.dataset.classes:
        _check_once(experiment, config.dataset.shape, config.dataset.classes)
    if experiment.recipe.batch_size % (ranks := config.trainer.devices * config.trainer.num_nodes):
        raise UserError(f"the batch of {experiment.recipe.batch_size} does not divide among {ranks} devices")


def plan_job(request: Request) -> Job:
    config = request.config
    experiment = experiment_of(config)
    check_before_data(config, experiment)
    dataset, size = config.dataset, experiment.inputs.size
    prepared = _prepare_once(dataset, size, config.data_dir, config.cache_dir)
    steps = _check_once(experiment, prepared.shape, len(prepared.classes))
    label = dataset.name if dataset.images else Path(prepared.source).resolve().name
    data = Data(label, prepared.fingerprint, is_official(dataset, size, prepared), prepared.shape, prepared.classes)
    overrides = tuple(override for override in request.overrides if not is_neutral(override))
    return Job(
        experiment=experiment,
        seed=config.seed,
        prepared=prepared,
        data=data,
        labels=Labels(request.cell, config.budget.name, overrides, _choices(request, experiment, label)),
        trainer=config.trainer,
        runs_dir=str(Path(config.runs_dir).expanduser().absolute()),
        separation=dataset.separation,
        cost=estimate_cost(experiment, steps, prepared.shape, prepared.counts["train"]),
    )


def _choices(request: Request, experiment: Experiment, data: str) -> dict[str, Any]:
    """List the settings under the names that users sweep, the most telling first."""
    config = request.config
    recipe = msgspec.to_builtins(experiment.recipe)
    return {
        "dataset": data,
        **{name: getattr(config, name) for name in SINGLE_CHOICES},
        **{name: recipe.pop(name) for name in ("lr", "batch_size", "epochs")},
        **{f"recipe.{name}": value for name, value in recipe.items() if name != "fillers"},
        **{f"dataset.{name}": getattr(experiment.inputs, name) for name in ("size", "pad", "mirror")},
        "model": config.model.library,
        "experiment": request.cell,
        "budget": config.budget.name,
    }


def estimate_cost(experiment: Experiment, steps: Trace | None, shape: Shape, train_images: int) -> Cost:
    if steps:
        multiply_adds, parameters = count_multiply_adds(steps), count_parameters(steps)
        values = sum(prod(step.output) for step in every_step(steps))
    else:
        pixels, parameters = prod(shape[1:]), LIBRARY_PARAMETERS
        multiply_adds, values = LIBRARY_MULTIPLY_ADDS_PER_PIXEL * pixels, LIBRARY_VALUES_PER_PIXEL * pixels
    recipe = experiment.recipe
    images = recipe.epochs * min(train_images, experiment.inputs.train_images or train_images)
    # Weights come with gradients, momentum and a checkpoint's copy; activations with transforms and gradients.
    memory = PROCESS_BYTES + 4 * (6 * parameters + 5 * values * recipe.batch_size)
    return Cost(6 * multiply_adds * images, images / recipe.batch_size, memory)
