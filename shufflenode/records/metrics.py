"""The figures that a table or a claim can take from a record."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from shufflenode.errors import UserError, near_names
from shufflenode.records.record import Record


@dataclass(frozen=True)
class Metric:
    measure: Callable[[Record], float | None]
    more_is_better: bool = False
    digits: int = 2
    is_share_of_held_out: bool = False  # a percentage of the scored images, whose noise is then known


def _mean_correlation(layer: str, record: Record) -> float | None:
    matrix = record.class_correlations.get(layer)
    return fmean(value for i, row in enumerate(matrix) for j, value in enumerate(row) if i != j) if matrix else None


METRICS = {
    "error": Metric(lambda record: record.score(), is_share_of_held_out=True),
    "top1": Metric(lambda record: 100 - record.score(), more_is_better=True, is_share_of_held_out=True),
    "top5": Metric(lambda record: 100 - record.score("top5_error"), more_is_better=True, is_share_of_held_out=True),
    "train_error": Metric(lambda record: record.train_error),
    "separation": Metric(partial(_mean_correlation, "conv"), digits=3),
    "separation_fc": Metric(partial(_mean_correlation, "fc"), digits=3),
}


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise UserError(f"no metric {name!r}; {near_names(name, METRICS)}")
    return METRICS[name]
