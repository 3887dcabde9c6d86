"""shufflenode's step by itself, and a bare loop around the same tuned network."""

import time
from statistics import median

import torch
from torch.nn.functional import cross_entropy

from shufflenode.machine import usable_cores
from shufflenode.records.job import Seat
from shufflenode.runner.planning import Planner
from shufflenode.settings.compose import Composer
from shufflenode.training.hardware import autocast, choose_precision, hardware_name, matrix_product_flops
from shufflenode.training.module import TrainingModule
from shufflenode.training.run import set_up

DEVICE = "cuda:0" if torch.cuda.is_available() else "cpu"


def module_of(overrides: list[str]) -> TrainingModule:
    return set_up(Planner().job(Composer().compose(overrides)), Seat(usable_cores(), DEVICE))


def machine() -> dict[str, str | float]:
    device = torch.device(DEVICE)
    precision = choose_precision(device, "auto")
    rate = max(matrix_product_flops(device, precision, side) for side in ((1024, 2048) if DEVICE == "cpu" else (8192,)))
    cores = usable_cores()
    return {
        "hardware": hardware_name(device),
        "cores": cores,
        "precision": precision,
        "flops": rate,
        "torch": str(torch.__version__),
    }


def step_seconds(overrides: list[str], steps: int, warm_up: int) -> float:
    """Time our step, with its batch, normalisation and augmentation."""
    module, times = module_of(overrides), []
    feed = module.feed(range(warm_up + steps))
    for step in range(warm_up + steps):
        start = time.perf_counter()
        module.take_step(step, next(feed)).tolist()
        times.append(time.perf_counter() - start)
    return median(times[warm_up:])


def bare_epoch_seconds(overrides: list[str]) -> float:
    """No Lightning, seeding, metrics or schedule, on data normalised beforehand; the test pass is included."""
    module = module_of(overrides)
    network, recipe, images = module.model.network, module.recipe, module.images
    inputs = torch.cat([module.model.preprocess.normalise(batch.images) for batch in images.in_order(1000)])
    solver = torch.optim.SGD(
        network.parameters(), recipe.lr, recipe.momentum, weight_decay=recipe.weight_decay, fused=True
    )

    def epoch(count: int) -> None:
        for chosen in torch.randperm(len(inputs), device=inputs.device)[:count].split(recipe.batch_size):
            with autocast(inputs.device, module.execution.precision):
                scores = network.train()(inputs.index_select(0, chosen).permute(0, 3, 1, 2))
            cross_entropy(scores.float(), images.labels[chosen]).backward()
            solver.step()
            solver.zero_grad()
        with torch.no_grad(), autocast(inputs.device, module.execution.precision):
            parts = inputs[: count // 5].split(recipe.batch_size)
            torch.cat([network.eval()(part.permute(0, 3, 1, 2)).argmax(1) for part in parts]).tolist()

    epoch(20 * recipe.batch_size)
    start = time.perf_counter()
    epoch(len(inputs))
    return time.perf_counter() - start
