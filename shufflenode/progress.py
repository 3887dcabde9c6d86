"""Progress and durations, as people read them."""

import time
from typing import Self

from shufflenode.errors import say

LOG_SECONDS = 60


def spell_duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.{0 if seconds >= 10 * length else 1}f} {unit}"
    return f"{seconds:.0f} s"


class Meter:
    """A bar on a terminal, and a line a minute in a log. Pooch drives it as it would a tqdm bar."""

    def __init__(self, title: str, total: int = 0) -> None:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        self.bar = Progress(console=console, transient=True, disable=not console.is_terminal)
        self.title, self.total, self.done, self.logged = title, total, 0, time.monotonic()
        self.task = self.bar.add_task(title)

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def update(self, count: int) -> None:
        self.done += count
        self.bar.update(self.task, completed=self.done, total=self.total or None)
        if self.bar.disable and time.monotonic() - self.logged > LOG_SECONDS:
            self.logged = time.monotonic()
            say(f"{self.title}: {self.done:,} of {self.total:,}")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        if not self.bar.disable:
            self.bar.stop()
