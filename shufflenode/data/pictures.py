"""Decoding one image, the same way for training and for prediction."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from shufflenode.data.contents import Picture
from shufflenode.errors import UserError

# Pillow reads EPS by running Ghostscript, which files from elsewhere should not reach.
Image.init()
FORMATS = [name for name in Image.OPEN if name != "EPS"]
DEFAULT_SIDE = 64
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def decode(picture: Picture, content: bytes, shape: tuple[int, ...]) -> np.ndarray:
    """Give upright uint8 pixels (H, W, C), squashed to `shape` (C, H, W)."""
    channels, height, width = shape
    try:
        image: Image.Image = Image.open(BytesIO(content), formats=FORMATS)
        image.draft(None, (2 * max(height, width),) * 2)  # a JPEG can skip the detail that we would discard
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return resize(_flattened(image).convert("L" if channels == 1 else "RGB"), height, width)
    except UNREADABLE as error:
        raise _unreadable(picture, error) from error


def resize(image: Image.Image, height: int, width: int) -> np.ndarray:
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).reshape(height, width, -1)


def _flattened(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # convert() would clip 16-bit values to white
        return Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.mode == "F":
        values = np.asarray(image)
        if not (values.min() >= 0 and values.max() <= 1):
            raise ValueError("floating-point pixels must lie in 0..1")
        return Image.fromarray(np.rint(values * 255).astype(np.uint8))
    if image.has_transparency_data:  # dropping alpha would turn black strokes on nothing into plain black
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def choose_shape(pictures: list[Picture], side: int | None) -> tuple[int, int, int]:
    """One channel if every picture is grey; unless `side` is set, the largest one's size up to 64."""
    colour, largest = False, 1
    for picture in pictures:
        try:
            file = BytesIO(picture.read()) if picture.member else picture.path
            with Image.open(file, formats=FORMATS) as image:
                colour |= image.mode == "P" or Image.getmodebase(image.mode) != "L"
                largest = max(largest, *image.size)
        except UNREADABLE as error:
            raise _unreadable(picture, error) from error
        if colour and (side or largest >= DEFAULT_SIDE):
            break
    side = side or min(largest, DEFAULT_SIDE)
    return (3 if colour else 1, side, side)


def _unreadable(picture: Picture, error: Exception) -> UserError:
    reason = "not a format that Pillow reads" if isinstance(error, Image.UnidentifiedImageError) else error
    return UserError(f"cannot read the image {picture}: {reason}")
