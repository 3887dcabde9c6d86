"""A user's own code, named by its import path."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from shufflenode.errors import UserError, one_line
from shufflenode.settings.schema import Target

# Classes and functions that no other process can import: those of a script, a notebook or a function's body.
UNIMPORTABLE: dict[str, Any] = {}
SCRIPT = "__main__."


def is_import_path(name: str) -> bool:
    return "." in name and all(part.isidentifier() for part in name.split("."))


def path_of(defined: Any) -> str:
    if not hasattr(defined, "__qualname__"):
        raise UserError(f"give the class {type(defined).__name__} itself, not an instance: each run builds its own")
    if defined.__module__ != "__main__" and "<" not in defined.__qualname__:
        return f"{defined.__module__}.{defined.__qualname__}"
    path = SCRIPT + (name := defined.__name__.strip("<>"))
    UNIMPORTABLE.pop(path, None)
    if getattr(sys.modules["__main__"], name, None) is not defined:  # otherwise the name follows each new definition
        UNIMPORTABLE[path] = defined
    return path


def split_target(target: Target) -> tuple[str, dict[str, Any]]:
    if isinstance(target, str):
        return target, {}
    if not isinstance(target.get("_target_"), str):
        raise UserError(f"{target} needs a _target_, such as ideas.Noise")
    return target["_target_"], {key: value for key, value in target.items() if key != "_target_"}


def paths_in(value: Any) -> Iterator[str]:
    """Yield every `_target_` in some keyword arguments."""
    if isinstance(value, dict):
        yield from [str(value["_target_"])] if "_target_" in value else []
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from paths_in(item)


@contextmanager
def searching_here() -> Iterator[None]:
    """Look in the working directory. Python would trust its bytecode after a same-sized edit within a second."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = writes


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report a mistake in someone's own code in one line, with the place where it happened."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        from traceback import extract_tb

        ours = ("site-packages", "<frozen", sys.base_prefix, str(Path(__file__).parent.parent))
        frames = [f for f in extract_tb(error.__traceback__) if not any(part in f.filename for part in ours)]
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise UserError(f"{name}: {one_line(error)}{place}") from error


def locate(path: str) -> Any:
    if path in UNIMPORTABLE:
        return UNIMPORTABLE[path]
    with searching_here(), blaming(f"cannot import {path}"):
        return resolve_name(path)


def call(path: str, /, *arguments: Any, **options: Any) -> Any:
    """Call what `path` names. Its options follow Hydra's convention: `_args_`, `_partial_` and nested `_target_`s."""
    deferred = options.pop("_partial_", False)
    arguments = (*_built(options.pop("_args_", [])), *arguments)
    function = partial(locate(path), *arguments, **_built(options))
    with blaming(path):
        return function if deferred else function()


def _built(value: Any) -> Any:
    if isinstance(value, dict) and "_target_" in value:
        path, options = split_target(value)
        return call(path, **options)
    if isinstance(value, dict):
        return {key: _built(item) for key, item in value.items()}
    return [_built(item) for item in value] if isinstance(value, list) else value
