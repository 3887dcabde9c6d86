"""One progress display for all the runs of a command."""

import time
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from shufflenode.progress import LOG_SECONDS, spell_duration
from shufflenode.records.folder import read_progress
from shufflenode.records.job import Job


class Display:
    """Bars on a terminal, and a line a minute in a log."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True, force_jupyter=False)
        text = (TextColumn(f"{{task.{field}}}", markup=False) for field in ("description", "fields[detail]"))
        columns = (next(text), BarColumn(20), TaskProgressColumn(), next(text))
        self.bars = Progress(*columns, console=self.console, transient=True, disable=not self.console.is_terminal)
        self.whole = self.bars.add_task("all runs", total=1, detail="", visible=len(jobs) > 1)
        self.work = self.unstarted = sum(job.cost.flops for job in jobs)
        self.count, self.ended = len(jobs), 0
        self.active: dict[Path, tuple[Job, TaskID]] = {}
        self.speed = 0.0
        self.logged = time.monotonic()

    def __enter__(self) -> "Display":
        self.bars.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self.console.is_terminal:
            self.bars.stop()

    def say(self, text: str) -> None:
        self.console.print(text)

    def start(self, job: Job, folder: Path) -> None:
        self.unstarted -= job.cost.flops
        self.active[folder] = (
            job,
            self.bars.add_task(f"{job.name} seed {job.seed}", total=1, detail="starting"),
        )

    def end(self, folder: Path, text: str) -> None:
        self.ended += 1
        job, task = self.active.pop(folder)
        self.bars.remove_task(task)
        self.say(f"[{self.ended}/{self.count}] {job.name} seed {job.seed}: {text}")

    def refresh(self) -> None:
        left, speeds = self.unstarted, []
        for folder, (job, task) in self.active.items():
            progress = read_progress(folder)
            left += job.cost.flops * (1 - progress.share)
            if progress.seconds:
                speeds.append(job.cost.flops * progress.share / progress.seconds)
                epochs = job.experiment.recipe.epochs
                remaining = spell_duration(progress.seconds * (1 / progress.share - 1))
                detail = f"epoch {progress.share * epochs:.1f}/{epochs:g}, loss {progress.loss:.3f}, {remaining} left"
                self.bars.update(task, completed=progress.share, detail=detail)
        self.speed = sum(speeds) / len(speeds) * len(self.active) if speeds else self.speed
        remaining = f", {spell_duration(max(0, left) / self.speed)} left" if self.speed else ""
        done = 1 - left / self.work if self.work else 0
        self.bars.update(self.whole, completed=done, detail=f"{self.ended}/{self.count} done{remaining}")
        if not self.console.is_terminal and time.monotonic() - self.logged > LOG_SECONDS:
            self.logged = time.monotonic()
            self.say("; ".join(f"{t.description}: {t.fields['detail']}" for t in self.bars.tasks if t.visible))
