"""What happens between steps: scoring, progress, checkpoints and signals."""

import signal
import threading
import time
from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback

from shufflenode.records.folder import Progress, write_progress
from shufflenode.settings.schema import Trainer
from shufflenode.training.board import Board
from shufflenode.training.checkpoint import save_checkpoint
from shufflenode.training.evaluation import Scores
from shufflenode.training.module import Classifier
from shufflenode.training.ranks import summed

# SIGUSR2 is submitit's warning of a time limit or a pre-emption, and SIGUSR1 the customary one.
SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGUSR1", "SIGUSR2") if hasattr(signal, name)]
PROGRESS_SECONDS = 0.5


class Supervisor(Callback):
    """Holds a signal until the steps in hand are saved, then passes it to whoever owned it before."""

    def __init__(
        self,
        module: Classifier,
        folder: Path,
        settings: Trainer,
        board: Board | None,
        score: Callable[[], Scores],
    ) -> None:
        self.module, self.folder, self.settings, self.board, self.score = (
            module,
            folder,
            settings,
            board,
            score,
        )
        self.scoring_interval = ceil(module.recipe.epochs / settings.evaluations)
        in_main_thread = threading.current_thread() is threading.main_thread()
        self.owners = {number: signal.getsignal(number) for number in SIGNALS if in_main_thread}
        self.held = 0
        self.clock = self.saved = self.reported = time.monotonic()

    def on_train_start(self, *_: Any) -> None:
        for number in self.owners:  # replaces Lightning's handler, which would exit with status 0
            signal.signal(number, lambda number, _: setattr(self, "held", number))
        self.clock = time.monotonic()

    def on_train_batch_end(self, *_: Any) -> None:
        module, history = self.module, self.module.history
        epochs, steps_into_epoch = divmod(history.step, module.steps_per_epoch)
        finished = history.step == module.steps
        if not finished and not steps_into_epoch and epochs % self.scoring_interval == 0:
            scores = self.score()
            history.scores[history.step] = (scores.error, scores.loss)
        now = time.monotonic()
        history.seconds += now - self.clock
        self.clock = now
        stop = self._signal_of_any_rank()
        if self.board:
            patience = (
                self.settings.checkpoint_max_seconds if steps_into_epoch else self.settings.checkpoint_min_seconds
            )
            if stop or finished or now - self.saved >= patience:
                save_checkpoint(self.folder, module)
                self.saved = time.monotonic()
            if stop or finished or now - self.reported >= PROGRESS_SECONDS:
                loss, _error = history.mean(max(0, history.step - 50), history.step)
                write_progress(self.folder, Progress(history.step, module.steps, history.seconds, loss))
                self.reported = now
            if not finished:
                self.board.catch_up()
        if stop:
            self._signal_of_any_rank()  # no rank leaves before rank 0 has saved
            self.held = stop
            self.hand_back_signals()
            self.on_train_start()  # the owner may have chosen to carry on

    def _signal_of_any_rank(self) -> int:
        seat = self.module.seat
        if seat.ranks == 1:
            return self.held
        held = torch.zeros(seat.ranks, dtype=torch.int64, device=self.module.images.device)
        held[seat.rank] = self.held
        return int(summed(held, seat).max())

    def hand_back_signals(self) -> None:
        for number, owner in self.owners.items():
            signal.signal(number, owner)
        held, self.held = self.held, 0
        if held:
            signal.raise_signal(held)
