"""The pictures that a run shows in TensorBoard."""

import torch
from PIL import Image, ImageDraw, ImageFont
from tabulate import tabulate
from torch import Tensor, nn
from torchvision.transforms.functional import pil_to_tensor
from torchvision.utils import make_grid

from shufflenode.layers.shuffle import NodeRegulariser
from shufflenode.training.evaluation import Scores, evaluating
from shufflenode.training.loggers import best_effort, boards
from shufflenode.training.metrics import Observer
from shufflenode.training.module import TrainingModule

SAMPLES = 16
TILE_PIXELS = 96
MOST_NAMED_CLASSES, MOST_COUNTED_CLASSES = 128, 32
NAME_PIXELS, MATRIX_PIXELS = 110, 240  # together, the width of a card in TensorBoard


class Pictures(Observer):
    def on_run_start(self, module: TrainingModule) -> None:
        for board in boards(self.loggers):
            with best_effort("The picture of the inputs"):
                board.add_text("network", f"    {module.model.description}", 0)
                board.add_image("input/augmented", _tiles(_sample_inputs(module)), 0)

    def on_run_end(self, module: TrainingModule, held_out: Scores, train: Scores) -> None:
        split, classes, step = module.job.experiment.evaluate_on, module.model.classes, module.history.step
        for board in boards(self.loggers):
            with best_effort("The picture of the shuffle"):
                for name, tiles in _around_first_shuffle(module).items():
                    board.add_image(f"feature_maps/{name}", tiles, step)
            with best_effort("The confusion matrix"):
                board.add_image(f"{split}/confusion", _confusion_picture(held_out.confusion, classes), step)
                if len(classes) <= MOST_COUNTED_CLASSES:
                    rows = [[name, *counts] for name, counts in zip(classes, held_out.confusion.tolist(), strict=True)]
                    lines = tabulate(rows, ["true \\ predicted", *classes], disable_numparse=True).splitlines()
                    board.add_text(f"{split}/confusion_counts", "\n".join(f"    {line}" for line in lines), step)


def _sample_inputs(module: TrainingModule) -> Tensor:
    batch = next(module.images.shuffled(SAMPLES, module.job.seed, range(1)))
    return module.model.preprocess(batch.images, batch.draws)


def _around_first_shuffle(module: TrainingModule) -> dict[str, Tensor]:
    model = module.model
    seen: list[tuple[NodeRegulariser, Tensor]] = []
    layers = [layer for layer in model.modules() if isinstance(layer, NodeRegulariser)]
    hooks = [layer.register_forward_pre_hook(lambda m, inputs: seen.append((m, inputs[0].relu()))) for layer in layers]
    with evaluating(model):
        if layers:
            model.classify(_sample_inputs(module)[:2], "fp32")
    for hook in hooks:
        hook.remove()
    if not seen:  # a shuffle in an auxiliary head runs in training alone
        return {}
    layer, before = seen[0][0], seen[0][1].cpu()
    after = layer.function(before, layer.rate, generator=torch.Generator().manual_seed(0))
    return {
        f"{name}_{type(layer).__name__}": _tiles(maps[0, : 2 * SAMPLES, None], (0.0, float(before.max())))
        for name, maps in (("before", before), ("after", after))
    }


def _confusion_picture(confusion: Tensor, classes: tuple[str, ...]) -> Tensor:
    """Rows are true classes and columns predictions; darkness is the root of the row's share."""
    shares = (confusion / confusion.sum(1, keepdim=True).clamp_min(1)).sqrt()
    matrix = Image.fromarray((255 * (1 - shares)).byte().numpy())
    if len(classes) > MOST_NAMED_CLASSES:
        return pil_to_tensor(matrix)
    cell = max(12, MATRIX_PIXELS // len(classes))
    side, font = cell * len(classes), ImageFont.load_default(11)
    names = Image.new("L", (NAME_PIXELS, side), "white")
    for row, name in enumerate(classes):
        ImageDraw.Draw(names).text((NAME_PIXELS - 4, (row + 0.5) * cell), " ".join(name.split())[:18], 0, font, "rm")
    picture = Image.new("L", (NAME_PIXELS + side,) * 2, "white")
    picture.paste(names, (0, 0))
    picture.paste(names.rotate(90, expand=True), (NAME_PIXELS, side))
    picture.paste(matrix.resize((side, side), Image.Resampling.NEAREST), (NAME_PIXELS, 0))
    ImageDraw.Draw(picture).text((4, side + 8), "rows: true\ncolumns: predicted", 90, font)
    return pil_to_tensor(picture)


def _tiles(images: Tensor, value_range: tuple[float, float] | None = None) -> Tensor:
    scale = TILE_PIXELS / images.shape[-1]
    resized = nn.functional.interpolate(images.float().cpu(), scale_factor=scale, mode="nearest")
    return make_grid(resized, normalize=True, value_range=value_range, pad_value=1)
