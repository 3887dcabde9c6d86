"""A source's contents -> stored pixels, splits, a fingerprint and an inventory."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from shufflenode.data.contents import Contents, Source
from shufflenode.data.listing import is_image_name
from shufflenode.data.pictures import NeedsSurvey, choose_shape, survey
from shufflenode.data.pixel_store import Stored, store_arrays, store_pictures
from shufflenode.data.prepared import TOO_FEW, Decoding, Prepared
from shufflenode.data.scale import RunScale, sample_of, span_for
from shufflenode.data.splitting import TEST_SHARE, VAL_SHARE, cut, without_copies
from shufflenode.errors import UserError, some_of
from shufflenode.hashing import digest
from shufflenode.settings.schema import Dataset

Shape = tuple[int, int, int]
Like = tuple[Shape, Decoding]  # how a finished run read its own images
# A picture's hash is that of its file, so any other way of decoding it has to show in the fingerprint.
USUAL_DECODINGS = [Decoding(), Decoding((0, 65535)), Decoding((0, 1))]


def index(
    source: Source, dataset: Dataset, size: int | None, like: Like | None, store: Path
) -> tuple[Prepared, dict[str, np.ndarray], Path]:
    """Give the description, the arrays of splits.npz, and the folder of the pixels. With `like`, cut no splits."""
    contents = source.read()
    if len(contents.classes) < (1 if like else 2) or dataset.classes not in (None, len(contents.classes)):
        wanted = f"{dataset.name} has {dataset.classes}" if dataset.classes else "a classifier needs two"
        raise UserError(f"{source.location} has {len(contents.classes)} class(es), but {wanted}")
    shape, stored = _store(contents, dataset, size, like, store, source.location)
    labels = np.concatenate(list(contents.labels.values()))
    unusual = [stored.decoding] * (
        isinstance(contents.images["train"], list) and stored.decoding not in USUAL_DECODINGS
    )

    def fingerprint(splits: dict[str, np.ndarray]) -> str:
        parts = {
            n: stored.contents[s].astype("<u8").tobytes() + labels[s].astype("<i8").tobytes() for n, s in splits.items()
        }
        return digest(shape, {name: sha256(part).hexdigest() for name, part in parts.items()}, *unusual)

    given = _given_splits(contents, stored.contents, labels)
    resized = dataset.shape is not None and size is not None
    official = dataset.images == (len(given["train"]), len(given.get("test", ()))) and (
        resized or dataset.fingerprint in (None, fingerprint(given))
    )
    each_alone = np.arange(len(labels))
    copies = each_alone if official else stored.copies  # an official set stays as published
    splits = dict(given) if like else without_copies(given, copies)
    if "test" not in splits and not like:
        splits["train"], splits["test"] = cut(splits["train"], labels, copies, TEST_SHARE)
    for name in (name for name, split in splits.items() if not len(split)):
        raise UserError(
            f"{source.location}: every {name} image is a copy of a held-out one" if name in given else TOO_FEW
        )
    fingerprints = [fingerprint(splits)] * 2
    arranged = {"train_without_val": splits["train"], **splits}
    if "val" not in splits:
        arranged["train_without_val"], arranged["val"] = cut(splits["train"], labels, copies, VAL_SHARE)
        if not np.array_equal(arranged["val"], cut(splits["train"], labels, each_alone, VAL_SHARE)[1]):
            fingerprints[1] = fingerprint(arranged)
    inventory = _inventory(contents, shape, stored, given, splits, source.location)
    counts = {name: len(split) for name, split in splits.items()}
    data = Prepared(
        fingerprints[0], fingerprints[1], official, shape, tuple(contents.classes), counts, stored.decoding, inventory
    )
    by_row = np.zeros(stored.rows.max() + 1, np.int64)
    by_row[stored.rows] = stored.copies.view(np.int64)
    arrays = {name: np.stack([stored.rows[split], labels[split]]).astype(np.int64) for name, split in arranged.items()}
    return data, arrays | {"pixel_hashes": by_row}, stored.folder


def _given_splits(contents: Contents, hashes: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """Number the images of each split, in the order of their hashes."""
    splits, start = {}, 0
    for name, part in contents.labels.items():
        numbers = np.arange(start, start := start + len(part))
        splits[name] = numbers[np.lexsort((labels[numbers], hashes[numbers]))]
    if "val" in splits and "test" not in splits:  # as for ImageNet, a lone val/ is what gets reported
        splits["test"] = splits.pop("val")
    return splits


def _store(
    contents: Contents, dataset: Dataset, size: int | None, like: Like | None, store: Path, origin: Path
) -> tuple[Shape, Stored]:
    images: dict[str, Any] = {name: contents.images[name] for name in contents.labels}
    shape, decoding = like or (None, None)
    run = RunScale(decoding.span) if decoding and decoding.span else None
    if isinstance(images["train"], np.ndarray):
        height, width, channels = images["train"].shape[1:]
        shape = shape or (channels, size or height, size or width)
        total = sum(map(len, images.values()))
        deep = {n: [] if a.dtype == np.uint8 else [sample_of(a, total, f"{origin}, {n}")] for n, a in images.items()}
        return shape, store_arrays(list(images.values()), shape, Decoding(span_for(deep, origin, run)), store)
    pictures = [picture for part in images.values() for picture in part]
    if dataset.shape and not shape:
        shape = (dataset.shape[0], size or dataset.shape[1], size or dataset.shape[2])
    shape = shape or choose_shape(pictures, size)
    if not run:  # most sets are plain 8-bit pictures, which need no survey
        with suppress(NeedsSurvey):
            return shape, store_pictures(pictures, shape, decoding, store)
    found = survey(images, origin, run)
    return shape, store_pictures(pictures, shape, Decoding(found.span, (decoding or found).ground), store)


def _inventory(
    contents: Contents,
    shape: Shape,
    stored: Stored,
    given: dict[str, np.ndarray],
    splits: dict[str, np.ndarray],
    root: Path,
) -> tuple[str, ...]:
    span, ground = stored.decoding.span, stored.decoding.ground
    cut_note = "" if "test" in contents.labels else " (the val split)" if "test" in given else " (cut by us)"
    sizes = [f"{len(splits[n]):,} {n}{cut_note * (n == 'test')}" for n in ("train", "val", "test") if n in splits]
    pixels = f"{span[0]:g}..{span[1]:g} scaled to 0..255" if span else "8-bit, as they are"
    removed = sum(map(len, given.values())) - sum(map(len, splits.values()))
    repeats = sum(len(split) - len(np.unique(stored.copies[split])) for split in splits.values())
    base = f"{root if root.is_dir() else root.parent}{os.sep}"
    unread = [os.fsencode(name.removeprefix(base)).decode(errors="replace") for name in contents.unread]
    return (
        f"{len(contents.classes):,} classes: {some_of(contents.classes, 12)}",
        f"images: {', '.join(sizes)}; {'x'.join(map(str, shape))}",
        f"pixels: {pixels}" + f"; transparency laid on grey level {ground}" * (ground != 255),
        f"copies: {removed:,} removed, being copies of held-out images; {repeats:,} kept within a split",
        f"left unread: {some_of(sorted(unread, key=is_image_name)) or 'nothing'}",
    )
