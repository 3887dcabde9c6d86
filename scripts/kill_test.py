"""Kill a small table at random moments, and check its records against an unbroken table's."""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from shufflenode.records.folder import PROGRESS
from shufflenode.records.record import RESULT, read_runs

WAYS = ("Ctrl-C", "SIGTERM", "SIGKILL", "SIGKILL of the group", "SIGKILL of a worker")
EXIT_SECONDS = 60


def start(runs: Path, overrides: list[str]) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "shufflenode", "table", *overrides, f"runs_dir={runs}", f"results_dir={runs}/out"]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def fingerprints(runs: Path) -> dict[object, object]:
    return {key: (r.weights_sha256, r.score(), r.score("loss"), r.curve) for key, r in read_runs(runs).items()}


def wait_for_training(process: subprocess.Popen[str], runs: Path) -> None:
    began = time.time()
    while process.poll() is None:
        with suppress(FileNotFoundError):
            if any(path.stat().st_mtime > began for name in (PROGRESS, RESULT) for path in runs.glob(f"*/{name}")):
                return
        time.sleep(0.02)


def kill(process: subprocess.Popen[str], way: str) -> None:
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        command = psutil.Process(process.pid)
        workers = [worker for server in command.children() for worker in server.children()]
        if way == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        elif way == "SIGKILL of the group":
            os.killpg(process.pid, signal.SIGKILL)
        elif way == "SIGKILL of a worker" and workers:  # as when memory runs out
            workers[0].kill()
            time.sleep(0.3)
            process.terminate()
        else:
            process.send_signal(signal.SIGTERM if way == "SIGTERM" else signal.SIGKILL)


def finish(process: subprocess.Popen[str], timeout: float | None = None) -> None:
    # Every descendant shares the pipe, so it closes only when no worker is left.
    _, errors = process.communicate(timeout=timeout)
    if "damaged" in errors or "Traceback" in errors or (timeout is None and process.returncode):
        raise SystemExit(errors)


def check(folder: Path, overrides: list[str], kills: int, longest_wait: float, seed: int) -> str:
    """Raise SystemExit unless every table that was killed ends as the unbroken one did."""
    chance = random.Random(seed)
    finish(start(folder / "unbroken", overrides))
    expected = fingerprints(folder / "unbroken")
    ways: Counter[str] = Counter()
    tables = 0
    while ways.total() < kills:
        tables += 1
        runs, before = folder / f"broken{tables}", ways.total()
        while ways.total() < kills:
            process, way = start(runs, overrides), WAYS[ways.total() % len(WAYS)]
            if chance.random() < 0.9:  # the rest die while starting up
                wait_for_training(process, runs)
            time.sleep(chance.uniform(0, longest_wait))
            kill(process, way)
            finish(process, EXIT_SECONDS)
            if process.returncode == 0:
                if len(read_runs(runs)) < len(expected):
                    raise SystemExit(f"{way} left a zero exit status on an unfinished table")
                break
            ways[way] += 1
        finish(start(runs, overrides))
        if not expected or fingerprints(runs) != expected:
            raise SystemExit(f"the records in {runs} differ from the unbroken table's")
        if ways.total() == before:
            raise SystemExit("the table finishes before it can be killed; give it more epochs")
    return f"{ways.total()} kills {dict(ways)} over {tables} table(s) of {len(expected)} runs: all bit-identical"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    table = ["table7", "dataset=mnist_sample", "epochs=8", "augment=true", "trainer.checkpoint_min_seconds=0"]
    with TemporaryDirectory() as folder:
        print(check(Path(folder), [*table, "trainer.checkpoint_max_seconds=0.3"], options.kills, 1.0, options.seed))


if __name__ == "__main__":
    main()
