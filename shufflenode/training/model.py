"""An experiment's preprocessing and network, as one module."""

import torch
from torch import Tensor, nn

from shufflenode.architecture.builder import build_network
from shufflenode.architecture.fillers import fill_weights
from shufflenode.architecture.modules import AuxiliaryHead, Network
from shufflenode.architecture.shapes import count_multiply_adds
from shufflenode.architecture.summary import describe_network
from shufflenode.data.preprocess import Preprocess
from shufflenode.errors import UserError
from shufflenode.hashing import derive_seed
from shufflenode.layers.fast_conv import pair_convolutions_with_pools, use_fast_convolutions
from shufflenode.records.identity import check_network
from shufflenode.records.record import Data
from shufflenode.settings.experiment import Experiment
from shufflenode.training.library_models import LibraryNetwork


class Model(nn.Module):
    """Takes (N, C, H, W) images, as uint8 or as floats in 0..1, and gives one score per class."""

    def __init__(self, experiment: Experiment, data: Data, seed: int | None, fast: bool = False) -> None:
        """With no seed the weights are left to be loaded, so nothing is downloaded."""
        super().__init__()
        self.classes, self.image_shape = data.classes, data.shape
        library = experiment.network.library
        whiten = experiment.recipe.input == "whiten" and not (library and library.pretrained)
        self.preprocess = Preprocess(data.shape, experiment.inputs, whiten)
        self.steps = check_network(experiment, data.shape, len(data.classes))
        self.description = describe_network(experiment.network, self.steps)
        self.network: nn.Module
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_seed(seed, "library"))
            if library:
                self.network = LibraryNetwork(library, experiment.network.arch, len(data.classes), seed is not None)
            else:
                assert self.steps
                self.network = build_network(self.steps, pool_first=fast)
                if seed is not None:
                    fill_weights(self.network, experiment.recipe.fillers, seed)
        self.loss_weights = [
            1.0,
            *(m.loss_weight for m in self.network.modules() if isinstance(m, AuxiliaryHead)),
        ]

    def forward(self, images: Tensor) -> Tensor:
        return self.network(self.preprocess(images * 255 if images.is_floating_point() else images))

    def use_fast_layers(self, device: torch.device, precision: str) -> None:
        self.network.to(memory_format=torch.channels_last)
        if device.type == "cpu" and precision == "fp32":
            use_fast_convolutions(self.network)
            # The paired backward pass uses one thread, as each run of a table or sweep does.
            if isinstance(self.network, Network) and torch.get_num_threads() == 1:
                pair_convolutions_with_pools(self.network)

    def count_multiply_adds(self) -> int:
        if self.steps:
            return count_multiply_adds(self.steps)
        from torch.utils.flop_counter import FlopCounterMode  # slow to import, and `predict` never counts

        try:
            with FlopCounterMode(display=False) as counter, torch.no_grad():
                self.eval()(torch.zeros(1, *self.image_shape))
        except (RuntimeError, AssertionError) as error:
            size = "x".join(map(str, self.image_shape[1:]))
            raise UserError(f"{self.description} cannot take {size} images (see dataset.size): {error}") from error
        return counter.get_total_flops() // 2
