"""The file of decoded pixels: one row per image, appended and never rewritten."""

import os
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import blake2b
from itertools import chain
from math import prod
from pathlib import Path

import numpy as np
from joblib import cpu_count
from PIL import Image
from tqdm import tqdm

from shufflenode.data.contents import Picture
from shufflenode.data.pictures import decode, resize
from shufflenode.errors import UserError
from shufflenode.files import replacing

CHUNK_BYTES = 64 * 2**20
# For each row: a hash of the file's name, size and times, and a hash of its content.
JOURNAL = np.dtype([("stamp", "<u8", 2), ("content", "<u8")])


def _hash(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), "little")


def store_arrays(arrays: Iterable[np.ndarray], shape: tuple[int, ...], pixels: Path) -> np.ndarray:
    """Write the images in order, and give each one's content hash."""
    hashes = []
    with replacing(pixels) as file:
        for image in chain.from_iterable(arrays):
            if image.shape[:2] != shape[1:]:
                image = resize(Image.fromarray(image[..., 0] if shape[0] == 1 else image), *shape[1:])
            content = image.tobytes()
            file.write(content)
            hashes.append(_hash(content))
    return np.array(hashes, np.uint64)


def store_pictures(pictures: list[Picture], shape: tuple[int, ...], pixels: Path) -> tuple[np.ndarray, np.ndarray]:
    """Decode the pictures that the file lacks, and give each one's row and content hash."""
    journal, row_bytes = pixels.with_suffix(".journal"), prod(shape)
    stamps = [_stamp(picture) for picture in pictures]
    done = np.empty(0, JOURNAL)
    if pixels.exists() and journal.exists():
        whole_rows = min(pixels.stat().st_size // row_bytes, journal.stat().st_size // JOURNAL.itemsize)
        done = np.fromfile(journal, JOURNAL, whole_rows)
    rows = {entry["stamp"].tobytes(): row for row, entry in enumerate(done)}
    if 2 * sum(stamp in rows for stamp in stamps) <= len(rows):  # mostly stale, so start a new file
        rows = {}
        forget_rows(pixels)
    missing = {stamp: picture for stamp, picture in zip(stamps, pictures, strict=True) if stamp not in rows}
    _check_space(pixels.parent, len(missing) * row_bytes)
    count = len(done) if rows else 0
    rows |= {stamp: count + number for number, stamp in enumerate(missing)}
    _append(list(missing.items()), shape, pixels, journal, count)
    places = np.array([rows[stamp] for stamp in stamps])
    return places, np.fromfile(journal, JOURNAL)["content"][places]


def forget_rows(pixels: Path) -> None:
    """Remove the file, after every index that points into it."""
    for index in pixels.parent.glob("index-*"):
        shutil.rmtree(index)
    pixels.unlink(missing_ok=True)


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
    missing: list[tuple[bytes, Picture]], shape: tuple[int, ...], pixels: Path, journal: Path, count: int
) -> None:
    chunk = min(1024, max(cpu_count(), CHUNK_BYTES // prod(shape)))
    with (
        pixels.open("ab") as pixel_file,
        journal.open("ab") as journal_file,
        ThreadPoolExecutor(cpu_count()) as threads,  # Pillow decodes and resizes outside the GIL
        tqdm(
            total=len(missing),
            desc="Decoding",
            unit=" images",
            delay=2,
            mininterval=1 if sys.stderr.isatty() else 30,
        ) as progress,
    ):
        pixel_file.truncate(count * prod(shape))  # a kill can leave part of a chunk
        journal_file.truncate(count * JOURNAL.itemsize)
        for start in range(0, len(missing), chunk):
            entries = []
            for image, entry in threads.map(partial(_decoded, shape=shape), missing[start : start + chunk]):
                pixel_file.write(image.data)
                entries.append(entry)
            pixel_file.flush()
            os.fsync(pixel_file.fileno())
            journal_file.write(b"".join(entries))
            journal_file.flush()
            progress.update(len(entries))


def _decoded(item: tuple[bytes, Picture], shape: tuple[int, ...]) -> tuple[np.ndarray, bytes]:
    stamp, picture = item
    content = picture.read()
    return decode(picture, content, shape), stamp + _hash(content).to_bytes(8, "little")
