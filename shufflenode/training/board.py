"""What a run shows in TensorBoard."""

from pathlib import Path
from typing import Any

import torch
from tabulate import tabulate
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams
from torchvision.utils import make_grid

from shufflenode.layers.shuffle import NodeRegulariser
from shufflenode.records.job import Job
from shufflenode.training.evaluation import evaluating
from shufflenode.training.module import Classifier
from shufflenode.training.solver import rate_at

MAX_STEPS_PER_POINT = 1000
SAMPLES = 16
TILE_PIXELS = 96


class Board:
    """Written from the history, so a resumed run replaces its old events and steps only ever rise."""

    def __init__(self, folder: Path, job: Job, module: Classifier) -> None:
        for events in folder.glob("events.out.tfevents.*"):
            events.unlink()
        # A resumed run replays its whole history, which must not wait on a short queue.
        self.writer = SummaryWriter(str(folder), max_queue=10_000, flush_secs=10)
        self.module, self.split = module, job.experiment.evaluate_on
        self.written = 0
        settings: dict[str, Any] = {**job.labels.choices, "seed": job.seed, "arch": module.model.description}
        plain = {name: v if isinstance(v, int | float | str) else str(v) for name, v in settings.items()}
        # Without an experiment summary, TensorBoard takes the columns from all runs, not from the first.
        _, start, _ = hparams(plain, {})
        self.writer._get_file_writer().add_summary(start)
        self.writer.add_text("network", f"    {module.model.description}", 0)
        self.writer.add_image("input/augmented", _tiles(self._sample_inputs()), 0)

    def catch_up(self) -> None:
        module, history = self.module, self.module.history
        while True:
            epoch_end = (self.written // module.steps_per_epoch + 1) * module.steps_per_epoch
            end = min(epoch_end, self.written + MAX_STEPS_PER_POINT, module.steps)
            if end > history.step or end == self.written:
                return
            loss, error = history.mean(self.written, end)
            self.writer.add_scalar("train/loss", loss, end)
            self.writer.add_scalar("train/error", error, end)
            self.writer.add_scalar("train/lr", rate_at(module.recipe, end - 1, module.steps), end)
            for name, value in zip(("error", "loss"), history.scores.get(end, ()), strict=False):
                self.writer.add_scalar(f"{self.split}/{name}", value, end)
            self.written = end

    def _sample_inputs(self) -> Tensor:
        batch = next(self.module.images.shuffled(SAMPLES, self.module.seed, range(1)))
        return self.module.model.preprocess(batch.images, batch.draws)

    def show_shuffle(self) -> None:
        model, step = self.module.model, self.module.history.step
        layer = next((m for m in model.modules() if isinstance(m, NodeRegulariser)), None)
        if layer is None:
            return
        inputs = self._sample_inputs()
        seen: list[Tensor] = []
        with evaluating(model):
            with layer.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[0].relu())):
                model.network(inputs[:1])
            generator = torch.Generator(inputs.device).manual_seed(0)
            after = layer.function(seen[0], layer.rate, generator=generator)
        for name, maps in (("before", seen[0]), ("after", after)):
            tiles = _tiles(maps[0, : 2 * SAMPLES, None], (0.0, float(seen[0].max())))
            self.writer.add_image(f"feature_maps/{name}_{type(layer).__name__}", tiles, step)

    def show_confusion(self, confusion: Tensor) -> None:
        """Rows are true classes and columns predictions; brightness is the root of the row's share."""
        step, classes = self.module.history.step, self.module.model.classes
        shares = (confusion / confusion.sum(1, keepdim=True).clamp_min(1)).sqrt()
        scale = max(1, 400 // len(shares))
        image = shares.repeat_interleave(scale, 0).repeat_interleave(scale, 1)
        self.writer.add_image(f"{self.split}/confusion", image[None], step)
        if len(classes) <= 2 * SAMPLES:
            rows = [[name, *counts] for name, counts in zip(classes, confusion.tolist(), strict=True)]
            table = tabulate(rows, ["true \\ predicted", *classes])
            indented = "\n".join(f"    {line}" for line in table.splitlines())
            self.writer.add_text(f"{self.split}/confusion_counts", indented, step)


def _tiles(images: Tensor, value_range: tuple[float, float] | None = None) -> Tensor:
    scale = TILE_PIXELS / images.shape[-1]
    resized = nn.functional.interpolate(images.float().cpu(), scale_factor=scale, mode="nearest")
    return make_grid(resized, normalize=True, value_range=value_range, pad_value=1)
