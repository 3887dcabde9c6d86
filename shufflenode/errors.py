"""The one error that commands print without a traceback."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class UserError(ValueError):
    """Bad input; the message names the cause."""


def near_names(name: str, known: Iterable[str]) -> str:
    """Suggest the likeliest spellings, or list some choices when none is close."""
    names = list(known)
    if close := get_close_matches(name, names, n=4):
        return f"did you mean {', '.join(close)}?"
    return f"choose from {', '.join(names[:25])}{', ...' if len(names) > 25 else ''}"


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f"this needs {error.name}: install shufflenode with its [{extra}] extra") from error


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr, flush=True)
