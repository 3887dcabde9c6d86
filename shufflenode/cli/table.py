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
from shufflenode.report.formats import write_table
from shufflenode.report.results import Results
from shufflenode.report.table import Layout, Table, fill_table
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import REFERENCE_RECORDS
from shufflenode.settings.overrides import key_of
from shufflenode.settings.schema import Config, Count

COMPARE_RATE = 0.2


def results_folder(config: Config) -> Path:
    folder = Path(config.results_dir).expanduser()
    if (folder / "records").is_dir() and folder.resolve().name == "reference":
        raise UserError(f"{folder} holds the reference results: choose another results_dir")
    return folder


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
        raise UserError(
            f"{seeds * len(cells):,} runs are more than the limit of {MAX_RUNS:,} for one command"
        )
    check_overrides_are_read([cell.request for cell in cells], overrides)
    check_rows_differ(layout)
    for cell in cells:
        check_before_data(cell.request.config, cell.experiment)
    first_seed = [plan_job(cell.request) for cell in cells]
    # Seed by seed, so that the table is whole early.
    jobs = [replace(job, seed=job.seed + offset) for offset in range(seeds) for job in first_seed]
    data = {job.experiment.inputs.dataset: job.data for job in first_seed}
    title = " ".join(
        [layout.name, f"budget={layout.budget}", *layout.variant, *(f"({d.label})" for d in data.values())]
    )
    executed = execute(jobs, "table", title, overrides, config_dir)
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
    fail_if_any(failures)


def _add_default_rate(composer: Composer, overrides: list[str]) -> None:
    from shufflenode.records.identity import reads

    request = composer.compose([*overrides, "method=cms"])
    if request.config.rate is None and reads(request, "rate"):
        overrides.append(f"rate={COMPARE_RATE}")


def compare(arguments: Sequence[str]) -> None:
    table(["compare", *arguments])
