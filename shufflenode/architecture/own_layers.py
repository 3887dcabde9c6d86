"""A layer that the user wrote. Only building it, or asking for its shape, imports the user's code."""

from typing import Any

from shufflenode.architecture.description import CHANNELS, Layer, Shape
from shufflenode.errors import UserError
from shufflenode.settings.own_code import blaming, call


def split_arguments(layer: Layer, shape: Shape) -> tuple[list[Any], dict[str, Any]]:
    """Options that were given by position are named by their number."""
    if not shape and CHANNELS in layer.options.values():
        raise UserError(f"{layer.kind}: `{CHANNELS}` is known only in the notation; at sites=, use a lazy module")
    values = {name: shape[0] if value == CHANNELS else value for name, value in layer.options.items()}
    named = {name: value for name, value in values.items() if not name.isdigit()}
    return [value for name, value in values.items() if name.isdigit()], named


def build_own(layer: Layer, shape: Shape) -> Any:
    from torch import nn

    arguments, options = split_arguments(layer, shape)
    if not isinstance(module := call(layer.kind, *arguments, **options), nn.Module):
        raise UserError(f"{layer.kind} gives a {type(module).__name__}; a layer must be a torch.nn.Module")
    return module


def shape_by_dry_run(layer: Layer, shape: Shape) -> Shape:
    import torch

    with torch.random.fork_rng(devices=[]), torch.no_grad():
        module = build_own(layer, shape)
        with blaming(f"{layer.kind} on {'x'.join(map(str, shape))} values"):
            output = module(torch.rand(2, *shape))
    if not isinstance(output, torch.Tensor) or output.dim() < 2 or len(output) != 2:
        raise UserError(f"{layer.kind} must give a tensor with one entry for each image of the batch")
    return tuple(output.shape[1:])
