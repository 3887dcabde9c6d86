"""The one LightningModule."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor
from torch.nn.functional import cross_entropy

from shufflenode.data.batches import Batch, Images
from shufflenode.hashing import derive_seed
from shufflenode.layers.shuffle import NodeRegulariser
from shufflenode.records.job import Seat
from shufflenode.settings.schema import Recipe
from shufflenode.training.hardware import autocast
from shufflenode.training.history import Execution, History
from shufflenode.training.model import Model
from shufflenode.training.ranks import summed
from shufflenode.training.solver import Solver, rate_at

# Enough multiply-adds in one Lightning iteration to hide its overhead, and few enough to stop promptly.
SPAN_WORK = {"cpu": 10**10, "cuda": 10**13}
MAX_SPAN = 64


class Classifier(LightningModule):
    """Lightning's batch is a span of steps; all randomness comes from the seed and the step."""

    def __init__(
        self,
        model: Model,
        images: Images,
        recipe: Recipe,
        seed: int,
        seat: Seat,
        execution: Execution,
        work: int,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.model, self.images, self.recipe = model, images, recipe
        self.seed, self.seat, self.execution = seed, seat, execution
        self.steps_per_epoch = ceil(len(images) / recipe.batch_size)
        self.steps = max(1, round(recipe.epochs * self.steps_per_epoch))
        span = SPAN_WORK[images.device.type] // max(1, work * recipe.batch_size)
        self.span = min(MAX_SPAN, max(1, span))
        self.history = History.empty(self.steps)
        self.solver = Solver(model.network, recipe, rate_at(recipe, 0, self.steps), execution.fast_layers)
        self.objective = torch.compile(self.loss, fullgraph=True) if execution.compiled else self.loss
        self._batches: Iterator[Batch] | None = None
        self._shared_draws = torch.Generator(images.device) if seat.ranks > 1 else None
        for layer in model.modules():
            if isinstance(layer, NodeRegulariser) and not layer.per_sample:
                layer.generator = self._shared_draws

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Give the loss to minimise, and the main head's loss and error rate, with no host synchronisation."""
        inputs = self.model.preprocess(batch.images, batch.draws)
        with autocast(inputs.device, self.execution.precision):
            output = self.model.network(inputs if self.execution.fast_layers else inputs.contiguous())
        heads = output if isinstance(output, tuple) else (output,)
        losses = [cross_entropy(scores.float(), batch.labels) for scores in heads]
        total = losses[0]
        for weight, loss in zip(self.model.loss_weights[1:], losses[1:], strict=True):
            total = total + weight * loss
        return total, torch.stack([losses[0].detach(), (heads[0].argmax(1) != batch.labels).float().mean()])

    def take_step(self, step: int, batch: Batch) -> Tensor:
        self._seed_step(step)
        self.solver.set_rate(rate_at(self.recipe, step, self.steps))
        loss, metrics = self.objective(batch)
        # DDP needs to hear of each backward pass; alone, Lightning's hooks would be mere overhead.
        self.manual_backward(loss) if self.seat.ranks > 1 else loss.backward()
        self.solver.step()
        self.solver.zero_grad()
        return metrics

    def on_train_start(self) -> None:
        torch.set_num_threads(self.execution.threads)  # Lightning's DDP launcher picks a number of its own

    def training_step(self, span: range) -> None:
        if self._batches is None:
            remaining = range(span.start, self.steps)
            self._batches = self.images.shuffled(
                self.recipe.batch_size, self.seed, remaining, self.seat.rank, self.seat.ranks
            )
        metrics = torch.stack([self.take_step(step, next(self._batches)) for step in span])
        self.history.add(summed(metrics, self.seat).cpu() / self.seat.ranks)

    def _seed_step(self, step: int) -> None:
        device = self.images.device
        own = torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
        seed = derive_seed(self.seed, "step", step, 0)
        if self._shared_draws is not None:
            # All ranks shuffle as a lone device would, and each has Dropout masks of its own.
            self._shared_draws.manual_seed(seed)
            seed = derive_seed(self.seed, "step", step, 1 + self.seat.rank)
        own.manual_seed(seed)

    def train_dataloader(self) -> "Spans":
        return Spans(self)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch

    def configure_optimizers(self) -> Solver:
        return self.solver


class Spans:
    """What is left of the current epoch, so that a run can resume in the middle of one."""

    def __init__(self, module: Classifier) -> None:
        self.module = module

    def __iter__(self) -> Iterator[range]:
        module, first = self.module, self.module.history.step
        end = min(module.steps, (first // module.steps_per_epoch + 1) * module.steps_per_epoch)
        for start in range(first, end, module.span):
            yield range(start, min(end, start + module.span))
