"""Passing a run's history to its loggers."""

from typing import Any

import torch
from pytorch_lightning import Callback

from shufflenode.training.evaluation import Scores
from shufflenode.training.loggers import GROUP, Guarded
from shufflenode.training.module import TrainingModule
from shufflenode.training.optimizers import lr_at

MAX_STEPS_PER_POINT = 1000


class Observer(Callback):
    """A callback that also sees the run's two ends, even when a resumed run has no step left to take."""

    loggers: list[Guarded]

    def on_run_start(self, module: TrainingModule) -> None:
        pass

    def on_run_end(self, module: TrainingModule, held_out: Scores, train: Scores) -> None:
        pass


class Metrics(Observer):
    """Logs from the history, so a resumed run gives its loggers the whole curve."""

    written = 0

    def on_run_start(self, module: TrainingModule) -> None:
        job = module.job
        settings = job.labels.choices | {"arch": module.model.description, "seed": job.seed}
        settings[GROUP] = job.key.suffix.partition("-")[0]
        plain = {name: v if isinstance(v, int | float | str) else str(v) for name, v in settings.items()}
        for logger in self.loggers:
            logger.log_hyperparams(plain)

    def on_train_batch_end(self, trainer: Any, module: Any, *_: Any) -> None:
        if not module.finished:  # the last point waits for the final score
            trainer.callback_metrics.update({k: torch.tensor(v) for k, v in self._catch_up(module, {}).items()})

    def on_run_end(self, module: TrainingModule, held_out: Scores, train: Scores) -> None:
        self._catch_up(module, {"train/clean_error": train.error})

    def _catch_up(self, module: TrainingModule, at_the_end: dict[str, float]) -> dict[str, float]:
        history, split = module.history, module.job.experiment.evaluate_on
        point: dict[str, float] = {}
        while True:
            epoch_end = (self.written // module.steps_per_epoch + 1) * module.steps_per_epoch
            end = min(epoch_end, self.written + MAX_STEPS_PER_POINT, module.steps)
            if end > history.step or end == self.written:
                return point
            point = dict(zip(("train/loss", "train/error"), history.mean(self.written, end), strict=True))
            point["train/lr"] = lr_at(module.recipe, end - 1, module.steps)
            point |= zip((f"{split}/error", f"{split}/loss"), history.scores.get(end, ()), strict=False)
            for logger in self.loggers:
                logger.log_metrics(point | (at_the_end if end == module.steps else {}), end)
            self.written = end
