"""The `shufflenode` command."""

import sys
from importlib import import_module

from shufflenode.errors import UserError, near_names
from shufflenode.process import run_command

# Each command is the `main` of the module of its name, which is imported only when it is called.
COMMANDS = {
    "table": "train what a table lacks, then print and write it",
    "train": "train one run, or a sweep with -m (a Hydra application)",
    "sweep": "run one of the ready sweeps",
    "compare": "the paper's six-way comparison, for any data, network and method",
    "figure2": "inter-class separation on MNIST",
    "tables": "regenerate the tables from records; trains nothing",
    "report": "sweeps, verdicts and one HTML page",
    "status": "what is done, running, failed and missing, and what the rest costs",
    "show": "a network's layers, shapes and size, or a drawing of it",
    "predict": "label image files with a finished run",
    "evaluate": "score finished runs on their own or other data",
    "export": "write a finished run as safetensors or ONNX",
}
TABLES = ("compare", "figure2")
USAGE = "\n".join(
    [
        "usage: shufflenode COMMAND [ARGUMENT ...]\n",
        *(f"  {name:<10}{summary}" for name, summary in COMMANDS.items()),
        "\nEach command has its own --help.",
    ]
)


def dispatch(arguments: list[str]) -> None:
    command, *rest = arguments or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
    elif command == "--version":
        print(import_module("importlib.metadata").version("shufflenode"))
    elif command in TABLES:
        dispatch(["table", command, *rest])
    elif command in COMMANDS:
        import_module(f"shufflenode.cli.{command}").main(rest)
    else:
        raise UserError(f"no command {command!r}; {near_names(command, COMMANDS)}")


def main() -> None:
    run_command(lambda: dispatch(sys.argv[1:]))
