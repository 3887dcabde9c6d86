"""The `shufflenode` command."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

from shufflenode.cli.messages import explain
from shufflenode.errors import UserError, near_names

# Command -> (module, what it does). A module is imported only when its command is called.
COMMANDS = {
    "table": ("table", "train what a table lacks, then print and write it"),
    "train": ("train", "train one run, or a sweep with -m (a Hydra application)"),
    "sweep": ("train", "run one of the ready sweeps"),
    "compare": ("table", "the paper's six-way comparison, for any data and network"),
    "figure2": ("table", "inter-class separation on MNIST"),
    "tables": ("collect", "regenerate the tables from records; trains nothing"),
    "report": ("collect", "sweeps, verdicts and one HTML page"),
    "status": ("status", "what is done, running, failed and missing"),
    "show": ("show", "a network's layers, shapes and size, or a drawing of it"),
    "predict": ("use", "label image files with a finished run"),
    "evaluate": ("use", "score finished runs together, or with ten crops"),
    "export": ("use", "write a finished run as safetensors or ONNX"),
}
USAGE = "\n".join(
    [
        "usage: shufflenode COMMAND [ARGUMENT ...]\n",
        *(f"  {name:<10}{summary}" for name, (_, summary) in COMMANDS.items()),
        "\nEach command has its own --help.",
    ]
)


class Stopped(BaseException):
    pass


def _stop(number: int, _frame: object) -> NoReturn:
    for ignored in (signal.SIGINT, signal.SIGTERM):  # a second signal must not cut the clean-up short
        signal.signal(ignored, signal.SIG_IGN)
    raise Stopped(number)


def dispatch(arguments: list[str]) -> None:
    command, *rest = arguments or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
    elif command == "--version":
        print(import_module("importlib.metadata").version("shufflenode"))
    elif command in COMMANDS:
        getattr(import_module(f"shufflenode.cli.{COMMANDS[command][0]}"), command)(rest)
    else:
        raise UserError(f"no command {command!r}; {near_names(command, COMMANDS)}")


def main() -> None:
    gc.set_threshold(200_000)  # configs and records are many small objects, and little of them is garbage
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a table's ± must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        dispatch(sys.argv[1:])
        sys.stdout.flush()
    except Stopped as stopped:
        print("Stopped; the same command continues from here.", file=sys.stderr)
        sys.exit(128 + stopped.args[0])
    except BrokenPipeError:  # as under `| head`
        os._exit(141)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        sys.exit(f"error: {message}")
