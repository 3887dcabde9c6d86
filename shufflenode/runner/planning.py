"""Requests -> checked jobs."""

import os
from math import prod
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from shufflenode.architecture.shapes import Trace, every_layer
from shufflenode.data.cache import hold, prepare
from shufflenode.data.prepared import Prepared, with_class_names
from shufflenode.errors import UserError, say
from shufflenode.hashing import digest
from shufflenode.records.identity import check_network, experiment_of, is_opaque, source_of
from shufflenode.records.job import Job, Rehearsal, Size
from shufflenode.records.record import Data, Labels, Record, RunKey, read_runs
from shufflenode.runner.costs import estimate_cost, size_of
from shufflenode.runner.workers import in_a_worker
from shufflenode.settings.experiment import Experiment, flat_settings, hash_of
from shufflenode.settings.overrides import is_neutral
from shufflenode.settings.own_code import SCRIPT, locate, paths_in, split_target
from shufflenode.settings.schema import Config, Request, reading_of

# These are in a record's own fields, say nothing of the experiment, or are sections that are listed key by key.
NOT_CHOICES = {"seed", "arch", "trainer", "logger", "callbacks", "dataset", "model", "recipe", "budget"}
ACTIVATIONS_PER_VALUE = 70  # as in a ResNet-18


class Planner:
    """Reads each data set, and rehearses each network, once."""

    def __init__(self) -> None:
        self._done: dict[str, Any] = {}
        self._records: dict[str, dict[RunKey, Record]] = {}

    def records(self, runs_dir: str) -> dict[RunKey, Record]:
        """Give the runs that were finished when planning began."""
        if runs_dir not in self._records:
            self._records[runs_dir] = read_runs(Path(runs_dir))
        return self._records[runs_dir]

    def check(self, request: Request) -> Experiment:
        """Refuse all that can be refused before any data is read."""
        config = request.config
        experiment, dataset = experiment_of(config), config.dataset
        if experiment.recipe.batch_size % (ranks := config.trainer.devices * config.trainer.num_nodes):
            raise UserError(f"the batch of {experiment.recipe.batch_size} does not divide among {ranks} devices")
        if dataset.shape and dataset.classes:
            self.size(config, experiment, self.promised_data(config, experiment))
        elif is_opaque(experiment.network) and not self._earlier(config, experiment):
            self._ask(config, experiment, "check_code", experiment.network)
        return experiment

    def promised_data(self, config: Config, experiment: Experiment) -> Data:
        """Describe a ready-made data set from its config alone."""
        dataset, side = config.dataset, self.image_size(config, experiment)
        assert dataset.shape and dataset.classes
        shape = (dataset.shape[0], side, side) if side else dataset.shape
        return Data(dataset.name, dataset.fingerprint or "", True, shape, tuple(map(str, range(dataset.classes))))

    def job(self, request: Request, name: str | None = None) -> Job:
        config, experiment = request.config, self.check(request)
        prepared = self.prepared(config, experiment)
        data = self._data(config, prepared)
        held_out = prepared.counts.get(config.evaluate_on, prepared.counts["train"] // 10)
        size = self.size(config, experiment, data)
        overrides = tuple(override for override in request.overrides if not is_neutral(override))
        return Job(
            name=name or request.cell or config.dataset.name,
            key=RunKey(hash_of(experiment), data.fingerprint, config.seed),
            experiment=experiment,
            request=request,
            source=source_of(config),
            prepared=prepared,
            data=data,
            labels=Labels(request.cell, config.budget.name, overrides, _choices(request, experiment, data.label)),
            runs_dir=str(Path(config.runs_dir).absolute()),
            cost=estimate_cost(experiment, size, prepared.counts["train"], held_out, config.trainer.evaluations),
            unimportable=pickled_code(config, experiment),
        )

    def image_size(self, config: Config, experiment: Experiment) -> int | None:
        if (size := experiment.inputs.size) != "weights":
            return size
        earlier = self._earlier(config, experiment)
        return earlier.data.shape[1] if earlier else self._ask(config, experiment, "weights_size", config.model.library)

    def prepared(self, config: Config, experiment: Experiment) -> Prepared:
        dataset = config.dataset
        where = (self.image_size(config, experiment), config.data_dir, config.cache_dir)
        if (key := digest(reading_of(dataset), where)) not in self._done:
            try:
                data = (
                    self._ask(config, experiment, "prepare", dataset, *where)
                    if dataset.factory
                    else prepare(dataset, *where)
                )
            except UserError as error:  # one round of time-outs, or of decoding, is enough
                self._done[key] = error
                raise
            hold(data)
            self._done[key] = data
            if not data.official:
                say("\n  ".join([f"Data in {_as_text(data.source)}:", *data.inventory]))
        if isinstance(self._done[key], UserError):
            raise self._done[key]
        return self._done[key]

    def size(self, config: Config, experiment: Experiment, data: Data) -> Size:
        if layout := check_network(experiment, data.shape, len(data.classes)):
            _check_shuffles_act(layout)
            return size_of(layout)
        earlier = self._earlier(config, experiment)
        if earlier and (earlier.data.shape, len(earlier.data.classes)) == (data.shape, len(data.classes)):
            return Size(earlier.parameters, earlier.multiply_adds, ACTIVATIONS_PER_VALUE * prod(data.shape))
        return self.rehearsal(config, experiment, data).size

    def rehearsal(self, config: Config, experiment: Experiment, data: Data) -> Rehearsal:
        anonymous = Data("", "", False, data.shape, tuple(map(str, range(len(data.classes)))))
        return self._ask(config, experiment, "rehearse", experiment, anonymous)

    def _ask(self, config: Config, experiment: Experiment, task: str, *arguments: Any) -> Any:
        if (key := digest(task, arguments)) not in self._done:
            self._done[key] = in_a_worker("on_the_cpu", pickled_code(config, experiment), task, *arguments)
        return self._done[key]

    def _earlier(self, config: Config, experiment: Experiment) -> Record | None:
        """Find a run with these settings, which spares a finished command the wait for torch."""
        settings = hash_of(experiment)
        return next((record for key, record in self.records(config.runs_dir).items() if key.settings == settings), None)

    def _data(self, config: Config, prepared: Prepared) -> Data:
        """Class names join the fingerprint only where a stored run has the same images under other names."""
        fingerprint = prepared.fingerprint_for(config.evaluate_on)
        named = with_class_names(fingerprint, prepared.classes)
        stored = (record.data for record in self.records(config.runs_dir).values() if not prepared.official)
        if any(
            d.fingerprint == named or (d.fingerprint == fingerprint and d.classes != prepared.classes) for d in stored
        ):
            fingerprint = named
        label = config.dataset.name if config.dataset.images else _as_text(Path(prepared.source).resolve().name)
        return Data(label, fingerprint, prepared.official, prepared.shape, prepared.classes, prepared.decoding)


def with_seed(job: Job, seed: int) -> Job:
    return replace(job, key=replace(job.key, seed=seed))


def pickled_code(config: Config, experiment: Experiment) -> bytes:
    factory = [split_target(config.dataset.factory)[0]] if config.dataset.factory else []
    others = paths_in([config.dataset.factory, config.logger, config.callbacks])
    paths = [p for p in (*dict(experiment.network.code), *factory, *others) if p.startswith(SCRIPT)]
    if not paths:
        return b""
    import cloudpickle

    return cloudpickle.dumps({path: locate(path) for path in paths})


def _as_text(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def _check_shuffles_act(layout: Trace) -> None:
    for placed in every_layer(layout):
        shuffled = {"WMS": prod(placed.input[1:]), "CMS": placed.input[0]}.get(placed.layer.kind)
        if shuffled == 1:
            raise placed.layer.origin.error(f"has nothing to shuffle in {'x'.join(map(str, placed.input))} values")


def _choices(request: Request, experiment: Experiment, data: str) -> dict[str, Any]:
    """List the settings under the names that users sweep, the most telling first."""
    values = msgspec.to_builtins(request.config)
    model = values["model"] | values["model"]["options"]
    return {
        "dataset": data,
        **{name: value for name, value in values.items() if name not in NOT_CHOICES and not is_neutral(name)},
        **flat_settings(experiment),
        **{f"model.{k}": v for k, v in model.items() if k not in ("library", "options", "input_shape", "classes")},
        "model": model["library"],
        "experiment": request.cell,
        "budget": request.config.budget.name,
    }
