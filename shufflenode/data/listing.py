"""What in a folder is a picture, what is litter, and what is neither."""

import os
from collections.abc import Iterator
from pathlib import Path

# Includes formats that Pillow needs a plug-in for: better named in an error than skipped.
IMAGE_SUFFIXES = {
    *("jpg", "jpeg", "jpe", "jfif", "png", "apng", "bmp", "dib", "gif", "tif", "tiff", "webp", "avif"),
    *("ppm", "pgm", "pbm", "pnm", "jp2", "j2k", "tga", "pcx", "ico", "qoi", "mpo", "heic", "heif", "jxl"),
}
LITTER = {"__MACOSX", "@eaDir", "Icon\r", "Icon_", "Thumbs.db", "desktop.ini", "__pycache__"}


def is_image_name(name: str) -> bool:
    return "." in name and name.rpartition(".")[2].lower() in IMAGE_SUFFIXES


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """List a folder without what operating systems and notebooks leave in it."""
    with os.scandir(folder) as found:
        kept = [entry for entry in found if not entry.name.startswith(".") and entry.name not in LITTER]
    return sorted(kept, key=lambda entry: entry.name)


def subfolders(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in entries(folder) if entry.is_dir()]


def image_files(folder: str | Path, unread: list[str] | None = None) -> Iterator[str]:
    """Yield the pictures at any depth, and add the other files to `unread`."""
    for entry in entries(folder):
        if entry.is_dir():
            yield from image_files(entry.path, unread)
        elif is_image_name(entry.name) or ("." not in entry.name and not entry.name.isupper()):
            yield entry.path
        elif unread is not None:
            unread.append(entry.path)


def loose_images(folder: Path) -> list[str]:
    return [entry.path for entry in entries(folder) if entry.is_file() and is_image_name(entry.name)]
