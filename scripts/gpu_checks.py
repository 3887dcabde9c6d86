"""Run the device tests, the benchmark and some cells inside a time limit. Run it again to continue.

  python -m scripts.gpu_checks OUT --minutes 9 table2/cms table7/baseline -- data_dir=data budget=short

OUT ends up with logs, bench.json and runs/, ready for `python -m scripts.publish_reference OUT/runs`.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from shufflenode.settings.overrides import split_names

STAGES = ("tests", "bench", "cells")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("work", nargs="*", help="cells, such as table2/cms, and overrides for them")
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument("--skip", action="append", choices=STAGES, default=[])
    parser.add_argument("--bench-only", help="sections of the benchmark, separated by commas")
    options = parser.parse_intermixed_args()
    deadline, out = time.monotonic() + 60 * options.minutes, options.out
    out.mkdir(parents=True, exist_ok=True)
    cells, overrides = split_names(options.work)
    bench = [text for text in overrides if text.startswith("data_dir=")]
    bench += ["--only", options.bench_only] if options.bench_only else []
    commands = {
        "tests": ["pytest", "-q", "tests/test_devices.py"],
        "bench": ["scripts.bench", "--resume", "--json", str(out / "bench.json"), *bench],
        "cells": ["shufflenode", "train", "-m", f"experiment={','.join(cells)}", *overrides, f"runs_dir={out}/runs"],
    }
    for stage, command in commands.items():
        # Training skips its own finished runs, and the list of cells may have grown.
        done = stage != "cells" and (out / f"{stage}.done").exists()
        if done or stage in options.skip or (stage == "cells" and not cells):
            continue
        with (out / f"{stage}.log").open("a") as log:
            process = subprocess.Popen([sys.executable, "-m", *command], stdout=log, stderr=log, start_new_session=True)
        try:
            status = process.wait(max(0, deadline - time.monotonic()))
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(process.pid, signal.SIGTERM)  # a run saves its checkpoint before it goes
            process.wait()
            raise SystemExit(f"{stage}: stopped before its end; the same command continues") from None
        if status:
            raise SystemExit(f"{stage}: failed; see {out / f'{stage}.log'}")
        (out / f"{stage}.done").touch()
        print(f"{stage}: done", flush=True)


if __name__ == "__main__":
    main()
