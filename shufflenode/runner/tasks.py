"""What runs inside a worker process. Importing this loads torch and Lightning."""

import os
import pickle
import sys
import threading
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from shufflenode.architecture.builder import build_layer
from shufflenode.architecture.description import CHANNELS, walk
from shufflenode.architecture.notation import parse
from shufflenode.data.cache import prepare
from shufflenode.errors import UserError, explain, one_line, warn
from shufflenode.files import write_atomically
from shufflenode.kernels.choice import Kernels
from shufflenode.records.folder import FAILURE
from shufflenode.records.job import Job, Seat
from shufflenode.settings.code_hash import hash_code
from shufflenode.settings.experiment import NetworkSpec
from shufflenode.settings.own_code import SCRIPT, UNIMPORTABLE, locate
from shufflenode.training.hardware import hide_gpus, survey
from shufflenode.training.library_models import LibraryNetwork, weights_size
from shufflenode.training.rehearsal import rehearse
from shufflenode.training.run import run
from shufflenode.training.timing import time_network

# The functions that the command may name.
__all__ = ["attempt", "check_code", "prepare", "rehearse", "run", "survey", "time_network", "weights_size"]


def on_the_cpu(unimportable: bytes, function: str, *arguments: Any) -> Any:
    hide_gpus()
    return with_code(unimportable, function, *arguments)


def with_code(unimportable: bytes, function: str, *arguments: Any) -> Any:
    UNIMPORTABLE.update(pickle.loads(unimportable) if unimportable else {})
    return globals()[function](*arguments)


def check_code(network: NetworkSpec) -> None:
    """Find what mistakes can be found before the images' shape and classes are known."""
    if network.library:
        LibraryNetwork(network, (3, 224, 224), 2, False, Kernels())
        return
    for layer in (layer for layer in walk(parse(network.arch)) if layer.is_own):
        locate(layer.kind) if CHANNELS in layer.options.values() else build_layer(layer, ())


@cache
def _import_as_planned(path: str, planned: str) -> None:
    if not path.startswith(SCRIPT):
        locate(path)
        if hash_code(path) != planned:
            raise UserError(f"the source of {path} has changed since this command began; give the command again")


def attempt(job: Job, folder: Path, seat: Seat) -> str | None:
    """Run the job. A failure comes back as text, so that no traceback keeps its tensors alive."""
    if seat.rendezvous and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # ranks on one machine need no open port
    if seat.device == "cpu":
        hide_gpus()
    # TensorBoard writes on a thread of its own, where a full disk would print a traceback.
    threading.excepthook = lambda failure: warn(f"{folder}: {failure.exc_value}")
    try:
        for path, planned in job.experiment.network.code:
            _import_as_planned(path, planned)
        with_code(job.unimportable, "run", job, folder, seat)
    except Exception as error:
        message = explain(error) or f"{one_line(error)} (traceback in {folder / FAILURE})"
        with suppress(OSError):
            write_atomically(folder / FAILURE, f"{message}\n\n{traceback.format_exc()}".encode())
        return message
    return None
