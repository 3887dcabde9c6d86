"""Copy finished runs that fill a shipped cell into results/reference/, and regenerate its tables."""

import argparse
from pathlib import Path

from shufflenode.cli.collect import Collector, write_tables
from shufflenode.cli.layouts import Layouts
from shufflenode.files import write_atomically
from shufflenode.records.folder import folder_name
from shufflenode.records.record import encode_record
from shufflenode.report.figures import write_heat_maps
from shufflenode.report.results import Results
from shufflenode.settings.compose import Composer

REFERENCE = Path(__file__).parent.parent / "results" / "reference"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs_dir", type=Path, nargs="?", default=Path("runs"))
    parser.add_argument("--validation", action="store_true", help="also copy the runs on the validation split")
    options = parser.parse_args()
    layouts, runs = Layouts(Composer()), Results.of_runs(options.runs_dir)
    tables = [table for table in Collector(layouts, runs, [], []).tables() if not table.is_variant]
    records = [r for table in tables for _, entries in table.rows for entry in entries for r in entry.ours.records]
    if options.validation:
        records += [r for r in runs.records.values() if r.settings.evaluate_on == "val" and r.data.official]
    published = Results.of_reference(REFERENCE / "records").records
    for record in (record for record in records if record.labels.budget in ("paper", "short")):
        if published.setdefault(record.key, record) is record:  # a published seed is never replaced
            name = folder_name(record.labels.cell or "run", record.key)
            write_atomically(REFERENCE / "records" / f"{name}.json", encode_record(record))
    collector = Collector(layouts, Results.of_reference(REFERENCE / "records"), [], [])
    print("\n".join(write_tables(collector, REFERENCE)))
    for table in collector.tables():
        if table.shows_separation:
            write_heat_maps(table, REFERENCE)


if __name__ == "__main__":
    main()
