"""Scoring finished runs, on their own data or on other data, averaged over models and crops."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from tabulate import tabulate
from torch import Tensor

from shufflenode.data.batches import Images
from shufflenode.data.cache import prepare
from shufflenode.data.prepared import Prepared, Rows, pixel_hashes, read_split, with_class_names
from shufflenode.errors import UserError, some_of
from shufflenode.inference.loading import FinishedRun
from shufflenode.machine import usable_cores
from shufflenode.records.job import Seat
from shufflenode.records.record import Record
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import FOLDER_KEYS, key_of
from shufflenode.settings.schema import Config, Dataset, Split
from shufflenode.training.evaluation import Scores, score
from shufflenode.training.hardware import configure_process, usable_gpus

READ_KEYS = {"dataset", "dataset.path", "dataset.pictures", "evaluate_on", *FOLDER_KEYS}
READ_KEYS |= {"trainer.accelerator", "trainer.precision", "trainer.threads"}
READ_SECTIONS = ("dataset.splits", "dataset.columns", "dataset.factory")


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    split: str
    notes: list[str]
    classes: tuple[str, ...]

    def __str__(self) -> str:
        scores, counts = self.scores, self.scores.confusion.sum(1).tolist()
        rows = [
            (n, f"{c:,}", f"{e:.2f}") for n, c, e in zip(self.classes, counts, scores.class_errors, strict=True) if c
        ]
        return "\n".join(
            [
                f"{self.split} error {scores.error:.2f}%, top-5 error {scores.top5_error:.2f}%, "
                f"loss {scores.loss:.4f}, on {scores.images:,} images",
                f"Balanced error (the mean over classes): {scores.class_errors.nanmean():.2f}%",
                *self.notes,
                "",
                tabulate(
                    rows, ("Class", "Images", "Error (%)"), disable_numparse=True, colalign=("left", "right", "right")
                ),
            ]
        )


class Asked(NamedTuple):
    config: Config  # its data set is read as the run's own was
    as_other_data: Dataset
    split: Split | None  # by default, the one that the runs were scored on


def data_settings(composer: Composer, record: Record, overrides: Sequence[str]) -> Asked:
    keys = [key_of(text) for text in overrides]
    if unread := [key for key in keys if key not in READ_KEYS and not key.startswith(READ_SECTIONS)]:
        raise UserError(f"evaluate does not read {unread[0]}=: a run keeps the settings that it was trained with")
    name = record.settings.inputs.dataset
    known = any((folder / "dataset" / f"{name}.yaml").exists() for folder in composer.folders)
    dataset = f"dataset={name if known else 'custom'}"
    # Not its factory, which is code: a record alone must not get that imported.
    as_trained = [text for text in record.labels.overrides if key_of(text).startswith(READ_SECTIONS[:2])]
    config, other = (composer.compose([dataset, *kept, *overrides]).config for kept in (as_trained, []))
    any_shape = {"shape": None, "classes": None} if other.dataset.path or other.dataset.factory else {}
    return Asked(config, replace(other.dataset, **any_shape), config.evaluate_on if "evaluate_on" in keys else None)


def evaluate_runs(runs: Sequence[FinishedRun], asked: Asked, ten_crop: bool) -> Evaluation:
    first, config, split = runs[0].record, asked.config, asked.split
    kinds = {(r.data.classes, r.data.shape, r.data.decoding, r.settings.evaluate_on) for r in (x.record for x in runs)}
    if len(kinds) > 1 or len({run.record.data.fingerprint for run in runs}) > 1:
        raise UserError("these runs differ in their data or split, so they cannot be averaged")
    label: str = split or first.settings.evaluate_on
    notes: list[str] = []
    if data := _their_own_data(runs[0], config):
        if label == "val" and first.settings.evaluate_on == "test" and "val" not in data.counts:
            raise UserError("the validation split is cut from images that this run was trained on")
        rows = read_split(data, label).take(slice(first.settings.inputs.eval_images))
    else:
        like = (first.data.shape, first.data.decoding)
        data = prepare(asked.as_other_data, None, config.data_dir, config.cache_dir, like)
        label, rows, notes = _unseen_rows(data, runs, split)
    device = torch.device(next(iter(usable_gpus(config.trainer.accelerator)), "cpu"))
    configure_process(device, config.trainer.threads or usable_cores())
    precisions = [
        run.record.provenance.precision if config.trainer.precision == "auto" else config.trainer.precision
        for run in runs
    ]
    models = [(run.as_trained(device, precision), precision) for run, precision in zip(runs, precisions, strict=True)]

    def predict(images: Tensor) -> Tensor:
        log_probabilities = [
            model.classify(view, precision)[0].log_softmax(1)
            for model, precision in models
            for view in (model.preprocess.ten_crops(images) if ten_crop else [model.preprocess(images)])
        ]
        return torch.stack(log_probabilities).logsumexp(0)

    with torch.no_grad():
        scores = score(predict, Images(data, rows, device), len(first.data.classes), Seat(1))
    return Evaluation(scores, label, notes, first.data.classes)


def _their_own_data(run: FinishedRun, config: Config) -> Prepared | None:
    record = run.record
    size = record.data.shape[1] if record.settings.inputs.size else None
    if config.dataset.name in (record.settings.inputs.dataset, "custom"):
        with suppress(UserError):  # if it is wrong as other data too, that reading says why
            data = prepare(config.dataset, size, config.data_dir, config.cache_dir)
            found = data.fingerprint_for(record.settings.evaluate_on)
            if record.data.fingerprint in (found, with_class_names(found, record.data.classes)):
                return data
    return None


def _unseen_rows(data: Prepared, runs: Sequence[FinishedRun], split: Split | None) -> tuple[str, Rows, list[str]]:
    """Take other data's held-out split, or all of it if it has none, and label it with the runs' class numbers."""
    classes = runs[0].record.data.classes
    if unknown := [name for name in data.classes if name not in classes]:
        raise UserError(f"{data.source} has classes that the run does not know: {some_of(unknown)}")
    if split and split not in data.counts:
        raise UserError(f"{data.source} is not the data that these runs saw, and has no {split} split of its own")
    name = split or ("test" if "test" in data.counts else "train")
    rows = read_split(data, name)
    rows = Rows(rows.rows, np.array([classes.index(label) for label in data.classes])[rows.labels])
    notes = [
        f"Other data than the run's: {data.source}",
        *data.inventory[:1],
        *data.inventory[2:3],
        *data.inventory[4:],
    ]
    known = [run.state["trained_on"].numpy() for run in runs if "trained_on" in run.state]
    seen = np.isin(pixel_hashes(data, rows), np.concatenate([np.empty(0, np.int64), *known]))
    if seen.all():
        raise UserError(f"every image of {data.source} was trained on")
    notes += [f"{seen.sum():,} image(s) were trained on, and are left out"] * bool(seen.any())
    notes += ["this run is too old to tell which images it was trained on"] * (len(known) < len(runs))
    return "test" if name == "train" else name, rows.take(~seen), notes
