"""Regenerate every table that has records. Trains nothing."""

from collections.abc import Sequence
from pathlib import Path

from shufflenode.cli.arguments import new_parser, parse_with_overrides
from shufflenode.records.plan import read_plans
from shufflenode.report.formats import results_folder
from shufflenode.report.results import Results
from shufflenode.runner.collector import Collector
from shufflenode.runner.layouts import Layouts
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import REFERENCE_RECORDS
from shufflenode.settings.overrides import split_names


def collector_for(command: str, description: str | None, arguments: Sequence[str]) -> tuple[Collector, Path, list[str]]:
    """Give the collector, the folder to write to, and the tables that were named."""
    parser = new_parser(f"{command} [TABLE ...]", description)
    parser.add_argument("--reference", action="store_true", help="use the project's own records, not yours")
    options = parse_with_overrides(parser, arguments)
    named, overrides = split_names(options.overrides)
    layouts = Layouts(Composer(options.config_dir, cached=True))
    config = layouts.composer.compose(overrides, placeholder=True).config
    runs_dir, folder = Path(config.runs_dir), results_folder(config)
    if options.reference:
        return (
            Collector(layouts, Results.of_reference(REFERENCE_RECORDS), (), overrides),
            folder / "from-reference",
            named,
        )
    return Collector(layouts, Results.of_runs(runs_dir), read_plans(runs_dir), overrides), folder, named


def main(arguments: Sequence[str]) -> None:
    collector, folder, named = collector_for("tables", __doc__, arguments)
    print("\n".join(collector.write(folder, named)) or "No table has records yet.")
