"""Train what a table lacks, then print it and write it under results/.

  shufflenode table table2 seeds=3 budget=short
  shufflenode compare dataset=custom dataset.path=photos arch="conv(32,3) - Q - MP - FC(classes)"

optional=true also trains the optional rows; reference=true adds the project's own figures.
"""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from shufflenode.cli.arguments import new_parser, parse_with_overrides, take_option
from shufflenode.cli.execution import execute
from shufflenode.cli.layouts import Layouts, check_rows_differ
from shufflenode.cli.planning import MAX_RUNS, check_before_data, check_overrides_are_read, plan_job
from shufflenode.errors import UserError
from shufflenode.records.identity import reads
from shufflenode.report.formats import results_folder, write_table
from shufflenode.report.results import Results
from shufflenode.report.table import Layout, Table, fill_table
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import REFERENCE_RECORDS
from shufflenode.settings.overrides import key_of
from shufflenode.settings.schema import Count

COMPARE_RATE = 0.2


def train_table(
    layout: Layout,
    seeds: int,
    overrides: list[str],
    config_dir: Path | None,
    optional: bool = False,
    reference: bool = False,
) -> tuple[Table, int]:
    """Give the filled table, and the number of runs that failed."""
    cells = layout.flat(optional)
    if seeds * len(cells) > MAX_RUNS:
        raise UserError(f"{seeds * len(cells):,} runs are more than the limit of {MAX_RUNS:,} for one command")
    check_rows_differ(layout)
    check_overrides_are_read([cell.request for cell in cells], overrides)
    for cell in cells:
        check_before_data(cell.request.config, cell.experiment)
    first_seed = [plan_job(cell.request) for cell in cells]
    # Seed by seed, so that the table is whole early.
    jobs = [replace(job, seed=job.seed + offset) for offset in range(seeds) for job in first_seed]
    data = {job.experiment.inputs.dataset: job.data for job in first_seed}
    title = " ".join(
        [layout.name, f"budget={layout.budget}", *layout.variant, *(f"({d.label})" for d in data.values())]
    )
    variant = (layout.name, f"budget={layout.budget}", *layout.variant) if layout.variant else ()
    executed = execute(jobs, "table", title, overrides, config_dir, variant)
    results = Results.of_runs(Path(jobs[0].runs_dir), executed.records)
    ours = Results.of_reference(REFERENCE_RECORDS) if reference else None
    return fill_table(layout, results, data, ours, optional), executed.failures


def fail_if_any(failures: int) -> None:
    if failures:
        raise UserError(f"{failures} run(s) failed; the same command tries them again")


def table(arguments: Sequence[str]) -> None:
    parser = new_parser("table", __doc__)
    parser.add_argument("table", help="a file in experiments/, such as table2 or crosslevel")
    options = parse_with_overrides(parser, arguments)
    overrides = options.overrides
    seeds = take_option(overrides, "seeds", Count, None)
    optional, reference = (take_option(overrides, key, bool, False) for key in ("optional", "reference"))
    layouts = Layouts(Composer(options.config_dir))
    if options.table == "compare" and "rate" not in map(key_of, overrides):
        _add_default_rate(layouts.composer, overrides)
    layout = layouts.table(options.table, overrides)
    folder = results_folder(layout.cells[0][0].request.config)
    filled, failures = train_table(
        layout, seeds or layout.spec.seeds, overrides, options.config_dir, optional, reference
    )
    print(write_table(filled, folder))
    if filled.shows_separation:
        from shufflenode.report.figures import write_heat_maps

        print(f"Heat maps written to {write_heat_maps(filled, folder)}")
    fail_if_any(failures)


def _add_default_rate(composer: Composer, overrides: list[str]) -> None:
    request = composer.compose([*overrides, "method=cms"])
    if request.config.rate is None and reads(request, "rate"):
        overrides.append(f"rate={COMPARE_RATE}")


def compare(arguments: Sequence[str]) -> None:
    table(["compare", *arguments])


def figure2(arguments: Sequence[str]) -> None:
    table(["figure2", *arguments])
