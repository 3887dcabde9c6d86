"""What a run has measured so far, and how it is being executed. Checkpoints hold both."""

from dataclasses import dataclass, field

import torch
from msgspec import Struct
from torch import Tensor

from shufflenode.kernels.choice import Kernels, choose_kernels
from shufflenode.records.record import Point


class Execution(Struct, frozen=True):
    """The choices outside a run's identity that affect its numbers, which a resumed run therefore keeps."""

    precision: str
    threads: int
    ranks: int
    fast_layers: bool
    compiled: bool

    def kernels(self, device: torch.device) -> Kernels:
        return choose_kernels(self.fast_layers, device.type, self.precision, self.threads)


class Diverged(Exception):
    pass


@dataclass
class History:
    metrics: Tensor  # the training loss and error rate of each step
    step: int = 0
    seconds: float = 0.0
    scores: dict[int, tuple[float, float]] = field(default_factory=dict)  # step -> held-out error and loss
    hardware: list[str] = field(default_factory=list)

    @classmethod
    def empty(cls, steps: int) -> "History":
        return cls(torch.zeros(steps, 2))

    def add(self, metrics: Tensor) -> None:
        if not (finite := metrics[:, 0].isfinite()).all():
            raise Diverged(f"the loss is not finite at step {self.step + int(finite.int().argmin()) + 1}")
        self.metrics[self.step : self.step + len(metrics)] = metrics
        self.step += len(metrics)

    def mean(self, start: int, end: int) -> tuple[float, float]:
        """Give the mean loss, and the error in percent, over some steps."""
        loss, error = self.metrics[start:end].double().mean(0).tolist()
        return loss, 100 * error

    def curve(self, steps_per_epoch: int) -> list[Point]:
        points = []
        for start in range(0, self.step, steps_per_epoch):
            end = min(self.step, start + steps_per_epoch)
            values = (end / steps_per_epoch, *self.mean(start, end), *self.scores.get(end, ()))
            points.append(Point(*(round(value, 4) for value in values)))
        return points
