"""One scale for all of a data set's pixels that are not 8-bit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shufflenode.errors import UserError

CUSTOMARY_TOPS = (1, 255, 4095, 65535)
ROUNDING_NOISE = 1e-3
SAMPLED_VALUES = 2**22
OUTLYING_SHARE = 0.001
# Values whose span is this many times another's would leave that other with too few grey levels.
CRUSHING = 16
ANOTHER_SCALE = 8  # times as wide; 12 and 16 bits are 16 times apart
FAR_SHARE = 0.05

Span = tuple[float, float]


class Sample(NamedTuple):
    low: float
    high: float
    values: np.ndarray

    @property
    def bulk(self) -> list[float]:
        return np.quantile(self.values, [OUTLYING_SHARE, 1 - OUTLYING_SHARE], method="nearest").tolist()

    def lies_far_outside(self, low: float, high: float) -> bool:
        return bool((np.abs(self.values - (low + high) / 2) > high - low).mean() > FAR_SHARE)


class RunScale(NamedTuple):
    """A finished run's scale, and how many times narrower other images' range may be."""

    span: Span
    most_crushing: int = ANOTHER_SCALE


def sample_of(images: np.ndarray, total: int, origin: object) -> Sample:
    """Take the same places from each image, so that their order does not matter. `total` counts the whole set."""
    low, high = float(images.min()), float(images.max())
    if not np.isfinite([low, high]).all():
        raise UserError(f"{origin} has pixels that are not finite numbers")
    size = images[0].size
    places = np.arange(size) if size * total <= SAMPLED_VALUES else np.arange(1 + SAMPLED_VALUES // total) * 7919 % size
    return Sample(low, high, np.moveaxis(images, 0, -1)[np.unravel_index(places, images.shape[1:])].ravel())


def _joined(samples: Sequence[Sample]) -> Sample:
    values = np.concatenate([sample.values for sample in samples]).astype(np.float64)
    return Sample(min(sample.low for sample in samples), max(sample.high for sample in samples), values)


def span_for(samples: Mapping[str, Sequence[Sample]], origin: object, run: RunScale | None) -> Span | None:
    """Give the one scale of all the splits: a finished run's if it has one, or else one that is fitted to them.

    An 8-bit split has no samples.
    """
    if not (splits := {split: _joined(found) for split, found in samples.items() if found}):
        return None
    if _scales_differ({split: sample for split, sample in splits.items() if sample.high > sample.low}):
        ranges = ", ".join(f"{split} in {sample.low:g}..{sample.high:g}" for split, sample in splits.items())
        raise UserError(f"{origin}: the splits are on different scales ({ranges}); save them on one")
    whole = _joined(list(splits.values()))
    span = _checked(whole, run, origin) if run else _fitted(whole)
    if span[0] < 0 and len(splits) < len(samples):
        raise UserError(f"{origin}: the splits are on different scales (8-bit, and signed); save them on one")
    return span


def _scales_differ(splits: Mapping[str, Sample]) -> bool:
    if (train := splits.get("train")) and any(s.lies_far_outside(train.low, train.high) for s in splits.values()):
        return True
    # By the bulk too, or one split's hot pixel would pass for another scale.
    widths = np.array([(sample.high - sample.low, np.ptp(sample.bulk)) for sample in splits.values()])
    return len(widths) > 1 and bool((widths.max(0) >= ANOTHER_SCALE * widths.min(0)).all())


def _fitted(whole: Sample) -> Span:
    """Take the customary range that the values fill, or else their own, without stray hot or padding pixels."""
    low, high, values = whole
    if low >= 0 and 1 < high <= 255 and (values == values.round()).all():
        return 0, 255
    bulk_low, bulk_high = whole.bulk
    if 0 < CRUSHING * (bulk_high - bulk_low) < high - low:
        low, high = bulk_low, bulk_high
    top = next((top for top in CUSTOMARY_TOPS if high <= top * (1 + ROUNDING_NOISE)), 0)
    if top and low >= -top * ROUNDING_NOISE and (4 * (high - low) >= top or high == low):
        return 0, top
    return low, max(high, low + 1e-12)


def _checked(whole: Sample, run: RunScale, origin: object) -> Span:
    """Refuse values that the run's scale would clip, or crush into a few grey levels."""
    low, high = run.span
    if whole.lies_far_outside(low, high) or 0 < run.most_crushing * (whole.high - whole.low) < high - low:
        raise UserError(
            f"{origin} has values in {whole.low:g}..{whole.high:g}, but the run read {low:g}..{high:g} as black to "
            "white: save them on that scale or, if they are only faint, give an ordinary picture with them"
        )
    return run.span


def to_bytes(values: np.ndarray, span: Span) -> np.ndarray:
    low, high = span
    if span == (0, 65535):
        return (values.astype(np.float64).clip(0, 65535) // 256).astype(np.uint8)
    exact = values if values.dtype.kind == "f" and values.itemsize > 2 else values.astype(np.float64)
    return np.rint((exact - low) * (255 / (high - low))).clip(0, 255).astype(np.uint8)
