"""ImageNet as users have it: class folders, the official tars, Kaggle's layout, a flat val/."""

import csv
import tarfile
from io import BytesIO
from pathlib import Path, PurePosixPath

from shufflenode.data.contents import Contents, Labelled, Picture, Source, to_contents
from shufflenode.data.folders import class_folders
from shufflenode.data.listing import entries, image_files, is_image_name
from shufflenode.errors import UserError

KAGGLE_LABELS = "LOC_val_solution.csv"
DEVKIT = "ILSVRC2012_devkit_t12"
DEVKIT_FILES = ("meta.mat", "ILSVRC2012_validation_ground_truth.txt")


def find_imagenet(roots: list[Path]) -> Source:
    for root in roots:
        train, val = (
            _first(
                root,
                split,
                f"ILSVRC/Data/CLS-LOC/{split}",
                f"ILSVRC2012_img_{split}",
                f"ILSVRC2012_img_{split}.tar",
            )
            for split in ("train", "val")
        )
        if train and val:
            return _source(root, train, val, _first(root, KAGGLE_LABELS, DEVKIT, f"{DEVKIT}.tar.gz"))
    raise UserError(
        f"ImageNet cannot be downloaded for you: put train/ and val/, the official tars or Kaggle's files in "
        f"{roots[0]}, or set dataset.path. Without ImageNet, try the table crosslevel_imagenette"
    )


def _first(root: Path, *names: str) -> Path | None:
    return next((root / name for name in names if (root / name).exists()), None)


def _source(root: Path, train: Path, val: Path, labels: Path | None) -> Source:
    def read() -> Contents:
        try:
            return to_contents({"val": _val(val, labels), "train": _train(train)}, root)
        except (tarfile.TarError, EOFError) as error:
            raise UserError(f"a tar file in {root} is damaged or incomplete: {error}") from error

    return Source(root, [path for path in (train, val, labels) if path], read)


def _members(tar: tarfile.TarFile, path: Path, start: int = 0) -> list[Picture]:
    """Point into the tar, so that nothing is extracted."""
    return [
        Picture(str(path), member.name, start + member.offset_data, member.size)
        for member in tar
        if is_image_name(member.name) and not PurePosixPath(member.name).name.startswith(".")
    ]


def _train(train: Path) -> Labelled:
    if train.is_dir():
        return class_folders(train, [])
    labelled: Labelled = []
    with tarfile.open(train, "r:") as outer:
        for member in outer:
            if member.name.endswith(".tar"):
                with tarfile.open(fileobj=outer.extractfile(member), mode="r:") as inner:
                    wnid = PurePosixPath(member.name).stem
                    labelled += [(picture, wnid) for picture in _members(inner, train, member.offset_data)]
    return labelled


def _val(val: Path, labels: Path | None) -> Labelled:
    if val.is_dir() and any(entry.is_dir() for entry in entries(val)):
        return class_folders(val, [])
    if labels is None:
        raise UserError(f"{val} has no class folders, so it needs {DEVKIT}.tar.gz or {KAGGLE_LABELS} beside it")
    if val.is_dir():
        pictures = [Picture(file) for file in image_files(val)]
    else:
        with tarfile.open(val, "r:") as tar:
            pictures = _members(tar, val)
    wnids = _kaggle_labels(labels) if labels.name == KAGGLE_LABELS else _devkit_labels(labels)
    labelled = []
    for picture in pictures:
        if (wnid := wnids.get(Path(picture.member or picture.path).stem)) is None:
            raise UserError(f"{labels} has no label for {picture}")
        labelled.append((picture, wnid))
    return labelled


def _kaggle_labels(path: Path) -> dict[str, str]:
    rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    return {row[0]: row[1].strip().partition(" ")[0] for row in rows if len(row) > 1}


def _devkit_labels(devkit: Path) -> dict[str, str]:
    """The devkit numbers its classes in an order of its own, which is not that of the sorted wnids."""
    from scipy.io import loadmat

    if devkit.is_dir():
        files = {name: (devkit / "data" / name).read_bytes() for name in DEVKIT_FILES}
    else:
        with tarfile.open(devkit) as tar:
            opened = ((PurePosixPath(member.name).name, tar.extractfile(member)) for member in tar)
            files = {name: file.read() for name, file in opened if file and name in DEVKIT_FILES}
    if missing := set(DEVKIT_FILES) - files.keys():
        raise UserError(f"{devkit} has no {missing.pop()}")
    meta, truth = (files[name] for name in DEVKIT_FILES)
    synsets = loadmat(BytesIO(meta), squeeze_me=True)["synsets"]
    wnids = {int(synset["ILSVRC2012_ID"]): str(synset["WNID"]) for synset in synsets}
    return {f"ILSVRC2012_val_{n:08d}": wnids[int(class_id)] for n, class_id in enumerate(truth.split(), start=1)}
