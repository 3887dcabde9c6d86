"""Test, benchmark and train on a GPU, in parts of a few minutes. Give the same command again to continue.

  python -m scripts.gpu_checks OUT data_dir=data

After each part, OUT/gpu.tar.gz holds the logs, the benchmark and every record. Unpack it anywhere, and give
its runs/ to `python -m scripts.publish_reference`. On the CPU, budget=smoke --rehearse tries every stage.
"""

import argparse
import os
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from shufflenode.files import write_atomically
from shufflenode.records.record import RESULT
from shufflenode.settings.overrides import key_of

COLUMNS = ("table4/{}", "table4/{}_da", "table3/{}_da")
CONTROLS = "experiment=" + ",".join(column.format(row) for column in COLUMNS for row in ("baseline", "dropout"))
# The controls come first, since they say whether the recipes reproduce.
TRAINING = {
    "controls": ["train", "-m", CONTROLS],
    **{name: ["table", name, "budget=short"] for name in ("table4", "table1", "table8", "table3", "table6")},
    **{name: ["table", name, "seeds=3"] for name in ("table2", "table5", "table7")},
    "imagenette": ["table", "crosslevel_imagenette", "budget=short"],
}
BENCH_SECTIONS = ("capture", "table", "steps")
STOP_SECONDS = 15


def stages(out: Path, overrides: list[str], rehearse: bool) -> dict[str, list[str]]:
    data = [text for text in overrides if key_of(text) == "data_dir"]
    bench = ["scripts.bench", "--resume", "--json", str(out / "bench.json"), *data]
    # The timed Table 2 is a seed of the real one. An interrupted timing must start afresh.
    kept = {"table": ["--keep", str(out / "runs" / f"bench-{time.time():.0f}")]}
    places = [f"runs_dir={out / 'runs'}", f"results_dir={out / 'results'}"]
    sections = BENCH_SECTIONS[: 1 if rehearse else None]
    return {
        "tests": ["pytest", "-q", "-p", "no:cacheprovider", "tests/training/test_devices.py"],
        **{f"bench-{name}": [*bench, *kept.get(name, ()), "--only", name] for name in sections},
        **{name: ["shufflenode", *command, *places, *overrides] for name, command in TRAINING.items()},
    }


def run_until(command: list[str], log: Path, deadline: float) -> int | None:
    """Give the exit status, or None if the time ran out."""
    with log.open("a") as file:
        process = subprocess.Popen([sys.executable, "-m", *command], stdout=file, stderr=file, start_new_session=True)
    try:
        return process.wait(max(0, deadline - time.monotonic()))
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        process.terminate()  # its runs save their checkpoints before they go
        try:
            process.wait(STOP_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        return None


def pack(out: Path) -> None:
    content = BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for pattern in ("*.log", "*.done", "bench.json", f"runs/**/{RESULT}"):
            for path in sorted(out.glob(pattern)):
                archive.add(path, path.relative_to(out))
    write_atomically(out / "gpu.tar.gz", content.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("overrides", nargs="*", help="for all training, such as trainer.compile=true")
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument("--skip", nargs="+", default=[], metavar="STAGE", help="such as one whose data is not here")
    parser.add_argument("--rehearse", action="store_true", help="leave out the long benchmarks")
    options = parser.parse_intermixed_args()
    deadline, out = time.monotonic() + 60 * options.minutes - STOP_SECONDS, options.out
    out.mkdir(parents=True, exist_ok=True)
    failed = []
    try:
        for stage, command in stages(out, options.overrides, options.rehearse).items():
            if stage in options.skip or (out / f"{stage}.done").exists():
                continue
            if (status := run_until(command, out / f"{stage}.log", deadline)) is None:
                raise SystemExit(f"{stage}: stopped before its end; the same command continues")
            failed += [stage] if status else []  # GPU time is too short to stop at one failure
            print(f"{stage}: failed; see {out / f'{stage}.log'}" if status else f"{stage}: done", flush=True)
            if not status:
                (out / f"{stage}.done").touch()
    finally:
        pack(out)
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
