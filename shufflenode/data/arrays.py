"""Images and labels that come as arrays."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shufflenode.data.contents import Contents, class_name
from shufflenode.errors import UserError
from shufflenode.settings.schema import Dataset


def from_arrays(
    images: dict[str, Any],
    labels: dict[str, Any],
    names: Any,
    dataset: Dataset,
    origin: Path,
    unread: Sequence[str] = (),
) -> Contents:
    pixels = {split: channels_last(np.asarray(array), f"{origin}, {split}") for split, array in images.items()}
    labels = {split: _flat(np.asarray(labels[split]), len(pixels[split]), f"{origin}, {split}") for split in pixels}
    for split, array in pixels.items():
        if array.shape[1:] != pixels["train"].shape[1:]:
            raise UserError(f"{origin}: the train and {split} images differ in shape")
    height, width, channels = pixels["train"].shape[1:]
    if dataset.shape and dataset.shape != (channels, height, width):
        raise UserError(
            f"{origin} has images of shape {(channels, height, width)}; {dataset.name}'s are {dataset.shape}"
        )
    if dataset.classes and (names is None or len(names) != dataset.classes):
        names = range(dataset.classes)
    numbered = names is not None and labels["train"].dtype.kind != "U"
    values = np.arange(len(names)) if numbered else np.unique(labels["train"])
    for split, array in labels.items():
        if (unknown := array[~np.isin(array, values)]).size:
            raise UserError(f"{origin}, {split}: label {unknown[0]} is not one of the {len(values)} classes")
    classes = _as_text(np.asarray(names if numbered else values), str(origin)).tolist()
    if len(set(classes)) < len(classes):
        raise UserError(f"{origin}: two classes are both named {max(classes, key=classes.count)!r}")
    return Contents(pixels, {split: np.searchsorted(values, array) for split, array in labels.items()}, classes, unread)


def channels_last(array: np.ndarray, origin: str) -> np.ndarray:
    if array.ndim == 3:
        array = array[..., None]
    elif array.ndim == 4 and array.shape[3] not in (1, 3) and array.shape[1] in (1, 3):
        array = array.transpose(0, 2, 3, 1)
    if array.ndim != 4 or array.shape[3] not in (1, 3) or not array.size or array.dtype.kind not in "biuf":
        raise UserError(f"{origin}: expected numbers of shape (N, H, W) or (N, H, W, 3), not {array.shape}")
    return array


def _flat(labels: np.ndarray, count: int, origin: str) -> np.ndarray:
    if labels.ndim == 2 and len(labels) == count and labels.shape[1] > 1 and labels.dtype.kind in "biuf":
        if (broken := ((labels == 1).sum(1) != 1) | ((labels != 0).sum(1) != 1)).any():
            raise UserError(f"{origin}: the label of image {broken.argmax()} is not one-hot; each needs one class")
        return labels.argmax(1)
    if labels.shape not in ((count,), (count, 1)):
        raise UserError(f"{origin}: {count} images, but labels of shape {labels.shape}")
    labels = labels.ravel()
    if labels.dtype.kind in "SU":
        labels = _as_text(labels, origin)
    if (missing := labels == "" if labels.dtype.kind == "U" else labels != np.round(labels.astype(float))).any():
        raise UserError(
            f"{origin}: the label of image {missing.argmax()} is {labels[missing][0].item()!r}, not a class"
        )
    return labels


def _as_text(values: np.ndarray, origin: str) -> np.ndarray:
    texts = (v.decode(errors="surrogateescape") if isinstance(v, bytes) else str(v) for v in values.ravel())
    return np.array([class_name(text, f"{origin}, {text}") for text in texts])
