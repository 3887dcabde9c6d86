"""Run a sweep from experiments/sweeps/, such as: shufflenode sweep ratio budget=short"""

from collections.abc import Sequence

from shufflenode.cli.arguments import new_parser, parse_with_overrides
from shufflenode.cli.train import print_outcome
from shufflenode.runner.sweeps import train_ready_sweep
from shufflenode.settings.compose import Composer


def main(arguments: Sequence[str]) -> None:
    parser = new_parser("sweep", __doc__)
    parser.add_argument("sweep")
    options = parse_with_overrides(parser, arguments)
    print_outcome(train_ready_sweep(Composer(options.config_dir), options.sweep, options.overrides))
