"""`shufflenode train`."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from shufflenode.errors import UserError
from shufflenode.runner.execution import fail_if_any
from shufflenode.runner.hydra_app import call_hydra
from shufflenode.runner.sweeps import Trained, train
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import quote, split_names


def main(arguments: Sequence[str]) -> None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--run", "-r", action="store_true")
    parser.add_argument("--config-dir", "-cd", type=Path)
    options, rest = parser.parse_known_args(arguments)
    composer, flags = Composer(options.config_dir), [text for text in rest if text.startswith("-")]
    if not flags:
        return print_outcome(train(composer, [quote(text) for text in rest], options.multirun))
    # Hydra's other flags show things: --help, --cfg, --info and so on.
    names, overrides = split_names([quote(text) for text in rest if not text.startswith("~")])
    if other := {flag.partition("=")[0] for flag in flags} & {"--config-name", "-cn", "--config-path", "-cp"}:
        raise UserError(f"{other.pop()} is not supported: put your own configs in a --config-dir")
    settings = [text for text in (*overrides, *(t for t in rest if t.startswith("~"))) if text not in flags]
    settings = composer.completed(settings) if "pretrained" in " ".join(settings) or options.config_dir else settings
    if status := call_hydra(print, [*composer.for_hydra(settings), *names, *(t for t in overrides if t in flags)]):
        raise SystemExit(status)


def print_outcome(trained: Trained) -> None:
    keys = [run.key for run in trained.plan.runs]
    if trained.plan.kind == "sweep":
        from shufflenode.report.formats import as_text
        from shufflenode.report.results import Results
        from shufflenode.report.sweep import summarise_sweep

        for sweep in summarise_sweep(trained.plan.title, keys, Results.of_runs(trained.runs_dir, trained.records)):
            print(as_text(sweep.title, sweep.notes, sweep.grid))
    elif record := trained.records.get(keys[0]):
        print(f"{record.folder}: {record.outcome}")
    fail_if_any(trained.failures)
