"""One dry step of a network that has no description, to find its size and its mistakes before training."""

from collections import Counter
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from shufflenode.architecture.description import Shape
from shufflenode.architecture.shapes import spell_shape
from shufflenode.errors import UserError
from shufflenode.kernels.choice import Kernels
from shufflenode.layers.insertion import own_modules, sites_of
from shufflenode.layers.shuffle import CrossMapShuffle, NodeRegulariser, WithinMapShuffle
from shufflenode.records.job import Rehearsal, Size
from shufflenode.records.record import Data
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.own_code import blaming
from shufflenode.training.evaluation import evaluating
from shufflenode.training.library_models import LibraryNetwork
from shufflenode.training.model import ImageClassifier


def rehearse(experiment: Experiment, data: Data) -> Rehearsal:
    model = ImageClassifier(experiment, data, None, Kernels())
    modules = own_modules(model.network.model if isinstance(model.network, LibraryNetwork) else model.network)
    outputs: dict[str, Shape] = {}
    calls: Counter[str] = Counter()

    def note_output(name: str, _module: nn.Module, _inputs: object, output: Any) -> None:
        if isinstance(output, Tensor):
            outputs.setdefault(name, tuple(output.shape[1:]))

    def note_call(name: str, layer: nn.Module, inputs: tuple[Any, ...]) -> None:
        calls[name] += 1
        _check_it_acts(name, layer, tuple(inputs[0].shape[1:]))

    for name, module in modules.items():
        module.register_forward_hook(partial(note_output, name))
    for site in sites_of(model):
        for layer in site:
            layer.register_forward_pre_hook(partial(note_call, site.name))
    with blaming(f"{model.description} on {spell_shape(model.input_shape)} images (see dataset.size)"):
        scores = model.train().classify(torch.rand(2, *model.input_shape), "fp32")[0]
        if scores.shape != (2, len(data.classes)):
            raise UserError(
                f"{model.description} gives {spell_shape(scores.shape[1:])} outputs for {len(data.classes)} classes"
            )
        scores.sum().backward()
    if silent := [site.name for site in sites_of(model) if not calls[site.name]]:
        raise UserError(f"{silent[0]} is never called, so nothing after it would act: choose other sites=")
    leaves = [shape for name, shape in outputs.items() if next(modules[name].children(), None) is None]
    activations = sum(torch.Size(shape).numel() for shape in leaves)
    size = Size(sum(map(torch.numel, model.parameters())), count_multiply_adds(model), activations)
    return Rehearsal(size, [(name, type(modules[name]).__name__, outputs[name]) for name in modules if name in outputs])


def _check_it_acts(site: str, layer: nn.Module, shape: Shape) -> None:
    needs_maps = isinstance(layer, NodeRegulariser | nn.Dropout2d) or type(layer).__name__ == "DropBlock2d"
    if needs_maps and len(shape) != 3:
        problem = "needs feature maps"
    elif isinstance(layer, WithinMapShuffle) and shape[1:] == (1, 1):
        problem = "has nothing to shuffle in maps of 1x1"
    elif isinstance(layer, CrossMapShuffle) and shape[0] == 1:
        problem = "has nothing to shuffle in a single map"
    else:
        return
    advice = "`shufflenode show` lists each module's size"
    raise UserError(f"{site} gives {spell_shape(shape)} values, and {type(layer).__name__} {problem}; {advice}")


def count_multiply_adds(model: ImageClassifier) -> int:
    from torch.utils.flop_counter import FlopCounterMode  # slow to import

    with FlopCounterMode(display=False) as counter, evaluating(model):
        model.classify(torch.zeros(2, *model.input_shape), "fp32")
    return counter.get_total_flops() // 4
