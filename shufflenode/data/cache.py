"""Any source -> the cache that training reads."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from shufflenode.data.contents import Contents, Source
from shufflenode.data.folders import entries
from shufflenode.data.prepared import TEST_SHARE, Prepared, Rows, cut, pixels_file
from shufflenode.data.sources import find_source
from shufflenode.errors import UserError
from shufflenode.files import replacing, write_atomically
from shufflenode.hashing import digest
from shufflenode.settings.schema import Dataset


def prepare(dataset: Dataset, size: int | None, data_dir: str, cache_dir: str | None) -> Prepared:
    source = find_source(dataset, Path(data_dir).expanduser())
    root = Path(cache_dir).expanduser().absolute() if cache_dir else user_cache_path("shufflenode")
    store = root / f"{dataset.name}-{digest(str(source.location.resolve()), size, dataset.shape, dataset.classes)}"
    folder = store / f"index-{_signature(source)}"
    if (data := _read(folder)) is None:
        store.mkdir(parents=True, exist_ok=True)
        with FileLock(store / "lock"):
            data = _read(folder) or _fill(folder, source, dataset, size)
    return msgspec.structs.replace(data, source=str(source.location), folder=str(folder))


def is_official(dataset: Dataset, size: int | None, data: Prepared) -> bool:
    """Say whether the data is all that its name claims, as far as the config lets us check."""
    whole = dataset.images == (data.counts["train"], data.counts["test"])
    resized = dataset.shape is not None and size is not None
    return whole and (resized or dataset.fingerprint in (None, data.fingerprint))


def _signature(source: Source) -> str:
    signature = sha256()

    def add(path: Path | os.DirEntry[str]) -> None:
        if path.is_dir():
            signature.update(os.fsencode(path.name) + b"/")
            for entry in entries(os.fspath(path)):
                add(entry)
            signature.update(b"\0")
        else:
            status = path.stat()
            signature.update(repr((path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())

    for path in source.watched:
        add(path)
    return signature.hexdigest()[:16]


def _read(folder: Path) -> Prepared | None:
    try:
        data = msgspec.json.decode((folder / "data.json").read_bytes(), type=Prepared)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    whole = (pixels := pixels_file(folder.parent, data.shape)).exists() and (folder / "splits.npz").exists()
    return data if whole and pixels.stat().st_size >= sum(data.counts.values()) * np.prod(data.shape) else None


def _fill(folder: Path, source: Source, dataset: Dataset, size: int | None) -> Prepared:
    contents = source.read()
    if len(contents.classes) < 2 or dataset.classes not in (None, len(contents.classes)):
        wanted = f"{dataset.name} has {dataset.classes}" if dataset.classes else "a classifier needs two"
        raise UserError(f"{source.location} has {len(contents.classes)} class(es), but {wanted}")
    shape, rows, hashes = _store(contents, dataset, size, folder.parent)
    splits, start = {}, 0
    for name, labels in contents.labels.items():
        part = slice(start, start := start + len(labels))
        splits[name] = Rows(rows[part], labels).take(np.lexsort((labels, hashes[part])))
    if "test" not in splits:  # as for ImageNet, a lone val/ is what gets reported
        lone = splits.pop("val", None)
        splits["train"], splits["test"] = (splits["train"], lone) if lone else cut(splits["train"], TEST_SHARE)
    hash_of_row = np.zeros(rows.max() + 1, "<u8")
    hash_of_row[rows] = hashes
    fingerprint = digest(
        shape,
        {
            name: sha256(hash_of_row[split.rows].tobytes() + split.labels.astype("<i8").tobytes()).hexdigest()
            for name, split in splits.items()
        },
    )
    counts = {name: len(split.rows) for name, split in splits.items()}
    data = Prepared(fingerprint, shape, tuple(contents.classes), counts, str(source.location))
    with replacing(folder / "splits.npz") as file:
        arrays: dict[str, Any] = {name: np.stack(split).astype(np.int64) for name, split in splits.items()}
        np.savez(file, **arrays)
    write_atomically(folder / "data.json", msgspec.json.encode(data))
    return data


def _store(
    contents: Contents, dataset: Dataset, size: int | None, store: Path
) -> tuple[tuple[int, int, int], np.ndarray, np.ndarray]:
    # Imported here, so that a data set already in the cache does not wait for Pillow.
    from shufflenode.data.pictures import choose_shape
    from shufflenode.data.pixel_store import forget_rows, store_arrays, store_pictures

    parts: list[Any] = [contents.images[name] for name in contents.labels]
    if isinstance(parts[0], np.ndarray):
        height, width, channels = parts[0].shape[1:]
        shape = (channels, size or height, size or width)
        forget_rows(pixels_file(store, shape))
        hashes = store_arrays(parts, shape, pixels_file(store, shape))
        return shape, np.arange(len(hashes)), hashes
    pictures = [picture for part in parts for picture in part]
    if dataset.shape:
        shape = (dataset.shape[0], size or dataset.shape[1], size or dataset.shape[2])
    else:
        shape = choose_shape(pictures, size)
    return shape, *store_pictures(pictures, shape, pixels_file(store, shape))
