"""How fast this machine takes a network, measured on made-up images."""

import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from shufflenode.records.job import Seat
from shufflenode.records.record import Data
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Trainer
from shufflenode.training.captured import StaticStep, captures
from shufflenode.training.evaluation import evaluating, scores_of
from shufflenode.training.hardware import choose_precision, configure_process
from shufflenode.training.history import Execution
from shufflenode.training.model import ImageClassifier
from shufflenode.training.optimizers import make_optimizer

TRIAL_FLOPS = {"cpu": 3.2e11, "cuda": 1e13, "mps": 1e12}
FEWEST_IMAGES, TRIAL_SECONDS = 8, 0.15


def _fastest(work: Callable[[], object], device: torch.device) -> float:
    """The first calls also wait for memory and for the choice of kernels."""
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < TRIAL_SECONDS:
        start = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def time_network(
    experiment: Experiment, data: Data, multiply_adds: int, trainer: Trainer, seat: Seat
) -> tuple[float, float]:
    """Give the seconds of one training step, and of scoring one image. A large batch is timed in part."""
    device, batch = torch.device(seat.device), experiment.recipe.batch_size // seat.ranks
    configure_process(device, seat.threads)
    precision = choose_precision(device, trainer.precision)
    kernels = Execution(precision, seat.threads, 1, trainer.fast_layers, False).kernels(device)
    model = ImageClassifier(experiment, data, None, kernels).to(device).train()
    captured = trainer.fast_layers and captures(experiment, trainer, device, seat.ranks)
    optimizer = make_optimizer(model.network, experiment.recipe, 1e-9, trainer.fast_layers, captured)
    count = min(batch, max(FEWEST_IMAGES, int(TRIAL_FLOPS[device.type] // max(1, 6 * multiply_adds))))
    images = torch.randint(256, (count, *data.shape[1:], data.shape[0]), dtype=torch.uint8, device=device).permute(
        0, 3, 1, 2
    )
    draws, labels = torch.rand(count, 3, device=device), torch.zeros(count, dtype=torch.int64, device=device)

    def descend(images: Tensor) -> Tensor:
        optimizer.zero_grad()
        heads = model.classify(model.preprocess(images, draws), precision)
        loss = torch.stack([cross_entropy(scores, labels) for scores in heads]).sum()
        loss.backward()
        optimizer.step()
        return loss.detach()

    step = _fastest(partial(StaticStep(descend, [images], model, optimizer) if captured else descend, images), device)
    if count < batch:  # the optimiser's part is the same whatever the batch
        step += (step - _fastest(optimizer.step, device)) * (batch / count - 1)
    with evaluating(model):
        return step, _fastest(lambda: scores_of(model, images, precision), device) / count / seat.ranks
