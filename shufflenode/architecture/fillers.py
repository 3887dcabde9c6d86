"""Caffe's weight fillers."""

import torch
from torch import nn

from shufflenode.architecture.builder import OWN
from shufflenode.architecture.modules import AuxiliaryHead
from shufflenode.errors import UserError
from shufflenode.hashing import derive_seed
from shufflenode.settings.schema import Filler, Fillers

Weighted = nn.Conv2d | nn.Linear


def weighted_layers(network: nn.Module) -> dict[str, Weighted]:
    """Give the notation's convolutions and FC layers. A user's own layer keeps the weights that it chose."""
    ours = ((name, module) for name, module in network.named_modules() if f".{OWN}" not in f".{name}")
    return {name: module for name, module in ours if isinstance(module, Weighted)}


def fill_weights(network: nn.Module, fillers: Fillers, seed: int) -> None:
    """Seed each layer by its name, so that networks which differ elsewhere still share its weights."""
    layers = weighted_layers(network)
    main_path = [name for name in layers if not name.startswith(("aux", "cross"))]
    if fillers.layers and len(fillers.layers) != len(main_path):
        raise UserError(
            f"recipe.fillers.layers lists {len(fillers.layers)} layers, but the network has {len(main_path)}"
        )
    by_name = dict(zip(main_path, fillers.layers, strict=False))
    heads = [module for module in network.modules() if isinstance(module, AuxiliaryHead)]
    classifiers = [layers[name] for name in main_path[-1:]]
    classifiers += [layer for head in heads for layer in list(weighted_layers(head).values())[-1:]]
    for name, layer in layers.items():
        filler = (
            by_name.get(name)
            or (fillers.classifier if layer in classifiers else None)
            or (fillers.fc if isinstance(layer, nn.Linear) else None)
            or fillers.default
        )
        _fill(layer, filler, torch.Generator().manual_seed(derive_seed(seed, "weights", name)))


def _fill(layer: Weighted, filler: Filler, generator: torch.Generator) -> None:
    match filler.weights:
        case "xavier":  # Caffe's has variance 1 / fan-in, unlike torch's xavier_uniform_
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="linear", generator=generator)
        case "msra":
            nn.init.kaiming_normal_(layer.weight, generator=generator)
        case "msra_fan_out":
            nn.init.kaiming_normal_(layer.weight, mode="fan_out", generator=generator)
        case "torch":
            nn.init.kaiming_uniform_(layer.weight, a=5**0.5, generator=generator)
        case deviation:
            nn.init.normal_(layer.weight, std=deviation, generator=generator)
    if layer.bias is not None:
        nn.init.constant_(layer.bias, filler.bias)
