"""Scoring a model on held-out images."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod, sqrt

import torch
from torch import Tensor, nn

from shufflenode.data.batches import Images
from shufflenode.records.job import Seat
from shufflenode.records.record import Record
from shufflenode.training.model import ImageClassifier
from shufflenode.training.ranks import summed

BATCH_VALUES = {"cpu": 200_000, "cuda": 10_000_000, "mps": 2_000_000}
CHANCE_MARGIN = 0.02


@dataclass(frozen=True)
class Scores:
    """Errors are in percent. `confusion` counts (true, predicted) pairs."""

    error: float
    top5_error: float
    loss: float
    images: int
    confusion: Tensor

    def named(self, split: str) -> dict[str, float]:
        """Give the figures that a record stores, such as `test_error`."""
        figures = {f"{split}_{name}": value for name, value in vars(self).items() if name != "confusion"}
        return {name: value for name, value in figures.items() if name in Record.__struct_fields__}

    @property
    def class_errors(self) -> Tensor:
        """A class with no images has NaN."""
        return 100 * (1 - self.confusion.diagonal().double() / self.confusion.sum(1))

    @property
    def at_chance(self) -> bool:
        """Judge by mean recall, which for a constant guess is 1 / classes however unbalanced they are."""
        recalls = 1 - self.class_errors[self.confusion.sum(1) > 0] / 100
        chance = 1 / len(recalls)
        margin = min(CHANCE_MARGIN, 3 * sqrt(chance * (1 - chance) / self.images))
        return len(recalls) > 1 and float(recalls.mean()) <= chance + margin


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]  # an own network may keep parts frozen
    try:
        with torch.no_grad():
            model.eval()
            yield
    finally:
        for module, training in modes:
            module.training = training


def batch_size_for(shape: tuple[int, ...], device: torch.device) -> int:
    return max(32, BATCH_VALUES[device.type] // prod(shape))


def scores_of(model: ImageClassifier, images: Tensor, precision: str) -> Tensor:
    return model.classify(model.preprocess(images), precision)[0]


def score(predict: Callable[[Tensor], Tensor], images: Images, classes: int, seat: Seat) -> Scores:
    confusion = torch.zeros(classes * classes, dtype=torch.int64, device=images.device)
    sums = [torch.zeros(2, device=images.device)]
    for batch in images.in_order(batch_size_for(images.row_shape, images.device), seat.rank, seat.ranks):
        scores = predict(batch.images)
        confusion.index_add_(0, batch.labels * classes + scores.argmax(1), torch.ones_like(batch.labels))
        top5_wrong = (scores.topk(min(5, classes)).indices != batch.labels[:, None]).all(1).sum()
        sums.append(torch.stack([nn.functional.cross_entropy(scores, batch.labels, reduction="sum"), top5_wrong]))
    confusion = summed(confusion, seat).view(classes, classes).cpu()
    loss, top5_errors = summed(torch.stack(sums).cpu().double().sum(0), seat).tolist()
    count = int(confusion.sum())
    wrong = count - int(confusion.diagonal().sum())
    return Scores(100 * wrong / count, 100 * top5_errors / count, loss / count, count, confusion)
