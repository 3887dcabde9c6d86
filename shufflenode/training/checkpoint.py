"""What a checkpoint holds."""

from pathlib import Path
from typing import Any

import msgspec

from shufflenode.training.checkpoint_file import write_checkpoint
from shufflenode.training.history import History
from shufflenode.training.module import Classifier


def save_checkpoint(folder: Path, module: Classifier) -> None:
    history = module.history
    finished = history.step == module.steps
    state = {
        "state_dict": module.model.state_dict(),
        "momentum": {} if finished else module.solver.buffers,
        "rate": module.solver.rate,
        "execution": msgspec.to_builtins(module.execution),
        "history": vars(history) | {"metrics": history.metrics[: history.step].clone()},
    }
    write_checkpoint(folder, state)


def restore(module: Classifier, state: dict[str, Any]) -> None:
    module.model.load_state_dict(state["state_dict"])
    module.solver.set_rate(state["rate"])
    for name, buffer in state["momentum"].items():
        module.solver.buffers[name].copy_(buffer)
    saved = History(**state["history"])
    module.history.metrics[: saved.step] = saved.metrics
    saved.metrics = module.history.metrics
    module.history = saved
