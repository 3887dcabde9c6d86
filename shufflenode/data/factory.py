"""A user's function that gives torch Datasets."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from PIL import Image

from shufflenode.data.arrays import channels_last, from_arrays
from shufflenode.data.contents import Contents
from shufflenode.data.pictures import DEFAULT_SIDE, flattened, resize
from shufflenode.data.split_names import assign_splits, ignored, not_understood, one_name_each
from shufflenode.errors import UserError
from shufflenode.progress import Meter
from shufflenode.settings.own_code import blaming, call, split_target
from shufflenode.settings.schema import Dataset

PROBES = 32


def read_factory(dataset: Dataset, size: int | None) -> Contents:
    assert dataset.factory
    path, options = split_target(dataset.factory)
    given = call(path, **options)
    if not isinstance(given, Mapping):
        raise UserError(f'{path} must give {{"train": Dataset, "test": Dataset}}, not a {type(given).__name__}')
    named = one_name_each(assign_splits(given, dataset.splits, path), path)
    if others := [
        name for name in given if name not in named.values() and name.casefold() not in ignored(dataset.splits)
    ]:
        raise not_understood(path, others, "not train, val or test")
    if "train" not in named:
        raise UserError(f"{path} gives no train split")
    with blaming(path):
        parts = {split: given[name] for split, name in named.items()}
        shape = _shape([image for split, part in parts.items() for image in _probe(part, f"{path}, {split}")], size)
        read = {split: _read(part, shape, f"{path}, {split}") for split, part in parts.items()}
    images, labels = ({split: pair[place] for split, pair in read.items()} for place in (0, 1))
    names = [_class_names(part) for part in parts.values() if _class_names(part)]
    if any(other != names[0] for other in names):
        raise UserError(f"{path}: its splits list different classes, so their labels do not agree")
    return from_arrays(images, labels, names[0] if names else None, dataset, Path(path))


def _class_names(part: Any) -> list[str]:
    if hasattr(part, "indices") and hasattr(part, "dataset"):  # a Subset
        return _class_names(part.dataset)
    names = getattr(part, "classes", ())
    return [str(name) for name in names] if isinstance(names, list | tuple) else []


def _item(part: Any, index: int, origin: str) -> tuple[np.ndarray, Any]:
    item = part[index]
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise UserError(f"{origin}: each item must be (image, label), not a {type(item).__name__}")
    image, label = item
    if isinstance(image, Image.Image) and not image.mode.startswith(("I", "F")):
        image = flattened(image, 255, f"{origin}, item {index}")
        image = image if image.mode == "L" else image.convert("RGB")
    return channels_last(np.asarray(image)[None], f"{origin}, item {index}")[0], np.asarray(label)


def _probe(part: Any, origin: str) -> list[np.ndarray]:
    """The images are read once and for all, which would freeze a random transform into them."""
    if not hasattr(part, "__len__") or not len(part):
        raise UserError(f"{origin} must be a Dataset with a length, and not empty")
    indices = range(0, len(part), max(1, len(part) // PROBES))
    first, again = ([_item(part, index, origin)[0] for index in indices] for _ in range(2))
    if not all(np.array_equal(one, other, equal_nan=True) for one, other in zip(first, again, strict=True)):
        raise UserError(f"{origin} gives other pixels each time: remove its random transforms, and set augment=true")
    return first


def _shape(images: list[np.ndarray], size: int | None) -> tuple[int, int, int]:
    sides = {image.shape[:2] for image in images}
    side = size or min(DEFAULT_SIDE, max(map(max, sides)))
    height, width = sides.pop() if len(sides) == 1 and not size else (side, side)
    return max(image.shape[2] for image in images), height, width


def _read(part: Any, shape: tuple[int, int, int], origin: str) -> tuple[np.ndarray, np.ndarray]:
    kind = np.uint8 if _item(part, 0, origin)[0].dtype == np.uint8 else np.float32
    labels = []
    with TemporaryFile() as file, Meter("Reading", len(part)) as meter:
        images = np.memmap(file, kind, "w+", shape=(len(part), *shape[1:], shape[0]))
        for index in range(len(part)):
            image, label = _item(part, index, origin)
            if (image.dtype == np.uint8) != (kind == np.uint8) or image.shape[2] > shape[0]:
                raise UserError(f"{origin}: item {index} has another type of pixel than those before it")
            images[index] = resize(image.astype(kind, copy=False), shape)
            labels.append(label)
            meter.update(1)
    return images, np.stack(labels)
