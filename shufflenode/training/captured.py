"""The training step on buffers that never move, which a GPU then replays as one CUDA graph."""

import gc
from collections.abc import Callable, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Trainer

WARM_UP_STEPS = 3


def _is_one_graph(experiment: Experiment, ranks: int) -> bool:
    """Host-side draws, a Generator or someone's own Python would be frozen into a graph, or break it."""
    return not (experiment.recipe.mixup or experiment.recipe.cutmix or experiment.network.code or ranks > 1)


def captures(experiment: Experiment, trainer: Trainer, device: torch.device, ranks: int) -> bool:
    """A library's network may decide things on the host too, so it is captured only on request."""
    by_default = device.type == "cuda" and not experiment.network.library
    return (by_default if trainer.capture is None else trainer.capture) and _is_one_graph(experiment, ranks)


class StaticStep:
    """Make it after any resume, since a graph holds the addresses of the weights and the optimiser's state."""

    def __init__(
        self, step: Callable[..., Tensor], inputs: Sequence[Tensor], model: nn.Module, optimizer: torch.optim.Optimizer
    ) -> None:
        self.step, self.inputs = step, [tensor.clone() for tensor in inputs]
        self.graph: torch.cuda.CUDAGraph | None = None
        if inputs[0].is_cuda:
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                self._warm_up(model, optimizer)
            torch.cuda.current_stream().wait_stream(side)
            gc.collect()  # freeing an earlier run's graph in the middle of a capture would break it
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph, stream=side):
                self.metrics = step(*self.inputs)
        else:
            self._warm_up(model, optimizer)

    def _warm_up(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        """Let libraries allocate and AdamW make its state, then undo the steps in place."""
        weights = deepcopy(model.state_dict())
        moments = {parameter: deepcopy(state) for parameter, state in optimizer.state.items()}
        for _ in range(WARM_UP_STEPS):
            self.step(*self.inputs)
        optimizer.zero_grad()
        model.load_state_dict(weights)
        for parameter, state in optimizer.state.items():
            for name, value in state.items():
                value.copy_(moments[parameter][name]) if parameter in moments else value.zero_()

    def __call__(self, *inputs: Tensor) -> Tensor:
        for buffer, tensor in zip(self.inputs, inputs, strict=True):
            buffer.copy_(tensor)
        if self.graph is None:
            return self.step(*self.inputs)
        self.graph.replay()  # it reads the generator's seed anew each time
        return self.metrics.clone()
