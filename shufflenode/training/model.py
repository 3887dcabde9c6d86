"""An experiment's preprocessing and network, as one module."""

from copy import deepcopy
from dataclasses import replace
from typing import Self

import torch
from torch import Tensor, nn

from shufflenode.architecture.builder import build_network
from shufflenode.architecture.fillers import fill_weights
from shufflenode.architecture.layout import lay_out_stored
from shufflenode.architecture.modules import AuxiliaryHead
from shufflenode.architecture.summary import describe_network
from shufflenode.data.preprocess import Preprocess
from shufflenode.hashing import derive_seed
from shufflenode.kernels.choice import Kernels
from shufflenode.records.identity import input_shape
from shufflenode.records.record import Data
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.own_code import blaming
from shufflenode.training.hardware import autocast
from shufflenode.training.library_models import LibraryNetwork


class ImageClassifier(nn.Module):
    """Takes (N, C, H, W) images, as uint8 or as floats in 0..1, and gives one score per class."""

    def __init__(self, experiment: Experiment, data: Data, seed: int | None, kernels: Kernels) -> None:
        """With no seed the weights are left to be loaded, so nothing is downloaded."""
        super().__init__()
        spec, classes = experiment.network, len(data.classes)
        self.classes, self.image_shape, self.decoding = data.classes, data.shape, data.decoding
        self.input_shape = input_shape(experiment, data.shape)
        self.preprocess = Preprocess(data.shape, experiment.inputs, _whitens(experiment))
        self.kernels, self.freezes_norm = kernels, experiment.recipe.freeze_norm
        self.network: nn.Module
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_seed(seed, "library"))
            self.layout = None if spec.library else lay_out_stored(spec, self.input_shape, classes)
            self.description = describe_network(spec, self.layout)
            if self.layout:
                self.network = build_network(self.layout, kernels)
                if seed is not None:
                    fill_weights(self.network, experiment.recipe.fillers, seed)
            else:
                self.network = LibraryNetwork(spec, self.input_shape, classes, seed is not None, kernels)
            if spec.code:
                self._suit_own_code()
        if self.kernels.channels_last:
            self.network.to(memory_format=torch.channels_last)
        self.loss_weights = [1.0, *(m.loss_weight for m in self.network.modules() if isinstance(m, AuxiliaryHead))]

    def forward(self, images: Tensor) -> Tensor:
        return self.classify(self.preprocess(images * 255 if images.is_floating_point() else images), "fp32")[0]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.modules() if self.freezes_norm else ():
            if hasattr(module, "running_mean"):
                module.training = False  # not .eval(), which would also stop a shuffle that it holds
        return self

    def classify(self, inputs: Tensor, precision: str) -> tuple[Tensor, ...]:
        """Give the fp32 scores of preprocessed images, then those of any auxiliary heads."""
        if not self.kernels.channels_last:  # .contiguous() would leave one channel's strides as they are
            inputs = inputs.clone(memory_format=torch.contiguous_format)
        with autocast(inputs.device, precision):
            output = self.network(inputs)
        return tuple(scores.float() for scores in (output if isinstance(output, tuple) else (output,)))

    def _suit_own_code(self) -> None:
        """Give lazy modules their weights, and do without channels_last where a `.view` cannot take it."""
        inputs = torch.rand(2, *self.input_shape)
        with torch.no_grad():
            with blaming(f"{self.description} on {'x'.join(map(str, self.input_shape))} images"):
                self.network.eval()(inputs)
            try:
                trial = deepcopy(self.network.train()).to(memory_format=torch.channels_last)
                for training in (True, False):
                    trial.train(training)(inputs.clone(memory_format=torch.channels_last))
            except Exception:  # whatever else is wrong shows again in the plain layout
                self.kernels = replace(self.kernels, channels_last=False)


def _whitens(experiment: Experiment) -> bool:
    library = experiment.network.library
    return experiment.recipe.input == "whiten" and not (library and library.pretrained)
