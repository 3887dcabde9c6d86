"""Train what a table lacks, then print it and write it under results/.

  shufflenode table table2 seeds=3 budget=short
  shufflenode table table2 method=ideas.Noise        adds rows for your own regulariser
  shufflenode compare dataset=custom dataset.path=photos arch="conv(32,3) - Q - MP - FC(classes)"

optional=true also trains the optional rows; reference=true adds the project's own figures.
For compare, tune=true picks each row's ratio on validation first.
"""

from collections.abc import Sequence

from shufflenode.cli.arguments import new_parser, parse_with_overrides, take_option
from shufflenode.runner.execution import fail_if_any
from shufflenode.runner.tables import TableTraining, table_name
from shufflenode.settings.compose import Composer
from shufflenode.settings.schema import Count


def main(arguments: Sequence[str]) -> None:
    parser = new_parser("table", __doc__)
    parser.add_argument("table", help="a file in experiments/, such as table2 or crosslevel")
    options = parse_with_overrides(parser, arguments)
    overrides = options.overrides
    seeds = take_option(overrides, "seeds", Count, None)
    optional, reference, tune = (take_option(overrides, key, bool, False) for key in ("optional", "reference", "tune"))
    training = TableTraining(Composer(options.config_dir, cached=True), table_name(options.table, tune), overrides)
    print(training.write(training.run(seeds, optional, reference)))
    fail_if_any(training.failures)
