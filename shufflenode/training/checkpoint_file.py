"""Checkpoint files: plain tensors and numbers, written atomically and checked when read."""

import pickle
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import torch

from shufflenode.errors import UserError, warn
from shufflenode.files import replacing
from shufflenode.records.folder import CHECKPOINT, PREVIOUS_CHECKPOINT
from shufflenode.records.record import DamagedFile

FORMAT = 2


def _optimizer_as_state_dict(state: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the momentum by name. The optimiser numbers the weights first, then the biases."""
    momentum, lr = state.pop("momentum"), state.pop("rate")
    names = sorted(momentum, key=lambda name: name.endswith("bias"))
    buffers = {number: {"momentum_buffer": momentum[name]} for number, name in enumerate(names)}
    return state | {"optimizer": {"state": buffers, "param_groups": [{"base_lr": lr}]} if momentum else None}


MIGRATIONS = {1: _optimizer_as_state_dict}


def write_checkpoint(folder: Path, state: dict[str, Any]) -> None:
    content = BytesIO()  # torch.save reports a full disk as a bare RuntimeError
    torch.save({"format": FORMAT, **state}, content)
    with replacing(folder / CHECKPOINT, keep_as=folder / PREVIOUS_CHECKPOINT) as file:
        file.write(content.getbuffer())


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # torch.load skips the checksums
                raise zipfile.BadZipFile
        state = torch.load(path, map_location="cpu", weights_only=True)
        for old in range(version := state["format"], FORMAT):
            state = MIGRATIONS[old](state) | {"format": old + 1}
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
