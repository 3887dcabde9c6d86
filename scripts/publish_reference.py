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
    layouts = Layouts(Composer())
    published = Results.of_reference(REFERENCE / "records").records
    for table in Collector(layouts, Results.of_runs(parser.parse_args().runs_dir), [], []).tables():
        if table.is_variant or table.layout.budget not in ("paper", "short"):
            continue
        for record in (r for _, entries in table.rows for entry in entries for r in entry.ours.records):
            if published.setdefault(record.key, record) is record:  # a published seed is never replaced
                name = folder_name(record.labels.cell or table.layout.name, record.key)
                write_atomically(REFERENCE / "records" / f"{name}.json", encode_record(record))
    collector = Collector(layouts, Results.of_reference(REFERENCE / "records"), [], [])
    print("\n".join(write_tables(collector, REFERENCE)))
    for table in collector.tables():
        if table.shows_separation:
            write_heat_maps(table, REFERENCE)


if __name__ == "__main__":
    main()
