"""Folders of class folders."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shufflenode.data.contents import Contents, Picture
from shufflenode.errors import UserError

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
# Includes formats that Pillow needs a plug-in for: better named in an error than skipped in silence.
IMAGE_SUFFIXES = {
    *("jpg", "jpeg", "jpe", "jfif", "png", "apng", "bmp", "dib", "gif", "tif", "tiff", "webp", "avif"),
    *("ppm", "pgm", "pbm", "pnm", "jp2", "j2k", "tga", "pcx", "ico", "qoi", "mpo", "heic", "heif", "jxl"),
}
Labelled = list[tuple[Picture, str]]


def is_image_name(name: str) -> bool:
    return "." in name and name.rpartition(".")[2].lower() in IMAGE_SUFFIXES


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """List a folder without what operating systems and notebooks leave in it."""
    with os.scandir(folder) as found:
        kept = [e for e in found if not e.name.startswith(".") and e.name not in ("__MACOSX", "@eaDir")]
    return sorted(kept, key=lambda entry: entry.name)


def image_files(folder: str | Path) -> Iterator[str]:
    for entry in entries(folder):
        if entry.is_dir():
            yield from image_files(entry.path)
        elif is_image_name(entry.name) or ("." not in entry.name and not entry.name.isupper()):
            yield entry.path


def class_folders(folder: Path) -> Labelled:
    found = entries(folder)
    classes = [entry for entry in found if entry.is_dir()]
    if not classes:
        raise UserError(f"{folder} has no class folders: put each class's images in a folder of its own")
    if len(classes) == 1:
        raise UserError(f"{folder} holds only {classes[0].name}/, which would be the one class: is it a wrapper?")
    if loose := [entry.path for entry in found if entry.is_file() and is_image_name(entry.name)]:
        raise UserError(f"{loose[0]} is in no class folder, so it has no label")
    labelled: Labelled = []
    for entry in classes:
        if not (files := list(image_files(entry.path))):
            raise UserError(f"the class folder {entry.path} has no images")
        labelled += [(Picture(file), entry.name) for file in files]
    return labelled


def read_folder(root: Path) -> Contents:
    folders = [Path(entry.path) for entry in entries(root) if entry.is_dir()]
    named = [folder for folder in folders if folder.name.lower() in SPLIT_NAMES]
    # Beside car/ and bus/, a train/ full of pictures is a class.
    if len(named) < len(folders) and not any(entry.is_dir() for folder in named for entry in entries(folder)):
        named = []
    splits = {SPLIT_NAMES[folder.name.lower()]: folder for folder in named}
    if len(splits) < len(named):
        raise UserError(f"{root} has two folders for one split: {', '.join(folder.name for folder in named)}")
    return to_contents({split: class_folders(path) for split, path in (splits or {"train": root}).items()}, root)


def to_contents(splits: dict[str, Labelled], origin: Path) -> Contents:
    if "train" not in splits:
        raise UserError(f"{origin} has no train split")
    classes = sorted({label for _, label in splits["train"]})
    for split, labelled in splits.items():
        if differing := sorted({label for _, label in labelled}.symmetric_difference(classes)):
            raise UserError(f"{origin}: the classes of train and {split} differ in {', '.join(differing[:8])}")
    index = {name: number for number, name in enumerate(classes)}
    return Contents(
        {split: [picture for picture, _ in labelled] for split, labelled in splits.items()},
        {split: np.array([index[label] for _, label in labelled]) for split, labelled in splits.items()},
        classes,
    )
