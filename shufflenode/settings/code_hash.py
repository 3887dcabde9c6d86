"""The hash by which a user's own code counts in a run's identity. Nothing is imported to find it."""

import ast
import sys
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from shufflenode.errors import UserError
from shufflenode.hashing import digest
from shufflenode.settings.own_code import SCRIPT, locate, searching_here

# Their versions are provenance, as for the shipped networks.
FRAMEWORKS = {"torch", "torchvision", "timm", "numpy", "shufflenode", "__main__", *sys.stdlib_module_names}
INSTALLED = {"site-packages", "dist-packages"}
# What Python adds to a class by itself, and what only says where it stands.
CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "__annotations__", "_abc_impl"}


def hash_code(path: str) -> str:
    """Cover the path's whole package, and each module of the user's that it imports."""
    if path.startswith(SCRIPT):
        return digest(list(_facts(locate(path), set())))
    invalidate_caches()
    package = path.partition(".")[0]
    if package not in FRAMEWORKS and not _sources(package):
        raise UserError(f"cannot import {path}: no {package}.py here, and no installed package {package}")
    return _hash_package(package)


def _sources(package: str) -> list[Path]:
    if package in FRAMEWORKS:
        return []
    with searching_here():
        try:
            spec = find_spec(package)
        except ValueError:  # loaded, but from no file
            return []
    if spec and spec.submodule_search_locations:
        files = (file for folder in spec.submodule_search_locations for file in Path(folder).rglob("*.py"))
        return sorted(file for file in files if ".ipynb_checkpoints" not in file.parts)
    return [Path(spec.origin)] if spec and spec.has_location and spec.origin else []


def _hash_package(first: str) -> str:
    hashes: dict[str, list[str]] = {}
    waiting = [first]
    while waiting:
        if (package := waiting.pop()) in hashes:
            continue
        files = _sources(package)
        installed = bool(files and INSTALLED & set(files[0].parts))
        contents = [] if installed and package != first else [file.read_bytes() for file in files]
        hashes[package] = [sha256(content.replace(b"\r\n", b"\n")).hexdigest() for content in contents]
        if not installed:
            waiting += [name for content in contents for name in _imported(content)]
    return digest({package: found for package, found in hashes.items() if found})


@lru_cache(maxsize=4096)
def _imported(source: bytes) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # importing it will say where
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return [name.partition(".")[0] for name in names]


def _facts(value: Any, seen: set[int]) -> Iterator[str]:
    """Describe what a script or notebook defined, which has no file of its own, and all that it refers to."""
    if isinstance(value, str | bytes | int | float | Path | None):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield from sorted(fact for item in value for fact in _facts(item, seen))
    elif isinstance(value, list | tuple):
        yield from (fact for item in value for fact in _facts(item, seen))
    elif id(value) not in seen:
        seen.add(id(value))
        yield from _facts(_parts(value), seen)


def _parts(value: Any) -> Any:
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if isinstance(value, staticmethod | classmethod | property):
        return value.fget if isinstance(value, property) else value.__func__
    if isinstance(value, ModuleType | type | FunctionType):
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        name = getattr(value, "__qualname__", "")
        if module != "__main__" and ("<" not in name or module.partition(".")[0] in FRAMEWORKS):
            files = _sources(package := module.partition(".")[0])
            return module, name, _hash_package(package) if files and not INSTALLED & set(files[0].parts) else None
    if isinstance(value, type):
        return value.__bases__, sorted((k, v) for k, v in vars(value).items() if k not in CLASS_BOOKKEEPING)
    if isinstance(value, FunctionType):
        used = [(name, value.__globals__[name]) for name in _names(value.__code__) if name in value.__globals__]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, value.__kwdefaults__, used, cells, getattr(value, "__wrapped__", 0)
    if hasattr(value, "__array__"):  # a tensor's pickle holds its address
        array = (value.detach().cpu() if hasattr(value, "detach") else value).__array__()
        return array.shape, sha256(array.tobytes()).hexdigest()
    return type(value), getattr(value, "__dict__", None) or repr(value)


def _names(code: CodeType) -> list[str]:
    inner = (name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant))
    return sorted({*code.co_names, *inner})
