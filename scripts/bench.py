"""Measure shufflenode beside its peers. Needs CIFAR-10, STL-10 and Imagenette, and an idle machine."""

import argparse
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tabulate import tabulate

from scripts.benchmarks import bare, commands, layers, loading, own_work, training
from scripts.benchmarks.common import Bench, isolated
from shufflenode.files import write_atomically

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "performance.md"
SECTIONS = {
    "table": training.table,
    "cell": training.cell,
    "steps": training.steps,
    "capture": training.capture,
    "photos": own_work.photos,
    "own": own_work.own_network,
    "start": own_work.start_up,
    "layers": layers.layers,
    "loading": loading.loading,
    "commands": commands.commands,
    "sweep": commands.sweep,
}


def spell_row(row: dict[str, Any]) -> list[str]:
    def amount(value: float) -> str:
        return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {row['unit']}"

    if "ceiling" in row:
        met = row["ours"] < row["ceiling"]
        comparison = ["", "", f"under {row['ceiling']:g} {row['unit']}"]
    else:
        ratio = row["peer"] / row["ours"]
        met = ratio >= row["target"]
        comparison = [f"{row['peer_name']} {amount(row['peer'])}", f"{ratio:.2f}x", f"{row['target']:g}x"]
    return [row["what"], amount(row["ours"]), *comparison, "met" if met else "**missed**"]


def spell_results(results: dict[str, Any]) -> str:
    machine = results["machine"]
    introduction = (
        f"{machine['hardware']}, {machine['cores']} cores, torch {machine['torch']}, {machine['precision']}. "
        f"Dense matrix products reach {machine['flops'] / 1e9:.0f} GFLOP/s."
    )
    if machine["precision"] == "fp32":
        introduction += " This hardware has no native bf16, so shufflenode and the expert peer run in fp32."
    rows = [spell_row(row) for section in results["sections"].values() for row in section]
    headers = ["What", "Ours", "Peer", "Ratio", "Target", ""]
    return f"{introduction}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", nargs="?", default="data", type=lambda text: text.removeprefix("data_dir="))
    parser.add_argument("--only", type=lambda text: text.split(","), help=f"some of {','.join(SECTIONS)}")
    parser.add_argument("--json", type=Path, help="write here, and leave the docs alone")
    parser.add_argument("--resume", action="store_true", help="keep the sections that the JSON already has")
    parser.add_argument("--keep", type=Path, help="an empty folder for the runs, which are otherwise deleted")
    options = parser.parse_args()
    if unknown := set(options.only or ()) - SECTIONS.keys():
        parser.error(f"no section {unknown.pop()}")
    if options.keep and any(options.keep.glob("*")):
        parser.error(f"{options.keep} is not empty, and finished runs would take no time")
    path = options.json or ROOT / "results" / "bench.json"
    results = {"machine": isolated(bare.machine), "sections": {}}
    if options.resume and path.exists():
        results = json.loads(path.read_text())
    with TemporaryDirectory() as scratch:
        bench = Bench(options.data_dir, options.keep or Path(scratch), results["machine"])
        for name in [name for name in options.only or SECTIONS if name not in results["sections"]]:
            results["sections"][name] = rows = list(SECTIONS[name](bench))
            print("\n".join(" | ".join(spell_row(row)) for row in rows), flush=True)
            write_atomically(path, json.dumps(results, indent=1).encode())
    if not options.only and not options.json:
        measured = f"<!-- bench -->\n{spell_results(results)}\n<!-- /bench -->"
        PAGE.write_text(re.sub(r"(?s)<!-- bench -->.*<!-- /bench -->", lambda _: measured, PAGE.read_text()))
    print(f"Written to {path}")


if __name__ == "__main__":
    main()
