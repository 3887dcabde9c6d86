"""Atomic checkpoints of plain tensors and numbers."""

import pickle
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
import torch

from shufflenode.errors import UserError, warn
from shufflenode.files import replacing
from shufflenode.records.folder import CHECKPOINT, PREVIOUS_CHECKPOINT
from shufflenode.records.record import DamagedFile
from shufflenode.training.history import History
from shufflenode.training.module import Classifier

FORMAT = 1


def save_checkpoint(folder: Path, module: Classifier) -> None:
    history = module.history
    finished = history.step == module.steps
    state = {
        "format": FORMAT,
        "state_dict": module.model.state_dict(),
        "momentum": {} if finished else module.solver.buffers,
        "rate": module.solver.rate,
        "execution": msgspec.to_builtins(module.execution),
        "history": vars(history) | {"metrics": history.metrics[: history.step].clone()},
    }
    content = BytesIO()  # torch.save reports a full disk as a bare RuntimeError
    torch.save(state, content)
    with replacing(folder / CHECKPOINT, keep_as=folder / PREVIOUS_CHECKPOINT) as file:
        file.write(content.getbuffer())


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # torch.load skips the checksums
                raise zipfile.BadZipFile
        state = torch.load(path, map_location="cpu", weights_only=True)
        version = state["format"]
    except (
        zipfile.BadZipFile,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise DamagedFile(f"{path} is damaged") from error
    if version > FORMAT:
        raise UserError(f"{path} has checkpoint format {version}: upgrade shufflenode to read it")
    return state


def newest_checkpoint(folder: Path) -> dict[str, Any] | None:
    for path in (folder / CHECKPOINT, folder / PREVIOUS_CHECKPOINT):
        if path.exists():
            try:
                return read_checkpoint(path)
            except DamagedFile as error:
                warn(f"{error}; going back to an earlier state")
    return None


def restore(module: Classifier, state: dict[str, Any]) -> None:
    module.model.load_state_dict(state["state_dict"])
    module.solver.set_rate(state["rate"])
    for name, buffer in state["momentum"].items():
        module.solver.buffers[name].copy_(buffer)
    saved = History(**state["history"])
    module.history.metrics[: saved.step] = saved.metrics
    saved.metrics = module.history.metrics
    module.history = saved
