"""Show what is done, running, failed and missing, and the time left.

With no table, covers every table, sweep and run that has been started in runs_dir.
With a table, or `all`, times its networks on this machine and gives the cost before anything starts.
"""

from collections.abc import Sequence
from pathlib import Path

from shufflenode.cli.arguments import new_parser, parse_with_overrides, take_option
from shufflenode.errors import UserError
from shufflenode.progress import spell_duration
from shufflenode.records.plan import read_plans
from shufflenode.runner.layouts import Layouts
from shufflenode.runner.status import ALL, Status
from shufflenode.runner.tables import table_name
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import split_names, variant_of
from shufflenode.settings.schema import Count


def main(arguments: Sequence[str]) -> None:
    options = parse_with_overrides(new_parser("status [TABLE ... | all]", __doc__), arguments)
    given, overrides = split_names(options.overrides)
    if not given and (unread := variant_of(overrides)):
        raise UserError(f"{unread[0]} needs a table to apply to, as in: shufflenode status table2 {unread[0]}")
    seeds = take_option(overrides, "seeds", Count, None)
    optional, _, tune = (take_option(overrides, key, bool, False) for key in ("optional", "reference", "tune"))
    names = [table_name(name, tune) for text in given for name in (ALL if text == "all" else [text])]
    layouts = Layouts(Composer(options.config_dir, cached=True))
    status = Status(Path(layouts.composer.compose(overrides, placeholder=True).config.runs_dir))
    plans = (status.plan_of_table(layouts, name, overrides, seeds, optional) for name in names)
    for plan in plans if names else read_plans(status.runs_dir):
        print("\n".join(status.lines(plan, details=len(names) < 2)), flush=True)
    if len(names) > 1 and status.seconds:
        print(f"In all: {len(status.seconds)} run(s) to train, about {spell_duration(sum(status.seconds.values()))}")
    print(f"{len(status.records)} finished run(s) in {status.runs_dir}")
