"""ShuffleNode and Cross-Level. Exports load on first use, so the command line starts without torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shufflenode.api import load_records as load_records
    from shufflenode.api import table as table
    from shufflenode.api import train as train
    from shufflenode.architecture.factory import build as build
    from shufflenode.architecture.factory import create_model as create_model
    from shufflenode.errors import UserError as UserError
    from shufflenode.inference.loading import load_run as load_run
    from shufflenode.layers.insertion import insert as insert
    from shufflenode.layers.shuffle import CrossMapShuffle as CrossMapShuffle
    from shufflenode.layers.shuffle import DropNode as DropNode
    from shufflenode.layers.shuffle import WithinMapShuffle as WithinMapShuffle
    from shufflenode.layers.shuffle import cross_map_shuffle as cross_map_shuffle
    from shufflenode.layers.shuffle import drop_node as drop_node
    from shufflenode.layers.shuffle import within_map_shuffle as within_map_shuffle

_HOMES = {
    "train": "api",
    "table": "api",
    "load_records": "api",
    "UserError": "errors",
    "CrossMapShuffle": "layers.shuffle",
    "DropNode": "layers.shuffle",
    "WithinMapShuffle": "layers.shuffle",
    "cross_map_shuffle": "layers.shuffle",
    "drop_node": "layers.shuffle",
    "within_map_shuffle": "layers.shuffle",
    "insert": "layers.insertion",
    "build": "architecture.factory",
    "create_model": "architecture.factory",
    "load_run": "inference.loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
