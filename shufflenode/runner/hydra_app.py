"""The `@hydra.main` application. It reads its process's command line, so it gets a process of its own.

It serves whatever only Hydra itself can do: its flags, launchers, sweepers, callbacks and job settings.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

from shufflenode.process import run_command
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import CONF

Task = Callable[[Any], Any]


def call_hydra(task: Task, arguments: Sequence[str]) -> int:
    """Give the exit status. `task` is pickled, and gets each job's DictConfig."""
    command = [sys.executable, "-P", "-m", __name__, *arguments]
    sys.stdout.flush()
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        try:
            process.communicate(pickle.dumps(task))
        finally:
            process.terminate()  # if this process was told to stop, that one saves and goes too
    return process.returncode


def _main() -> None:
    import hydra

    from shufflenode.settings.sources import register_with_hydra

    task = pickle.load(sys.stdin.buffer)
    register_with_hydra()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, so that the error is worded as every other is

    @hydra.main(str(CONF), "config")
    def application(config: Any) -> Any:
        return task(config)

    with Composer().wording_errors():
        application()


if __name__ == "__main__":
    run_command(_main)
