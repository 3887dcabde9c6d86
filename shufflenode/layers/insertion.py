"""Putting a layer into any model without renaming its weights."""

from copy import deepcopy
from fnmatch import fnmatchcase
from typing import Literal

from torch import Tensor, nn

from shufflenode.errors import UserError, near_names

Channels = Literal["auto", "first", "last"]
INSERTED = "inserted"
CONTAINERS = (nn.Sequential, nn.ModuleList, nn.ModuleDict)


class Site(nn.Sequential):
    """The layers that follow one module. They get its maps as (N, C, H, W), wherever it keeps the channels."""

    name = ""
    channels: Channels = "auto"
    width: int | None = None  # of the last weighted layer before the site
    held_below = False  # whether a module inside the one that it follows holds it
    may_be_last = False  # whether that layer, or the module itself, works on the last axis

    def forward(self, x: Tensor) -> Tensor:
        if not isinstance(x, Tensor):
            raise UserError(f"{self.name} gives a {type(x).__name__}, not feature maps: choose another site")
        if x.dim() == 4 and self._channels_are_last(*x.shape[1:]):
            return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return super().forward(x)

    def _channels_are_last(self, first: int, middle: int, last: int) -> bool:
        if self.channels != "auto":
            return self.channels == "last"
        if first == middle == last:
            if self.may_be_last and first > 1:
                raise UserError(
                    f"{self.name} gives {first}x{first}x{first} values, so any axis could be the channels: "
                    "use another image size, or insert(..., channels='first' or 'last')"
                )
            return False
        if first == self.width != last or middle == last:
            return False
        return last == self.width != first or (first == middle and self.may_be_last)

    def follow(self, module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        if self.held_below and self.training != module.training:  # its holder alone may have been frozen
            self.train(module.training)
        return self(output)


def insert[M: nn.Module](model: M, pattern: str, layer: nn.Module, *, channels: Channels = "auto") -> M:
    """Put a copy of `layer` after each module whose name matches the shell-style `pattern`.

    Changes `model` in place and returns it. Of nested matches, the outermost counts.
    """
    modules, sites = own_modules(model), {site.name: site for site in sites_of(model)}
    for name, module in _matches(modules, pattern).items():
        site = sites[name] if name in sites else _attach_site(name, modules)
        site.channels = channels
        site.append(deepcopy(layer)).train(module.training)
    return model


def sites_of(model: nn.Module) -> list[Site]:
    return [module for module in model.modules() if isinstance(module, Site)]


def own_modules(model: nn.Module) -> dict[str, nn.Module]:
    return {name: module for name, module in model.named_modules() if name and f".{INSERTED}" not in name}


def _attach_site(name: str, modules: dict[str, nn.Module]) -> Site:
    module, site = modules[name], Site()
    inside = [key for key in modules if key == name or key.startswith(f"{name}.")]
    before = list(modules.values())[: list(modules).index(inside[-1]) + 1]
    weighted = next((m for m in reversed(before) if isinstance(getattr(m, "weight", None), nn.Parameter)), None)
    site.name = name
    if weighted and not nn.parameter.is_lazy(weight := weighted.get_parameter("weight")):
        site.width = len(weight)
    on_last_axis = isinstance(weighted, nn.Linear | nn.LayerNorm) and not type(weighted).__name__.endswith("2d")
    site.may_be_last = on_last_axis or type(before[-1]).__name__ == "Permute"
    if type(module).forward is nn.Sequential.forward:
        module.add_module(INSERTED, site)  # runs as its last child, also where the owner loops over the children
        return site
    # A module with a forward of its own may loop over its children, so one that has none holds the site.
    leaves = [key for key in inside if not any(other.startswith(f"{key}.") for other in inside)]
    holder = next((key for key in leaves if not isinstance(modules[key], CONTAINERS)), name)
    modules[holder].add_module(INSERTED + "_above" * (holder.count(".") - name.count(".")), site)
    site.held_below = holder != name
    module.register_forward_hook(site.follow)
    return site


def _matches(modules: dict[str, nn.Module], pattern: str) -> dict[str, nn.Module]:
    found: dict[str, nn.Module] = {}
    outer = None
    for name, module in modules.items():
        if fnmatchcase(name, pattern) and not (outer and name.startswith(outer)):
            if type(module).forward is nn.Module.forward:
                raise UserError(f"{name} is a container; match the modules in it, such as {name}.*")
            found[name], outer = module, f"{name}."
    if not found:
        raise UserError(f"no module matches {pattern!r}; {near_names(pattern, modules)}")
    return found
