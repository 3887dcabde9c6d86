"""What a run will cost, and how many fit this machine at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod

from shufflenode.architecture.shapes import Trace, count_multiply_adds, count_parameters, every_layer
from shufflenode.errors import UserError
from shufflenode.machine import free_memory, gpus_run_side_by_side, usable_cores
from shufflenode.records.job import Cost, Seat, Size, Survey
from shufflenode.records.record import Data
from shufflenode.runner.workers import in_a_worker
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Trainer

PROCESS_BYTES = 10**9
GPU_PROCESS_BYTES = 3 * 10**9  # of the host's memory, with CUDA's libraries
MOST_RUNS_PER_GPU = 12


def size_of(layout: Trace) -> Size:
    activations = sum(prod(placed.output) for placed in every_layer(layout))
    return Size(count_parameters(layout), count_multiply_adds(layout), activations)


def estimate_cost(experiment: Experiment, size: Size, train: int, held_out: int, evaluations: int) -> Cost:
    recipe, inputs = experiment.recipe, experiment.inputs
    train, held_out = min(train, inputs.train_images or train), min(held_out, inputs.eval_images or held_out)
    seen = recipe.epochs * train
    scored = min(evaluations, max(1, recipe.epochs)) * held_out + min(train, seen / 20)
    # Weights come with gradients, momentum and a checkpoint's copy; activations with transforms and gradients.
    memory = PROCESS_BYTES + 4 * (6 * size.parameters + 5 * size.activations * recipe.batch_size)
    return Cost(size.multiply_adds, 6 * size.multiply_adds * seen, seen / recipe.batch_size, scored, memory)


@dataclass(frozen=True)
class Sizing:
    """`slots` has an entry for each run at a time: the device of each of its ranks."""

    slots: list[list[str]]
    threads: int
    trainer: Trainer
    flops: float  # per second and slot, in a dense matrix product
    _timings: dict[object, tuple[float, float]] = field(default_factory=dict)

    def seconds(self, experiment: Experiment, data: Data, cost: Cost, unimportable: bytes = b"") -> float:
        """Time a few steps of the network, once for all the rows that differ only in their regularisers."""
        kind = (cost.multiply_adds, data.shape, experiment.recipe.batch_size, experiment.recipe.input)
        if kind not in self._timings:
            seat = Seat(self.threads, self.slots[0][0], ranks=len(self.slots[0]))
            trial = (experiment, data, cost.multiply_adds, self.trainer, seat)
            task = "on_the_cpu" if seat.device == "cpu" else "with_code"
            self._timings[kind] = in_a_worker(task, unimportable, "time_network", *trial)
        step, scoring = self._timings[kind]
        return cost.steps * step + cost.scored * scoring

    def side_by_side(self, times: Sequence[float]) -> float:
        return max(sum(times) / len(self.slots), *times) if times else 0


def size_pool(trainer: Trainer, costs: Sequence[Cost], survey: Survey | None = None) -> Sizing:
    """Size for all the command's runs, finished or not, so that a rerun gives each the same threads."""
    gpus, gpu_memory, flops = survey or in_a_worker("survey", trainer.accelerator, trainer.precision)
    devices, cores, memory = trainer.devices, usable_cores(), max(cost.memory for cost in costs)
    if gpus and len(gpus) < devices:
        raise UserError(f"this needs {devices} GPU(s), but torch finds {len(gpus)}")
    groups = max(1, len(gpus) // devices)
    if gpus:
        shared = devices == 1 and gpus_run_side_by_side()
        sharing = min(MOST_RUNS_PER_GPU, usable_cores(physical=False) // groups) if shared else 1
        on_the_cards = groups * max(1, min(trainer.runs_per_gpu or sharing, int(gpu_memory // memory)))
        fitting = min(on_the_cards, free_memory() // (GPU_PROCESS_BYTES * devices))
    else:
        fitting = min(cores // ((trainer.threads or 1) * devices), int(free_memory() // (memory * devices)))
    count = max(1, min(trainer.workers or fitting, len(costs)))
    threads = trainer.threads or max(1, cores // (count * devices))
    slots = [gpus[slot % groups * devices :][:devices] or ["cpu"] * devices for slot in range(count)]
    return Sizing(slots, threads, trainer, flops * devices * (1 if gpus else threads))
