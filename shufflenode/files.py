"""Writes that leave either the old file or the whole new one, and locks."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from filelock import BaseFileLock, FileLock, Timeout

from shufflenode.errors import UserError

NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def replacing(path: Path, *, keep_as: Path | None = None, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that becomes `path` once it is complete; the old one can stay as `keep_as`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.{token_hex(4)}.tmp")  # a rename is atomic only within a disk
    try:
        with staged.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if keep_as and path.exists():
            path.replace(keep_as)
        staged.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        staged.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(content)


def file_lock(path: Path) -> BaseFileLock:
    """Give a lock that the system frees when its holder dies, which a mere marker file would outlive."""
    return FileLock(path, fallback_to_soft=False)


def try_lock(path: Path) -> BaseFileLock | None:
    lock = file_lock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
        raise UserError(f"{path.parent} is on a file system without locks (flock): choose another folder") from error
    return lock


@contextmanager
def locked(path: Path) -> Iterator[None]:
    lock = try_lock(path) or file_lock(path).acquire().lock
    try:
        yield
    finally:
        lock.release()
