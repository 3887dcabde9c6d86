"""How a command's process starts and ends."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from shufflenode.errors import explain_or_raise, say


class Stopped(BaseException):
    pass


def _stop(number: int, _frame: object) -> NoReturn:
    for ignored in (signal.SIGINT, signal.SIGTERM):  # a second signal must not cut the clean-up short
        signal.signal(ignored, signal.SIG_IGN)
    raise Stopped(number)


@contextmanager
def importing_torch() -> Iterator[None]:
    """Nearly all that the import makes is there to stay, so looking for garbage in it is wasted."""
    from shufflenode.machine import limit_thread_spinning

    limit_thread_spinning()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def run_command(command: Callable[[], object]) -> None:
    """Turn signals and bad input into a short message and a non-zero exit."""
    gc.set_threshold(200_000)  # configs and records are many small objects, and little of them is garbage
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a table's ± must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command()
        sys.stdout.flush()
    except Stopped as stopped:
        say("Stopped; the same command continues from here.")
        sys.exit(128 + stopped.args[0])
    except BrokenPipeError:  # as under `| head`
        os._exit(141)
    except Exception as error:
        sys.exit(f"error: {explain_or_raise(error)}")
