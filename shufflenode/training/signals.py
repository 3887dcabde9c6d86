"""Stopping at a step boundary."""

import signal
import threading
from collections.abc import Callable
from typing import Any

import torch
from pytorch_lightning import Callback

from shufflenode.training.module import TrainingModule
from shufflenode.training.ranks import summed

# SIGUSR2 is submitit's warning of a time limit or a pre-emption, and SIGUSR1 the customary one.
SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGUSR1", "SIGUSR2") if hasattr(signal, name)]


class Signals(Callback):
    """Holds a signal until the steps in hand are saved, then passes it to whoever owned it before."""

    def __init__(self, save: Callable[[TrainingModule], None]) -> None:
        in_main_thread = threading.current_thread() is threading.main_thread()
        self.owners = {number: signal.getsignal(number) for number in SIGNALS if in_main_thread}
        self.save, self.held = save, 0

    def on_train_start(self, *_: Any) -> None:
        for number, owner in self.owners.items():  # replaces Lightning's handler, which would exit with status 0
            if owner != signal.SIG_IGN:
                signal.signal(number, lambda number, _: setattr(self, "held", number))

    def on_train_batch_end(self, _trainer: Any, module: Any, *_: Any) -> None:
        if number := self._signal_of_any_rank(module):
            self.save(module)
            self._signal_of_any_rank(module)  # no rank leaves before rank 0 has saved
            self.held = number
            self.hand_back()
            self.on_train_start()  # if the owner's handler returned, training goes on

    def _signal_of_any_rank(self, module: TrainingModule) -> int:
        if module.seat.ranks == 1:
            return self.held
        held = torch.zeros(module.seat.ranks, dtype=torch.int64)
        held[module.seat.rank] = self.held
        return int(summed(held, module.seat).max())

    def hand_back(self) -> None:
        for number, owner in self.owners.items():
            signal.signal(number, owner)
        held, self.held = self.held, 0
        if held:
            signal.raise_signal(held)
