"""Putting a layer into any model without renaming its weights."""

from copy import deepcopy
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from torch import Tensor, nn

from shufflenode.errors import UserError, near_names

ModelT = TypeVar("ModelT", bound=nn.Module)
INSERTED = "inserted"


def insert(model: ModelT, pattern: str, layer: nn.Module) -> ModelT:
    """Put a copy of `layer` after each module whose name matches the shell-style `pattern`.

    Changes `model` in place and returns it. Of nested matches, the outermost counts.
    """
    for module in _matches(model, pattern).values():
        if not hasattr(module, INSERTED):
            module.add_module(INSERTED, nn.Sequential())
            # A Sequential calls its new last child by itself.
            if not isinstance(module, nn.Sequential):
                module.register_forward_hook(_apply_inserted)
        inserted: Any = getattr(module, INSERTED)
        inserted.append(deepcopy(layer)).train(module.training)
    return model


def _apply_inserted(module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
    return getattr(module, INSERTED)(output)


def _matches(model: nn.Module, pattern: str) -> dict[str, nn.Module]:
    modules = {name: module for name, module in model.named_modules() if INSERTED not in name.split(".")}
    del modules[""]
    found: dict[str, nn.Module] = {}
    outer = None
    for name, module in modules.items():
        if fnmatchcase(name, pattern) and not (outer and name.startswith(outer)):
            if isinstance(module, nn.ModuleList | nn.ModuleDict):
                raise UserError(f"{name} is a container; match the modules in it, such as {name}.*")
            found[name], outer = module, f"{name}."
    if not found:
        raise UserError(f"no module matches {pattern!r}; {near_names(pattern, modules)}")
    return found
