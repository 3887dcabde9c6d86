"""Decoding pictures, the same way for training and for prediction."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from shufflenode.data.contents import Picture
from shufflenode.data.prepared import Decoding
from shufflenode.data.scale import RunScale, Sample, sample_of, span_for, to_bytes
from shufflenode.errors import UserError
from shufflenode.machine import usable_cores

# Pillow reads EPS by running Ghostscript, which files from elsewhere should not reach.
Image.init()
FORMATS = [name for name in Image.OPEN if name != "EPS"]
DEFAULT_SIDE = 64
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)
GROUNDS = (255, 0, 128)
FAINT = 16  # grey levels


class NeedsSurvey(Exception):
    """A picture is deep or transparent, so its pixels depend on a choice for the whole set."""


@contextmanager
def opened(picture: Picture, content: bytes | None = None) -> Iterator[Image.Image]:
    if content is None and picture.member:
        content = picture.read()
    try:
        with Image.open(picture.path if content is None else BytesIO(content), formats=FORMATS) as image:
            yield image
    except UserError:
        raise
    except UNREADABLE as error:
        reason = "not a format that Pillow reads" if isinstance(error, Image.UnidentifiedImageError) else error
        raise UserError(f"cannot read the image {picture}: {reason}") from error


def decode(
    picture: Picture, image: Image.Image, shape: tuple[int, ...], decoding: Decoding | None, draft: bool = True
) -> np.ndarray:
    """Give upright uint8 pixels (H, W, C), squashed to `shape` (C, H, W)."""
    channels, height, width = shape
    if image.format != "MPO" and getattr(image, "is_animated", False):  # a camera's later frames are previews
        raise UserError(f"{picture} has several pages or frames: save each as a picture of its own")
    deep_colour = not _is_deep(image) and re.search(";16[BLN]", str(getattr(image, "tile", "")))
    if draft:
        image.draft(None, (2 * max(height, width),) * 2)  # a JPEG can skip the detail that we would discard
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    if deep_colour and np.asarray(image.convert("RGB")).max() < FAINT:
        raise UserError(f"{picture} is dark 16-bit colour, of which Pillow keeps the top 8 bits: save it as 8-bit")
    if _is_deep(image):
        if decoding is None or decoding.span is None:
            raise NeedsSurvey
        image = Image.fromarray(to_bytes(np.asarray(image), decoding.span))
    elif image.has_transparency_data:
        image = flattened(image, decoding.ground if decoding else None, picture)
    if image.mode != (mode := "L" if channels == 1 else "RGB"):
        image = image.convert(mode)
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).reshape(height, width, channels)


def resize(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Squash uint8 or float32 pixels (H, W, C) to `shape` (C, H, W)."""
    channels, height, width = shape
    if pixels.shape[2] > channels:
        pixels = np.asarray(Image.fromarray(pixels).convert("L"))[..., None]
    if pixels.shape[:2] != (height, width):
        planes = [Image.fromarray(np.ascontiguousarray(plane)) for plane in pixels.transpose(2, 0, 1)]
        pixels = np.dstack([np.asarray(plane.resize((width, height), Image.Resampling.BILINEAR)) for plane in planes])
    return pixels if pixels.shape[2] == channels else pixels.repeat(channels, 2)


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def flattened(image: Image.Image, ground: int | None, origin: object) -> Image.Image:
    if not image.has_transparency_data:
        return image
    image = image.convert("RGBA")
    if (lost := _lost_shares(image)) and ground is None:
        raise NeedsSurvey
    ground = GROUNDS[0] if ground is None else ground
    if lost and lost[GROUNDS.index(ground)] > 0.98:
        raise UserError(f"{origin} would vanish on the set's background (grey level {ground}): give it one of its own")
    return Image.alpha_composite(Image.new("RGBA", image.size, (ground, ground, ground)), image)


def _lost_shares(image: Image.Image) -> list[float] | None:
    """For each ground, give the share of a partly transparent picture's content that could not be seen on it."""
    if len(set(image.getchannel("A").getextrema())) == 1:
        return None
    pixels = np.asarray(image)
    colours, weights = pixels[..., :3].astype(np.int16), pixels[..., 3].astype(np.float32)
    return [float(weights[(np.abs(colours - ground) < FAINT).all(2)].sum() / weights.sum()) for ground in GROUNDS]


def survey(splits: Mapping[str, Sequence[Picture]], origin: object, run: RunScale | None) -> Decoding:
    inspect = partial(_inspect, total=sum(map(len, splits.values())))
    with ThreadPoolExecutor(usable_cores(physical=False)) as threads:
        found = {split: list(threads.map(inspect, pictures)) for split, pictures in splits.items()}
    worst = np.max([[0.0] * len(GROUNDS), *(lost for part in found.values() for _, lost in part if lost)], axis=0)
    ground = GROUNDS[int(worst.clip(0.5).argmin())]  # the first on which most of every picture shows
    samples = {split: [sample for sample, _ in part if sample] for split, part in found.items()}
    return Decoding(span_for(samples, origin, run), ground)


def _inspect(picture: Picture, total: int) -> tuple[Sample | None, list[float] | None]:
    with opened(picture) as image:
        if _is_deep(image):
            return sample_of(np.asarray(image)[None], total, picture), None
        return None, _lost_shares(image.convert("RGBA")) if image.has_transparency_data else None


def choose_shape(pictures: list[Picture], side: int | None) -> tuple[int, int, int]:
    """One channel if every picture is grey; unless `side` is set, the largest one's size up to 64."""
    colour, largest = False, 1
    for picture in pictures:
        with opened(picture) as image:
            colour |= image.mode == "P" or Image.getmodebase(image.mode) != "L"
            largest = max(largest, *image.size)
        if colour and (side or largest >= DEFAULT_SIDE):
            break
    side = side or min(largest, DEFAULT_SIDE)
    return (3 if colour else 1, side, side)
