"""Folders of class folders, with or without splits."""

from collections import Counter, defaultdict
from pathlib import Path

from shufflenode.data.contents import Contents, Labelled, Picture, class_name, to_contents
from shufflenode.data.label_csv import has_split_column, read_rows
from shufflenode.data.listing import entries, image_files, is_image_name, loose_images, subfolders
from shufflenode.data.split_names import (
    assign_splits,
    could_be_split,
    ignored,
    not_understood,
    one_name_each,
    plain_split,
)
from shufflenode.errors import UserError
from shufflenode.settings.schema import Columns, Dataset

METADATA = "metadata.csv"
LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".mat", ".npy", ".xlsx")
ALL_CLASSES = ", or dataset.splits.train=. if every folder is a class"


def read_folder(root: Path, dataset: Dataset) -> Contents:
    unread: list[str] = []
    if _has_metadata(root):
        return to_contents(read_rows(root / METADATA, dataset, unread), root, unread)
    folders = [folder for folder in subfolders(root) if folder.name.casefold() not in ignored(dataset.splits)]
    unread += [f"{folder}/ (ignored)" for folder in subfolders(root) if folder not in folders]
    named = {} if dataset.splits.train == "." else _split_folders(root, folders, dataset)
    if dataset.pictures or (dataset.columns != Columns() and not any(map(_has_metadata, named.values()))):
        raise UserError(f"dataset.columns and dataset.pictures are for a CSV, but {root} is read as class folders")
    if not named:
        if dataset.splits.train != ".":
            _check_no_file_gives_splits(root, dataset)
        whole = class_folders(root, unread, folders)
        inner = None if dataset.splits.train == "." else _splits_inside_classes(root, folders, whole)
        return to_contents(inner or {"train": whole}, root, unread)
    unread += [entry.path for entry in entries(root) if not entry.is_dir()]
    unread += [f"{folder}/" for folder in folders if folder not in named.values()]
    splits = {}
    for split, folder in named.items():
        if _has_metadata(folder):
            splits[split] = read_rows(folder / METADATA, dataset, unread, whole=True)["train"]
        elif split == "train" or subfolders(folder):
            splits[split] = class_folders(folder, unread, may_be_one=split != "train")
        else:
            unread.append(f"{folder}/ ({len(loose_images(folder)):,} pictures with no labels)")
    return to_contents(splits, root, unread)


def class_folders(
    folder: Path, unread: list[str], classes: list[Path] | None = None, may_be_one: bool = False
) -> Labelled:
    classes = subfolders(folder) if classes is None else classes
    if not classes:
        raise UserError(f"{folder} has no class folders: put each class's images in a folder of its own")
    if len(classes) == 1 and not may_be_one:
        raise UserError(f"{folder} holds only {classes[0].name}/, which would be the one class: is it a wrapper?")
    if loose := loose_images(folder):
        raise UserError(f"{loose[0]} is in no class folder, so it has no label")
    unread += [entry.path for entry in entries(folder) if not entry.is_dir()]
    labelled: Labelled = []
    for path in classes:
        name = class_name(path.name, path)
        if not (files := list(image_files(path, unread))) and not may_be_one:
            raise UserError(f"the class folder {path} has no images")
        labelled += [(Picture(file), name) for file in files]
    if not labelled:
        raise UserError(f"{folder} has no images")
    return labelled


def _check_no_file_gives_splits(root: Path, dataset: Dataset) -> None:
    """We are about to cut a test split, so a list of the user's own must not be passed over."""
    for path in (Path(entry.path) for entry in entries(root) if entry.is_file()):
        listing = path.suffix.lower() in LIST_SUFFIXES and path.name.casefold() not in ignored(dataset.splits)
        if listing and (could_be_split(path.stem) or has_split_column(path)):
            raise UserError(
                f"{path} could say which pictures are for testing: give a CSV of file, label and split as "
                f"dataset.path, or leave it out with dataset.splits.ignore={path.name}"
            )


def _has_metadata(folder: Path) -> bool:
    """Beside class folders, the folders give the labels."""
    if not (folder / METADATA).is_file():
        return False
    inside = subfolders(folder)
    return len(inside) < 2 or bool(loose_images(folder)) or all(plain_split(path.name) for path in inside)


def _split_folders(root: Path, folders: list[Path], dataset: Dataset) -> dict[str, Path]:
    """Give the folder of each split, or nothing if the folders are classes."""
    assigned = assign_splits([folder.name for folder in folders], dataset.splits, root)
    others = [f for f in folders if f.name not in assigned and any(map(is_image_name, image_files(f)))]
    nested = any(subfolders(root / name) or _has_metadata(root / name) for name in assigned)
    vague = [folder.name for folder in others if could_be_split(folder.name)]
    if list(assigned.values()) == ["train"] and others and not nested and not vague:
        return {}  # beside car/ and bus/, a train/ full of pictures is a class
    if (assigned and others) or (not assigned and any(subfolders(root / name) for name in vague)):
        raise not_understood(root, [folder.name for folder in others], "splits or classes?", ALL_CLASSES)
    return {split: root / name for split, name in one_name_each(assigned, root).items()}


def _splits_inside_classes(root: Path, classes: list[Path], whole: Labelled) -> dict[str, Labelled] | None:
    """Read cat/train/ and cat/test/ as splits. Refuse a/cat/ beside b/cat/, where either level could be the class."""
    inner = Counter(path.name for folder in classes for path in subfolders(folder))
    roles = set(map(plain_split, inner))
    if "train" in roles and None not in roles and len(roles) > 1 and not any(map(loose_images, classes)):
        splits = defaultdict(list)
        for picture, label in whole:
            splits[str(plain_split(Path(picture.path).relative_to(root).parts[1]))].append((picture, label))
        return splits
    if sum(count > 1 for count in inner.values()) > 1 or any(map(could_be_split, inner)):
        why = f"they hold folders such as {inner.most_common(1)[0][0]}/, so either level could be the classes"
        raise not_understood(root, [folder.name for folder in classes], why, ALL_CLASSES)
    return None
