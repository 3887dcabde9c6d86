"""Weights, gradient norms and dead units in TensorBoard."""

import time
from functools import partial
from typing import Any

from torch import Tensor, nn

from shufflenode.training.evaluation import batch_size_for, evaluating, scores_of
from shufflenode.training.loggers import best_effort, boards
from shufflenode.training.metrics import Observer
from shufflenode.training.module import TrainingModule

TIME_SHARE = 0.01
HISTOGRAM_VALUES, HISTOGRAM_BINS = 10_000, 40


class Health(Observer):
    """Looks at the end of an epoch, as often as a hundredth of the training time allows."""

    spent = 0.0

    def on_train_batch_end(self, _trainer: Any, module: Any, *_: Any) -> None:
        if (module.at_epoch_end or module.finished) and self.spent <= TIME_SHARE * module.history.seconds:
            start, self.spent, spent = time.monotonic(), float("inf"), self.spent
            with best_effort("The look at weights and gradients"):
                for board in boards(self.loggers):
                    _log_health(board, module)
                self.spent = spent + time.monotonic() - start


def _log_health(board: Any, module: TrainingModule) -> None:
    """The tags sort after the errors', since HParams opens with the first five."""
    step = module.history.step
    for name, parameter in module.model.network.named_parameters():
        if parameter.dim() > 1:
            values = parameter.detach().flatten()[:: parameter.numel() // HISTOGRAM_VALUES | 1]
            board.add_histogram(f"weights/{name}", values.float().cpu(), step, bins=HISTOGRAM_BINS)
            if parameter.grad is not None:
                board.add_scalar(f"weights_gradient_norm/{name}", parameter.grad.norm(), step)
    for name, share in dead_shares(module).items():
        board.add_scalar(f"weights_dead_units/{name}", 100 * share, step)


def dead_shares(module: TrainingModule) -> dict[str, float]:
    """Give the share of each ReLU's maps or units that stay at zero for one batch of training images."""
    shares: dict[str, float] = {}

    def note(name: str, _relu: nn.Module, _inputs: object, output: Tensor) -> None:
        shares[name] = float((output.amax(dim=[0, *range(2, output.dim())]) <= 0).float().mean())

    relus = [(name, relu) for name, relu in module.model.network.named_modules() if isinstance(relu, nn.ReLU)]
    hooks = [relu.register_forward_hook(partial(note, name)) for name, relu in relus]
    try:
        batch = next(module.images.in_order(min(256, batch_size_for(module.images.row_shape, module.images.device))))
        with evaluating(module.model):
            scores_of(module.model, batch.images, module.execution.precision)
    finally:
        for hook in hooks:
            hook.remove()
    return shares
