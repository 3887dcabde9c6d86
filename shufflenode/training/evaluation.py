"""Scoring a model on held-out images."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod, sqrt

import torch
from torch import Tensor, nn

from shufflenode.data.batches import Images
from shufflenode.records.job import Seat
from shufflenode.training.hardware import autocast
from shufflenode.training.model import Model
from shufflenode.training.ranks import summed

BATCH_VALUES = {"cpu": 200_000, "cuda": 10_000_000}
CHANCE_MARGIN = 0.02


@dataclass(frozen=True)
class Scores:
    """Errors are in percent. `confusion` counts (true, predicted) pairs."""

    error: float
    top5_error: float
    loss: float
    images: int
    confusion: Tensor

    @property
    def at_chance(self) -> bool:
        """Judge by mean recall, which for a constant guess is 1 / classes however unbalanced they are."""
        totals = self.confusion.sum(1)
        recalls = (self.confusion.diagonal() / totals)[totals > 0]
        chance = 1 / len(recalls)
        margin = min(CHANCE_MARGIN, 3 * sqrt(chance * (1 - chance) / self.images))
        return len(recalls) > 1 and float(recalls.mean()) <= chance + margin


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    was_training = model.training
    try:
        with torch.no_grad():
            model.eval()
            yield
    finally:
        model.train(was_training)


def batch_size_for(shape: tuple[int, ...], device: torch.device) -> int:
    return max(32, BATCH_VALUES[device.type] // prod(shape))


def scores_of(model: Model, images: Tensor, precision: str) -> Tensor:
    inputs = model.preprocess(images)
    with autocast(inputs.device, precision):
        return model.network(inputs).float()


def score(predict: Callable[[Tensor], Tensor], images: Images, classes: int, seat: Seat) -> Scores:
    confusion = torch.zeros(classes * classes, dtype=torch.int64, device=images.device)
    sums = torch.zeros(2, dtype=torch.float64, device=images.device)
    for batch in images.in_order(batch_size_for(images.row_shape, images.device), seat.rank, seat.ranks):
        scores = predict(batch.images)
        confusion.index_add_(0, batch.labels * classes + scores.argmax(1), torch.ones_like(batch.labels))
        sums[0] += nn.functional.cross_entropy(scores, batch.labels, reduction="sum")
        sums[1] += (scores.topk(min(5, classes)).indices != batch.labels[:, None]).all(1).sum()
    confusion = summed(confusion, seat).view(classes, classes).cpu()
    loss, top5_wrong = summed(sums, seat).tolist()
    count = int(confusion.sum())
    wrong = count - int(confusion.diagonal().sum())
    return Scores(100 * wrong / count, 100 * top5_wrong / count, loss / count, count, confusion)
