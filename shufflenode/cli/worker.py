"""What runs inside a worker process. Importing this loads torch and Lightning."""

import multiprocessing
import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

from shufflenode.cli.messages import explain
from shufflenode.errors import warn
from shufflenode.files import write_atomically
from shufflenode.records.folder import FAILURE
from shufflenode.records.job import Job, Seat
from shufflenode.training.hardware import survey
from shufflenode.training.run import run

__all__ = ["attempt", "follow_parent", "survey"]


def follow_parent() -> None:
    """Exit when the command does, even if it was killed with no chance to say so."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def attempt(job: Job, folder: Path, seat: Seat) -> str | None:
    """Run the job. A failure comes back as text, so that no traceback keeps its tensors alive."""
    if seat.rendezvous and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # ranks on one machine need no open port
    # TensorBoard writes on a thread of its own, where a full disk would print a traceback.
    threading.excepthook = lambda failure: warn(f"{folder}: {failure.exc_value}")
    try:
        run(job, folder, seat)
    except Exception as error:
        message = explain(error) or f"{type(error).__name__}: {error} (traceback in {folder / FAILURE})"
        with suppress(OSError):
            write_atomically(folder / FAILURE, f"{message}\n\n{traceback.format_exc()}".encode())
        return message
    return None
