"""Errors and warnings, as people read them."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class UserError(ValueError):
    """Bad input; the message names the cause."""


def explain(error: BaseException) -> str | None:
    """Give a short message for bad input or a fault of the machine, and None for a bug."""
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return str(error) if isinstance(error, UserError) else None


def explain_or_raise(error: Exception) -> str:
    if (message := explain(error)) is None:
        raise error
    return message


def one_line(error: BaseException) -> str:
    """Word an error of someone else's code."""
    first_line = str(error).strip().partition("\n")[0]
    return explain(error) or f"{type(error).__name__}: {first_line}"


def near_names(name: str, known: Iterable[str]) -> str:
    """Suggest the likeliest spellings, or list some choices when none is close."""
    names = list(known)
    if close := get_close_matches(name, names, n=4):
        return f"did you mean {', '.join(close)}?"
    return f"choose from {some_of(names, 25)}"


def some_of(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f"this needs {error.name}: install shufflenode with its [{extra}] extra") from error


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"warning: {message}")
