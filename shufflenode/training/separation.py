"""Inter-class separation (ShuffleNode, Figure 2): correlations between the classes' mean features."""

from functools import partial

import torch
from torch import Tensor, nn

from shufflenode.architecture.fillers import weighted_layers
from shufflenode.data.batches import Images
from shufflenode.records.job import Seat
from shufflenode.training.evaluation import batch_size_for, evaluating, scores_of
from shufflenode.training.model import ImageClassifier
from shufflenode.training.ranks import summed


def class_correlations(
    model: ImageClassifier, train: Images, precision: str, seat: Seat
) -> dict[str, list[list[float]]]:
    """Measure the last convolution and the last hidden FC layer, each after its ReLU."""
    hidden = list(weighted_layers(model.network).values())[:-1]
    layers = {"conv" if isinstance(layer, nn.Conv2d) else "fc": layer for layer in hidden}
    features: dict[str, Tensor] = {}

    def keep(name: str, _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        active = output.float().relu()
        features[name] = active.mean(dim=(2, 3)) if name == "conv" else active

    # A class's sum correlates as its mean does.
    sums = {
        name: torch.zeros(len(model.classes), len(layer.weight), dtype=torch.float64) for name, layer in layers.items()
    }
    hooks = [layer.register_forward_hook(partial(keep, name)) for name, layer in layers.items()]
    with evaluating(model):
        for batch in train.in_order(batch_size_for(train.row_shape, train.device), seat.rank, seat.ranks):
            scores_of(model, batch.images, precision)
            for name, values in features.items():
                sums[name].index_add_(0, batch.labels.cpu(), values.cpu().double())
    for hook in hooks:
        hook.remove()
    matrices = {name: summed(total, seat).corrcoef() for name, total in sums.items()}
    return {name: matrix.round(decimals=4).tolist() for name, matrix in matrices.items() if matrix.isfinite().all()}
