"""Clean processes, timed commands and the rows of the report."""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

import psutil


@dataclass(frozen=True)
class Bench:
    data_dir: str
    scratch: Path
    machine: dict[str, Any]

    def settings(self, name: str) -> list[str]:
        return [
            f"data_dir={self.data_dir}",
            f"runs_dir={self.scratch / name}",
            f"results_dir={self.scratch / 'results'}",
        ]


def fresh_process() -> ProcessPoolExecutor:
    """Keep shufflenode's allocator settings from helping a peer."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    with fresh_process() as process:
        return process.submit(function, *arguments).result()


def timed(*arguments: str, memory: list[float] | None = None) -> tuple[float, str]:
    """Run a module; `memory` collects, as it goes, the resident GB of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )

    def watch() -> None:
        while memory is not None and process.poll() is None:
            with suppress(psutil.Error, ValueError):
                memory.append(max(p.memory_info().rss for p in psutil.Process(process.pid).children(True)) / 1e9)
            time.sleep(0.5)

    Thread(target=watch, daemon=True).start()
    output, errors = process.communicate()
    if process.returncode:
        raise SystemExit(errors)
    return time.perf_counter() - start, output


def against(
    what: str, ours: float, peer_name: str, peer: float, target: float | None, unit: str = "s"
) -> dict[str, Any]:
    """A row whose ratio is the peer's time over ours."""
    return {"what": what, "ours": ours, "unit": unit, "peer_name": peer_name, "peer": peer, "target": target}


def under(what: str, ours: float, ceiling: float, unit: str = "s") -> dict[str, Any]:
    return {"what": what, "ours": ours, "unit": unit, "ceiling": ceiling}
