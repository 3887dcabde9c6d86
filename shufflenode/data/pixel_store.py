"""Files of decoded pixels: one row per image. A row is never rewritten, since a run may be reading it."""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import blake2b
from itertools import chain
from math import prod
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

import numpy as np

from shufflenode.data.contents import Picture
from shufflenode.data.pictures import decode, opened, resize
from shufflenode.data.prepared import Decoding
from shufflenode.data.scale import to_bytes
from shufflenode.errors import UserError
from shufflenode.files import replacing
from shufflenode.hashing import digest
from shufflenode.machine import usable_cores
from shufflenode.progress import Meter

CHUNK_BYTES = 64 * 2**20
# For each row: hashes of the file's name, size and times, of its bytes and of its pixels; its area before
# squashing, and whether it was decoded at a lower resolution.
JOURNAL = np.dtype([("stamp", "V16"), ("content", "<u8"), ("pixels", "<u8"), ("area", "<u8"), ("drafted", "?")])


class Stored(NamedTuple):
    """The arrays have an entry for each image. Images with the same `copies` hash are one picture."""

    folder: Path
    decoding: Decoding
    rows: np.ndarray
    contents: np.ndarray
    copies: np.ndarray


def _hash(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), "little")


def _new_folder(store: Path, kind: str) -> Path:
    (folder := store / f"{kind}-{token_hex(4)}").mkdir()
    return folder


def store_arrays(arrays: Sequence[np.ndarray], shape: tuple[int, ...], decoding: Decoding, store: Path) -> Stored:
    _check_space(store, sum(map(len, arrays)) * prod(shape))
    folder, hashes = _new_folder(store, "arrays"), []
    with replacing(folder / "pixels") as file:
        for image in chain.from_iterable(arrays):
            if image.dtype != np.uint8 and decoding.span:
                image = to_bytes(image, decoding.span)
            file.write(content := resize(image, shape).tobytes())
            hashes.append(_hash(content))
    return Stored(folder, decoding, np.arange(len(hashes)), *[np.array(hashes, np.uint64)] * 2)


def store_pictures(pictures: list[Picture], shape: tuple[int, ...], decoding: Decoding | None, store: Path) -> Stored:
    stamps, kind = [_stamp(picture) for picture in pictures], digest(shape, decoding)
    folder, count, rows = _reusable(store, kind, prod(shape), stamps) or (_new_folder(store, kind), 0, {})
    missing = {stamp: picture for stamp, picture in zip(stamps, pictures, strict=True) if stamp not in rows}
    _check_space(folder, len(missing) * prod(shape))
    rows |= {stamp: count + number for number, stamp in enumerate(missing)}
    _append(list(missing.items()), shape, decoding, folder, count)
    places = np.array([rows[stamp] for stamp in stamps])
    entries = np.fromfile(folder / "journal", JOURNAL)[places]
    copies = entries["pixels"].copy()
    # A JPEG that was decoded in draft differs a little from its own pixels saved in another format.
    for index in np.flatnonzero(entries["drafted"] & np.isin(entries["area"], entries["area"][~entries["drafted"]])):
        with opened(pictures[index]) as image:
            copies[index] = _hash(decode(pictures[index], image, shape, decoding, draft=False).tobytes())
    return Stored(folder, decoding or Decoding(), places, entries["content"], copies)


def _reusable(store: Path, kind: str, row_bytes: int, stamps: list[bytes]) -> tuple[Path, int, dict[bytes, int]] | None:
    """Find a file that is mostly these pictures, and give its number of whole rows and the row of each stamp."""
    for journal in store.glob(f"{kind}-*/journal"):
        pixels = journal.with_name("pixels")
        count = (
            min(pixels.stat().st_size // row_bytes, journal.stat().st_size // JOURNAL.itemsize)
            if pixels.exists()
            else 0
        )
        rows = {stamp.tobytes(): row for row, stamp in enumerate(np.fromfile(journal, JOURNAL, count)["stamp"])}
        if 2 * sum(stamp in rows for stamp in stamps) > len(rows):
            return journal.parent, count, rows
    return None


def _stamp(picture: Picture) -> bytes:
    path = Path(picture.path).absolute()
    status = path.stat()
    facts = (str(path), picture.offset, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return blake2b(repr(facts).encode(), digest_size=16).digest()


def _check_space(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"the decoded images need {needed / 1e9:.1f} GB in {folder}, which has {free / 1e9:.1f} GB free: "
            "set cache_dir to a larger disk"
        )


def _append(
    missing: list[tuple[bytes, Picture]], shape: tuple[int, ...], decoding: Decoding | None, folder: Path, count: int
) -> None:
    cores = usable_cores(physical=False)
    chunk = min(1024, max(cores, CHUNK_BYTES // prod(shape)))
    with (
        (folder / "pixels").open("ab") as pixel_file,
        (folder / "journal").open("ab") as journal_file,
        ThreadPoolExecutor(cores) as threads,  # Pillow decodes and resizes outside the GIL
        Meter("Decoding", len(missing)) as meter,
    ):
        pixel_file.truncate(count * prod(shape))  # a kill can leave part of a chunk
        journal_file.truncate(count * JOURNAL.itemsize)
        for start in range(0, len(missing), chunk):
            entries = []
            for pixels, entry in threads.map(partial(_decoded, shape, decoding), missing[start : start + chunk]):
                pixel_file.write(pixels)
                entries.append(entry)
            pixel_file.flush()
            os.fsync(pixel_file.fileno())
            journal_file.write(np.array(entries, JOURNAL).tobytes())
            journal_file.flush()
            meter.update(len(entries))


def _decoded(
    shape: tuple[int, ...], decoding: Decoding | None, item: tuple[bytes, Picture]
) -> tuple[bytes, tuple[object, ...]]:
    stamp, picture = item
    with opened(picture, content := picture.read()) as image:
        area = prod(image.size)
        pixels = decode(picture, image, shape, decoding).tobytes()
        return pixels, (stamp, _hash(content), _hash(pixels), area, prod(image.size) < area)
