"""Averaging over models and crops, which the Cross-Level paper leaves as future work."""

from collections.abc import Sequence

import torch
from torch import Tensor

from shufflenode.data.batches import Images
from shufflenode.data.prepared import Prepared, select_splits
from shufflenode.records.job import Seat
from shufflenode.settings.experiment import Experiment
from shufflenode.training.evaluation import Scores, score
from shufflenode.training.model import Model


def score_together(models: Sequence[Model], data: Prepared, experiment: Experiment, ten_crop: bool) -> Scores:
    device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
    for model in models:
        model.to(device).use_fast_layers(device, "fp32")

    def predict(images: Tensor) -> Tensor:
        log_probabilities = [
            model.network(view).log_softmax(1)
            for model in models
            for view in (model.preprocess.ten_crops(images) if ten_crop else [model.preprocess(images)])
        ]
        return torch.stack(log_probabilities).logsumexp(0)

    with torch.no_grad():
        return score(predict, Images(data, select_splits(data, experiment)[1], device), len(data.classes), Seat(1))
