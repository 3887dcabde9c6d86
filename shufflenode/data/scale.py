"""One scale for all of a data set's pixels that are not 8-bit."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shufflenode.errors import UserError

CUSTOMARY_TOPS = (1, 255, 4095, 65535)
ROUNDING_NOISE = 1e-3
SAMPLED_VALUES = 2**22
OUTLYING_SHARE = 0.001
# Values whose span is this many times another's would leave that other with too few grey levels.
CRUSHING = 16


class Sample(NamedTuple):
    low: float
    high: float
    values: np.ndarray


def sample_of(images: np.ndarray, total: int, origin: object) -> Sample:
    """Take the same places from each image, so that their order does not matter. `total` counts the whole set."""
    low, high = float(images.min()), float(images.max())
    if not np.isfinite([low, high]).all():
        raise UserError(f"{origin} has pixels that are not finite numbers")
    size = images[0].size
    places = np.arange(size) if size * total <= SAMPLED_VALUES else np.arange(1 + SAMPLED_VALUES // total) * 7919 % size
    return Sample(low, high, np.moveaxis(images, 0, -1)[np.unravel_index(places, images.shape[1:])].ravel())


def fit_span(samples: Iterable[Sample]) -> tuple[float, float] | None:
    """Take the customary range that the values fill, or else their own, without stray hot or padding pixels."""
    if not (samples := list(samples)):
        return None
    low, high = min(sample.low for sample in samples), max(sample.high for sample in samples)
    values = np.concatenate([sample.values for sample in samples]).astype(np.float64)
    if low >= 0 and 1 < high <= 255 and (values == values.round()).all():
        return 0, 255
    bulk_low, bulk_high = np.quantile(values, [OUTLYING_SHARE, 1 - OUTLYING_SHARE], method="nearest").tolist()
    if 0 < CRUSHING * (bulk_high - bulk_low) < high - low:
        low, high = bulk_low, bulk_high
    top = next((top for top in CUSTOMARY_TOPS if high <= top * (1 + ROUNDING_NOISE)), 0)
    if top and low >= -top * ROUNDING_NOISE and (4 * (high - low) >= top or high == low):
        return 0, top
    return low, max(high, low + 1e-12)


def fit_arrays(arrays: dict[str, np.ndarray], origin: object) -> tuple[float, float] | None:
    total = sum(map(len, arrays.values()))
    deep = {split: sample_of(a, total, f"{origin}, {split}") for split, a in arrays.items() if a.dtype != np.uint8}
    spans = {split: fit_span([sample]) or (0, 0) for split, sample in deep.items() if sample.high > sample.low}
    widths = [high - low for low, high in spans.values()]
    if widths and max(widths) > 4 * CRUSHING * min(widths):
        ranges = ", ".join(f"{split} in {sample.low:g}..{sample.high:g}" for split, sample in deep.items())
        raise UserError(f"{origin}: the splits are on different scales ({ranges}); save them on one")
    return fit_span(deep.values())


def to_bytes(values: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    low, high = span
    if span == (0, 65535):
        return (values.astype(np.float64).clip(0, 65535) // 256).astype(np.uint8)
    exact = values if values.dtype.kind == "f" and values.itemsize > 2 else values.astype(np.float64)
    return np.rint((exact - low) * (255 / (high - low))).clip(0, 255).astype(np.uint8)
