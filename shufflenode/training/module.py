"""The one LightningModule."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor
from torch.nn.functional import cross_entropy

from shufflenode.data.batches import Batch, Images
from shufflenode.hashing import derive_seed
from shufflenode.layers.shuffle import NodeRegulariser
from shufflenode.records.job import Job, Seat
from shufflenode.training.captured import StaticStep, captures
from shufflenode.training.compiling import compiled
from shufflenode.training.evaluation import Scores, evaluating, score, scores_of
from shufflenode.training.history import Execution, History
from shufflenode.training.mixing import Mixing
from shufflenode.training.model import ImageClassifier
from shufflenode.training.optimizers import lr_at, make_optimizer, set_lr
from shufflenode.training.ranks import share_buffers, summed

# Enough FLOPs in one Lightning iteration to hide its overhead, and few enough to stop promptly.
SPAN_FLOPS = {"cpu": 6e10, "cuda": 6e13, "mps": 1e12}
MAX_SPAN = 64


class TrainingModule(LightningModule):
    """Lightning's batch is a span of steps; all randomness comes from the seed and the step."""

    def __init__(
        self, model: ImageClassifier, images: Images, held_out: Images, job: Job, seat: Seat, execution: Execution
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.model, self.images, self.held_out = model, images, held_out
        self.job, self.recipe, self.seat, self.execution = job, job.experiment.recipe, seat, execution
        self.steps_per_epoch = ceil(len(images) / self.recipe.batch_size)
        self.steps = max(1, round(self.recipe.epochs * self.steps_per_epoch))
        span = SPAN_FLOPS[images.device.type] * job.cost.steps // max(1, job.cost.flops)
        self.span = int(min(MAX_SPAN, max(1, span)))
        self.history = History.empty(self.steps)
        self.mixing = Mixing(self.recipe, len(model.classes))
        self.has_own_code = bool(job.experiment.network.code)
        others_watch = any(not config["_target_"].startswith("shufflenode.") for config in job.observers[1])
        self.calls_hooks = seat.ranks > 1 or others_watch  # otherwise they are mere overhead
        replayable = execution.fast_layers and not self.calls_hooks
        self.captured = replayable and captures(job.experiment, job.trainer, images.device, seat.ranks)
        first_lr = lr_at(self.recipe, 0, self.steps)
        self.optimizer = make_optimizer(model.network, self.recipe, first_lr, execution.fast_layers, self.captured)
        self.objective = compiled(self.loss, execution.threads) if execution.compiled else self.loss
        self._feed: Iterator[Callable[[], Tensor]] | None = None
        self._shared_draws = torch.Generator(images.device) if seat.ranks > 1 else None
        for layer in model.modules():
            if isinstance(layer, NodeRegulariser) and not layer.per_sample:
                layer.generator = self._shared_draws

    @property
    def finished(self) -> bool:
        return self.history.step == self.steps

    @property
    def at_epoch_end(self) -> bool:
        return self.history.step % self.steps_per_epoch == 0

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Give the loss to minimise, and the main head's loss and error rate, with no host synchronisation."""
        inputs, targets = self.mixing(self.model.preprocess(batch.images, batch.draws), batch.labels)
        heads = self.model.classify(inputs, self.execution.precision)
        losses = [cross_entropy(scores, targets, label_smoothing=self.recipe.label_smoothing) for scores in heads]
        total = losses[0]
        for weight, loss in zip(self.model.loss_weights[1:], losses[1:], strict=True):
            total = total + weight * loss
        labels = targets.argmax(1) if self.mixing.blend else batch.labels
        return total, torch.stack([losses[0].detach(), (heads[0].argmax(1) != labels).float().mean()])

    def descend(self, batch: Batch) -> Tensor:
        self.optimizer.zero_grad()
        loss, metrics = self.objective(batch)
        self.manual_backward(loss) if self.calls_hooks else loss.backward()
        if self.recipe.clip_norm:
            torch.nn.utils.clip_grad_norm_(self.parameters(), self.recipe.clip_norm)
        optimizer: Any = self.optimizers() if self.calls_hooks else self.optimizer
        optimizer.step()
        return metrics

    def take_step(self, step: int, descend: Callable[[], Tensor]) -> Tensor:
        self._seed_step(step)
        set_lr(self.optimizer, lr_at(self.recipe, step, self.steps))
        return descend()

    def feed(self, steps: range) -> Iterator[Callable[[], Tensor]]:
        """Yield each step's descent, bound to its batch."""
        share = (self.recipe.batch_size, self.job.seed, steps, self.seat.rank, self.seat.ranks)
        if not self.captured:
            return (partial(self.descend, batch) for batch in self.images.shuffled(*share))
        first: Any = next(self.images.choices(*share))
        inputs: Iterator[Any]
        assemble: Callable[[Any], Batch]
        if self.images.resident is None:  # a graph cannot read a file
            first, inputs, assemble = self.images.batch(first), self.images.shuffled(*share), Batch._make
        else:
            inputs, assemble = self.images.choices(*share), self.images.batch
        static = StaticStep(lambda *tensors: self.descend(assemble(tensors)), first, self.model, self.optimizer)
        return (partial(static, *tensors) for tensors in inputs)

    def training_step(self, span: range) -> None:
        self._feed = self._feed or self.feed(range(span.start, self.steps))
        metrics = torch.stack([self.take_step(step, next(self._feed)) for step in span])
        self.history.add(summed(metrics, self.seat).cpu() / self.seat.ranks)

    def score(self, images: Images) -> Scores:
        share_buffers(self.model, self.seat)
        self._seed_step(-self.history.step)  # an own layer may draw in eval too
        with evaluating(self.model):
            predict = partial(scores_of, self.model, precision=self.execution.precision)
            return score(predict, images, len(self.model.classes), self.seat)

    def _seed_step(self, step: int) -> None:
        device, seed = self.images.device, derive_seed(self.job.seed, "step", step, 0)
        if self._shared_draws is not None:
            # All ranks shuffle as a lone device would, and each has Dropout masks of its own.
            self._shared_draws.manual_seed(seed)
            seed = derive_seed(self.job.seed, "step", step, 1 + self.seat.rank)
        torch.default_generator.manual_seed(seed)
        if device.type != "cpu":
            torch.get_device_module(device).manual_seed(seed)
        if self.has_own_code:
            random.seed(seed)
            np.random.seed(seed % 2**32)

    def on_train_start(self) -> None:
        torch.set_num_threads(self.execution.threads)  # Lightning's DDP launcher picks a number of its own

    def train_dataloader(self) -> "Spans":
        return Spans(self)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimizer


class Spans:
    """What is left of the current epoch, so that a run can resume in the middle of one."""

    def __init__(self, module: TrainingModule) -> None:
        self.module = module

    def __iter__(self) -> Iterator[range]:
        module, first = self.module, self.module.history.step
        end = min(module.steps, (first // module.steps_per_epoch + 1) * module.steps_per_epoch)
        for start in range(first, end, module.span):
            yield range(start, min(end, start + module.span))
