"""Copy the finished runs of shipped tables and sweeps into results/reference/, and regenerate its files."""

import argparse
from dataclasses import replace
from pathlib import Path

from shufflenode.files import write_atomically
from shufflenode.records.folder import folder_name
from shufflenode.records.identity import experiment_of
from shufflenode.records.record import RunKey, encode_record
from shufflenode.report.figures import write_heat_maps
from shufflenode.report.results import Results
from shufflenode.report.sweep import summarise_sweep
from shufflenode.report.sweep_files import write_sweep
from shufflenode.runner.collector import JUDGED_BUDGETS, Collector
from shufflenode.runner.layouts import Layouts
from shufflenode.runner.sweeps import ready_grids
from shufflenode.settings.compose import Composer
from shufflenode.settings.experiment import hash_of
from shufflenode.settings.grid import points_of
from shufflenode.settings.locations import REFERENCE_RECORDS
from shufflenode.settings.specs import read_sweep

PUBLISHED_SWEEPS = ("lenet_recipe",)


def regenerate(folder: Path) -> list[str]:
    """Write every table, verdict and sweep of the reference records, and give them as text."""
    composer, results = Composer(cached=True), Results.of_reference(REFERENCE_RECORDS)
    collector = Collector(Layouts(composer), results)
    texts = list(collector.write(folder))
    for table in (table for table in collector.tables if table.shows_separation):
        write_heat_maps(table, folder)
    for name in PUBLISHED_SWEEPS:
        points = [point for grid in ready_grids(composer, name, []) for point in points_of(composer, grid)]
        configs = [composer.compose(point).config for point in points]
        keys = [RunKey(hash_of(experiment_of(c)), c.dataset.fingerprint or "", c.seed) for c in configs]
        for sweep in summarise_sweep(read_sweep(name).caption, keys, results):
            # A calibration seeks the paper's figures, not the lowest.
            texts.append(write_sweep(replace(sweep, selects=False), folder, f"{name}-{sweep.data.label}"))
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs_dir", type=Path, nargs="?", default=Path("runs"))
    parser.add_argument("--validation", action="store_true", help="also copy the runs on the validation split")
    options = parser.parse_args()
    runs = Results.of_runs(options.runs_dir)
    tables = [table for table in Collector(Layouts(Composer()), runs).tables if not table.is_variant]
    records = [record for table in tables if table.layout.budget in JUDGED_BUDGETS for record in table.records]
    if options.validation:
        records += [r for r in runs.records.values() if r.settings.evaluate_on == "val" and r.data.official]
    published = Results.of_reference(REFERENCE_RECORDS).records
    for record in (record for record in records if record.settings.inputs.train_images is None):
        if published.setdefault(record.key, record) is record:  # a published seed is never replaced
            name = folder_name(record.labels.cell or "run", record.key)
            write_atomically(REFERENCE_RECORDS / f"{name}.json", encode_record(record))
    print("\n".join(regenerate(REFERENCE_RECORDS.parent)))


if __name__ == "__main__":
    main()
