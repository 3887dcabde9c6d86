"""Any source -> the cache that training reads."""

import os
import shutil
from contextlib import suppress
from hashlib import sha256
from math import prod
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from filelock import BaseFileLock
from msgspec.structs import replace

from shufflenode.data.contents import Source
from shufflenode.data.listing import entries
from shufflenode.data.prepared import Prepared
from shufflenode.data.sources import find_source
from shufflenode.files import locked, replacing, try_lock, write_atomically
from shufflenode.hashing import digest
from shufflenode.settings.locations import user_cache
from shufflenode.settings.schema import Dataset, reading_of

if TYPE_CHECKING:
    from shufflenode.data.indexing import Like

READERS_VERSION = 2  # raise it when the same files come to read as something else
_leases: dict[Path, BaseFileLock | None] = {}


def prepare(
    dataset: Dataset, size: int | None, data_dir: str, cache_dir: str | None, like: "Like | None" = None
) -> Prepared:
    source = find_source(dataset, Path(data_dir), size)
    root = Path(cache_dir).absolute() if cache_dir else user_cache()
    place = ascii(str(source.location.resolve()))
    store = (
        root / f"{dataset.name}-{digest(READERS_VERSION, place, size, replace(reading_of(dataset), path=None), like)}"
    )
    store.mkdir(parents=True, exist_ok=True)
    name = f"index-{_signature(source)}"
    with locked(store / "lock"):
        data = next(filter(None, map(_read, store.glob(f"*/{name}"))), None)
        data = data or _fill(name, source, dataset, size, like, store)
        hold(data)
        _remove_unheld(store)
    return replace(data, source=str(source.location))


def hold(data: Prepared) -> None:
    """Keep these pixels in the cache for as long as this process lives, whatever becomes of their source."""
    folder = data.pixels.parent
    earlier, _leases[folder.parent] = _leases.get(folder.parent), try_lock(folder / f"lease-{token_hex(4)}")
    if earlier:
        earlier.release()


def _remove_unheld(store: Path) -> None:
    for folder in (path for path in store.iterdir() if path.is_dir()):
        for lease in folder.glob("lease-*"):
            if lock := try_lock(lease):
                lock.release()
                lease.unlink(missing_ok=True)
        if not any(folder.glob("lease-*")):
            shutil.rmtree(folder, ignore_errors=True)


def _signature(source: Source) -> str:
    if source.watched is None:
        return token_hex(8)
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
    with suppress(FileNotFoundError, msgspec.DecodeError):
        data = replace(msgspec.json.decode((folder / "data.json").read_bytes(), type=Prepared), folder=str(folder))
        with np.load(folder / "splits.npz") as file:
            if data.pixels.stat().st_size >= len(file["pixel_hashes"]) * prod(data.shape):
                return data
    return None


def _fill(name: str, source: Source, dataset: Dataset, size: int | None, like: "Like | None", store: Path) -> Prepared:
    from shufflenode.data.indexing import index  # a data set that is in the cache need not wait for Pillow

    data, arrays, pixels_folder = index(source, dataset, size, like, store)
    with replacing(pixels_folder / name / "splits.npz") as file:
        np.savez(file, allow_pickle=False, **arrays)
    write_atomically(pixels_folder / name / "data.json", msgspec.json.encode(data))
    return replace(data, folder=str(pixels_folder / name))
