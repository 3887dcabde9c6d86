"""The callbacks that keep a run's learning curve, its clock and its progress file."""

import time
from math import ceil
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback

from shufflenode.records.folder import Progress, write_progress

PROGRESS_SECONDS = 0.5
RECENT_STEPS = 50


class Scoring(Callback):
    """Scores the held-out images at some epochs' ends. The last epoch's score is the run's own affair."""

    def on_train_start(self, *_: Any) -> None:
        self.clock = time.monotonic()

    def on_train_batch_end(self, _trainer: Any, module: Any, *_: Any) -> None:
        history = module.history
        interval = ceil(module.recipe.epochs / module.job.trainer.evaluations) * module.steps_per_epoch
        if history.step % interval == 0 and not module.finished:
            scores = module.score(module.held_out)
            history.scores[history.step] = (scores.error, scores.loss)
        now = time.monotonic()
        history.seconds, self.clock = history.seconds + now - self.clock, now


class ProgressFile(Callback):
    def __init__(self, folder: Path) -> None:
        self.folder, self.written = folder, time.monotonic()

    def on_train_batch_end(self, _trainer: Any, module: Any, *_: Any) -> None:
        if module.finished or time.monotonic() - self.written >= PROGRESS_SECONDS:
            history = module.history
            loss, _error = history.mean(max(0, history.step - RECENT_STEPS), history.step)
            write_progress(self.folder, Progress(history.step, module.steps, history.seconds, loss))
            self.written = time.monotonic()
