"""An .npz file of images and labels."""

import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from shufflenode.data.arrays import from_arrays
from shufflenode.data.contents import Contents
from shufflenode.data.split_names import assign_splits, could_be_split, ignored, not_understood, one_name_each
from shufflenode.errors import UserError, some_of
from shufflenode.settings.schema import Dataset

AXES = {"x": "x|images?|imgs?|data", "y": "y|labels?|targets?"}
CLASS_NAMES = ("classes", "class_names", "label_names")


def read_npz(path: Path, dataset: Dataset) -> Contents:
    try:
        with np.lib.npyio.NpzFile(path) as file:  # type: ignore[arg-type]
            return _contents(file, path, dataset)
    except (BadZipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a whole .npz file of plain arrays") from error


def _load(file: Any, name: str, path: Path) -> np.ndarray:
    try:
        return np.asarray(file[name])
    except ValueError as error:
        raise UserError(
            f"{path}: {name} is damaged, or holds Python objects, whose loading could run code. "
            f"Save plain arrays, such as {name}.astype(str)"
        ) from error


def _parts(names: list[str], path: Path) -> dict[str, dict[str, str]]:
    """Group x_train and y_train, or train_images and train_labels, under the rest of their names."""
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        for axis, words in reversed(AXES.items()):  # y_train_data holds labels
            pattern = rf"(?:{words})(?:_|$)(.*)|(.*)_(?:{words})|{axis}(train|val.*|test)|(train|val.*|test){axis}"
            if match := re.fullmatch(pattern, name.lower()):
                part = next(filter(None, match.groups()), "")
                if (other := parts[part].setdefault(axis, name)) != name:
                    raise not_understood(path, [other, name], "they would be the same array")
                break
    return parts


def _contents(file: Any, path: Path, dataset: Dataset) -> Contents:
    skipped = ignored(dataset.splits)
    names_array = next((name for name in file.files if name.lower() in CLASS_NAMES), None)
    candidates = [name for name in file.files if name.casefold() not in skipped and name != names_array]
    parts = _parts(candidates, path)
    named = one_name_each(assign_splits([part for part in parts if part], dataset.splits, path), path)
    if "train" not in named and "" in parts:
        named["train"] = ""
    elif len(named) == 1 and not dataset.classes:
        named = {"train": next(iter(named.values()))}
    for split in {"train", *(["test"] if dataset.classes else []), *named}:
        found = parts.get(named.get(split, split), {})
        if found.keys() == {"x"} and split != "train" and not dataset.classes:
            del named[split]  # no labels, so it is left unread
        elif missing := AXES.keys() - found.keys():
            raise UserError(f"{path} has no {min(missing)}_{split}; it holds {', '.join(file.files) or 'nothing'}")
    others = [
        part or parts[part]["x"] for part in parts if part not in (*named.values(), *skipped) and len(parts[part]) == 2
    ]
    if others:
        raise not_understood(path, others, "it could be a split")
    in_a_part = {name for part in parts.values() for name in part.values()}
    if loose := [name for name in candidates if name not in in_a_part and could_be_split(name)]:
        raise UserError(
            f"{path}: cannot tell what to do with {some_of(loose)} (it could mark a split). Save each split as "
            f"arrays of its own, such as x_test and y_test, or give dataset.splits.ignore=[{','.join(loose)}]"
        )
    used = {split: parts[part] for split, part in named.items()}
    images, labels = ({split: _load(file, part[axis], path) for split, part in used.items()} for axis in AXES)
    names = _load(file, names_array, path) if names_array else None
    if names is not None and names.size == 1:  # classes=10 is a count, not a name
        names, names_array = None, None
    read = {names_array, *(name for part in used.values() for name in part.values())}
    unread = [f"the array {name}" for name in file.files if name not in read]
    return from_arrays(images, labels, names if names is None else names.ravel(), dataset, path, unread)
