"""What shufflenode is timed against: the same network and solver, written the usual way."""

import json
import logging
import sys
import time
import warnings
from copy import copy
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

from shufflenode.architecture.builder import build_network
from shufflenode.architecture.fillers import fill_weights
from shufflenode.kernels.choice import Kernels
from shufflenode.kernels.response_norm import ResponseNorm
from shufflenode.layers.shuffle import CrossMapShuffle, WithinMapShuffle
from shufflenode.records.identity import check_network, experiment_of
from shufflenode.settings.compose import Composer
from shufflenode.settings.schema import Config
from shufflenode.training.hardware import has_native_bf16

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
WARM_UP_STEPS = 8
_cifar = cache(datasets.CIFAR10)


class WhereShuffle(nn.Module):
    def __init__(self, rate: float, across_maps: bool) -> None:
        super().__init__()
        self.rate, self.across_maps = rate, across_maps

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        _, maps, height, width = x.shape
        if self.across_maps:
            shuffled = x[:, torch.randperm(maps, device=x.device)]
            return torch.where(torch.rand(height, width, device=x.device) < self.rate, shuffled, x)
        shuffled = x.flatten(2)[:, :, torch.randperm(height * width, device=x.device)].reshape(x.shape)
        return torch.where(torch.rand(maps, 1, 1, device=x.device) < self.rate, shuffled, x)


def plain_network(config: Config) -> nn.Module:
    experiment = experiment_of(config)
    assert config.dataset.shape and config.dataset.classes
    layout = check_network(experiment, config.dataset.shape, config.dataset.classes)
    assert layout
    network = build_network(layout, Kernels(pool_first=False))
    fill_weights(network, experiment.recipe.fillers, 0)
    for name, module in list(network.named_children()):
        if isinstance(module, CrossMapShuffle | WithinMapShuffle):
            setattr(network, name, WhereShuffle(module.rate, isinstance(module, CrossMapShuffle)))
        elif isinstance(module, ResponseNorm):
            setattr(network, name, nn.LocalResponseNorm(5))
    return network


class StockModule(LightningModule):
    """As `expert`, it adds channels_last, and bf16 where the hardware has it."""

    def __init__(self, config: Config, expert: bool) -> None:
        super().__init__()
        self.recipe = config.recipe
        self.layout = torch.channels_last if expert else torch.contiguous_format
        self.network = plain_network(config).to(memory_format=self.layout)
        self.step_times: list[float] = []

    def training_step(self, batch: list[Tensor]) -> Tensor:
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        self.step_times.append(time.perf_counter())
        output = self.network(batch[0].contiguous(memory_format=self.layout))
        scores, *heads = output if isinstance(output, tuple) else (output,)
        loss = cross_entropy(scores, batch[1]) + 0.3 * sum(cross_entropy(head, batch[1]) for head in heads)
        self.log("train/loss", loss)
        return loss

    def validation_step(self, batch: list[Tensor]) -> None:
        scores = self.network(batch[0].contiguous(memory_format=self.layout))
        self.log("test/error", (scores.argmax(1) != batch[1]).float().mean())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        recipe = self.recipe
        return torch.optim.SGD(self.parameters(), recipe.lr, recipe.momentum, weight_decay=recipe.weight_decay)


def _trainer(expert: bool, **options: Any) -> Trainer:
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    precision: Any = "bf16-mixed" if expert and has_native_bf16(DEVICE) else "32-true"
    return Trainer(devices=1, precision=precision, num_sanity_val_steps=0, **quiet, **options)


def cifar_loader(config: Config, train: bool, workers: int) -> DataLoader[Any]:
    augment = [transforms.RandomCrop(32, 4), transforms.RandomHorizontalFlip()] if train and config.augment else []
    normalise = [transforms.ToTensor(), transforms.Normalize((0.491, 0.482, 0.447), (0.247, 0.243, 0.262))]
    data = copy(_cifar(config.data_dir, train))
    data.transform = transforms.Compose(augment + normalise)
    options = {"persistent_workers": True, "multiprocessing_context": "fork"} if workers else {}
    return DataLoader(
        data, config.recipe.batch_size, train, num_workers=workers, pin_memory=DEVICE.type == "cuda", **options
    )


def cifar_step_seconds(overrides: list[str], expert: bool, workers: int, steps: int) -> float:
    config = Composer().compose(overrides).config
    module = StockModule(config, expert)
    _trainer(expert, max_steps=WARM_UP_STEPS + steps + 1).fit(module, cifar_loader(config, True, workers))
    return (module.step_times[-1] - module.step_times[WARM_UP_STEPS]) / steps


def cifar_test_seconds(overrides: list[str], expert: bool, workers: int) -> float:
    config = Composer().compose(overrides).config
    module, loader, trainer = StockModule(config, expert), cifar_loader(config, False, workers), _trainer(expert)
    start = time.perf_counter()
    trainer.validate(module, loader, verbose=False)
    return time.perf_counter() - start


def network_step_seconds(overrides: list[str], expert: bool, steps: int) -> float:
    """Time the step alone, on ready-made input, so that loading costs the peer nothing."""
    config = Composer().compose(overrides).config
    assert config.dataset.shape
    side, samples = config.model.crop or config.dataset.shape[1], experiment_of(config).recipe.batch_size
    batch = [torch.randn(samples, 3, side, side, device=DEVICE), torch.randint(10, (samples,), device=DEVICE)]
    module = StockModule(config, expert)
    _trainer(expert, max_epochs=1).fit(module, iter([batch] * (steps + 2)))
    return median(later - earlier for earlier, later in pairwise(module.step_times[1:]))


def main() -> None:
    """A whole stock process: train and test for some epochs, and print how long that part took."""
    workers, epochs, *overrides = sys.argv[1:]
    config = Composer().compose(overrides).config
    loaders = [cifar_loader(config, train, int(workers)) for train in (True, False)]
    module, trainer = StockModule(config, expert=False), _trainer(False, max_epochs=int(epochs))
    start = time.perf_counter()
    trainer.fit(module, *loaders)
    print(json.dumps(time.perf_counter() - start))


if __name__ == "__main__":
    main()
