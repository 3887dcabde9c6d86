"""Deciding which files a data set is read from."""

from importlib.util import find_spec
from pathlib import Path

from shufflenode.data.arrays import read_mnist_sample, read_npz, read_torchvision
from shufflenode.data.contents import Source
from shufflenode.data.download import fetch_and_unpack, is_unpacked
from shufflenode.data.folders import read_folder
from shufflenode.data.imagenet import find_imagenet
from shufflenode.data.label_csv import read_label_csv
from shufflenode.errors import UserError
from shufflenode.settings.schema import Dataset


def find_source(dataset: Dataset, data_dir: Path) -> Source:
    path = Path(dataset.path).expanduser() if dataset.path else None
    if dataset.reader == "imagenet":
        return find_imagenet([path] if path else [data_dir / dataset.folder, data_dir])
    if dataset.reader == "mlxtend":
        package = find_spec("mlxtend")
        watched = [Path(package.origin)] if package and package.origin else []
        return Source(Path("mlxtend"), watched, lambda: read_mnist_sample(dataset))
    if path:
        return _own_data(path, dataset)
    if not dataset.files:
        raise UserError(f"dataset={dataset.name} needs dataset.path: class folders, a CSV or an .npz")
    if not is_unpacked(dataset, data_dir):
        if (npz := data_dir / f"{dataset.name}.npz").exists():
            return _own_data(npz, dataset)
        fetch_and_unpack(dataset, data_dir)
    folder = data_dir / dataset.folder
    if dataset.reader == "folder":
        return _own_data(folder, dataset)
    return Source(folder, [folder / name for name in dataset.files], lambda: read_torchvision(dataset, data_dir))


def _own_data(path: Path, dataset: Dataset) -> Source:
    if path.is_dir():
        return Source(path, [path], lambda: read_folder(path))
    if not path.exists():
        raise UserError(f"no file or folder {path}")
    if path.suffix.lower() == ".npz":
        return Source(path, [path], lambda: read_npz(path, dataset))
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise UserError(f"{path} is not a folder, a CSV or an .npz")
    contents = read_label_csv(path)
    files = [Path(picture.path) for pictures in contents.images.values() for picture in pictures]
    return Source(path, [path, *files], lambda: contents)
