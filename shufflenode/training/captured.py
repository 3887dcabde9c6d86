"""The training step on buffers that never move, which a GPU then replays as one CUDA graph."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from shufflenode.data.batches import Batch, Choice, Images

WARM_UP_STEPS = 3


class StaticStep:
    """Make it after any resume, since a graph holds the addresses of the weights and the optimiser's state."""

    def __init__(
        self,
        descend: Callable[[Batch], Tensor],
        images: Images,
        first: Choice,
        model: nn.Module,
        optimizer: torch.optim.Optimizer,
    ) -> None:
        assert first[1] is not None
        self.indices, self.draws = first[0].clone(), first[1].clone()
        self.step = lambda: descend(images.batch((self.indices, self.draws)))
        self.graph: torch.cuda.CUDAGraph | None = None
        if images.device.type == "cuda":
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                self._warm_up(model, optimizer)
            torch.cuda.current_stream().wait_stream(side)
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.metrics = self.step()
        else:
            self._warm_up(model, optimizer)

    def _warm_up(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        """Let libraries allocate and AdamW make its state, then undo the steps in place."""
        weights = deepcopy(model.state_dict())
        moments = {parameter: deepcopy(state) for parameter, state in optimizer.state.items()}
        for _ in range(WARM_UP_STEPS):
            self.step()
        optimizer.zero_grad()
        model.load_state_dict(weights)
        for parameter, state in optimizer.state.items():
            for name, value in state.items():
                value.copy_(moments[parameter][name]) if parameter in moments else value.zero_()

    def __call__(self, choice: Choice) -> Tensor:
        assert choice[1] is not None
        self.indices.copy_(choice[0])
        self.draws.copy_(choice[1])
        if self.graph is None:
            return self.step()
        self.graph.replay()  # it reads the generator's seed anew each time
        return self.metrics.clone()
