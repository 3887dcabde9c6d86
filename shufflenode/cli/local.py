"""Running jobs side by side on this machine."""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from shufflenode.architecture.summary import describe_network, summarise
from shufflenode.cli.claiming import spell_result, take_over
from shufflenode.cli.display import Display
from shufflenode.cli.messages import explain, spell_duration
from shufflenode.cli.pool import Sizing, Worker, size_pool, stop_all_workers
from shufflenode.files import write_atomically
from shufflenode.records.folder import FAILURE, claim, find_folder, folders_by_suffix, read_progress
from shufflenode.records.identity import check_network
from shufflenode.records.job import Job, Seat
from shufflenode.records.record import RESULT, read_record

POLL_SECONDS = 0.25
LONG_SECONDS = 20 * 60
KILLED = "its process was killed, perhaps for lack of memory; the same command resumes it"


@dataclass
class _Slot:
    gpus: list[int | None]
    workers: list[Worker] = field(default_factory=list)
    futures: list[Future[str | None]] = field(default_factory=list)
    held: ExitStack = field(default_factory=ExitStack)
    folder: Path = Path()

    def dismiss_workers(self) -> None:
        while self.workers:
            self.workers.pop().kill()


def run_locally(jobs: Sequence[Job], pending: Sequence[Job]) -> int:
    """Run the pending jobs, and give the number that failed."""
    sizing = size_pool(jobs)
    with Display(pending) as display:
        display.say(_forecast(pending, sizing))
        scheduler = _Scheduler(pending, sizing, display)
        try:
            scheduler.run()
        finally:
            stop_all_workers()
    return scheduler.failures


def _forecast(pending: Sequence[Job], sizing: Sizing) -> str:
    folders = folders_by_suffix(Path(pending[0].runs_dir))
    shares = (read_progress(folder).share if (folder := folders.get(job.key.suffix)) else 0 for job in pending)
    times = [sizing.seconds(job) * (1 - share) for job, share in zip(pending, shares, strict=True)]
    at_once = min(len(sizing.slots), len(pending))
    seconds = max(sum(times) / at_once, max(times))
    place = f"{sizing.threads} CPU thread(s) each" if sizing.slots[0][0] is None else "GPU"
    sources = ", ".join(sorted({job.prepared.source for job in pending}))
    text = f"{len(pending)} run(s) on {sources}, {at_once} at a time ({place}): roughly {spell_duration(seconds)}."
    if seconds > LONG_SECONDS and pending[0].labels.budget == "paper":
        text += " BUDGET=short (budget=short) takes a fifth of that."
    return text


class _Scheduler:
    def __init__(self, pending: Sequence[Job], sizing: Sizing, display: Display) -> None:
        self.queue, self.display, self.threads = deque(pending), display, sizing.threads
        self.slots = [_Slot(gpus) for gpus in sizing.slots]
        self.alone = len(pending) == 1
        self.awaited: set[str] = set()
        self.failures = 0

    def run(self) -> None:
        while self.queue or any(slot.futures for slot in self.slots):
            for slot in self.slots:
                if not slot.futures:
                    self._fill(slot)
            if running := [future for slot in self.slots for future in slot.futures]:
                wait(running, POLL_SECONDS, FIRST_COMPLETED)
            elif self.queue:
                time.sleep(POLL_SECONDS)
            for slot in self.slots:
                self._collect(slot)
            self.display.refresh()

    def _fill(self, slot: _Slot) -> None:
        """Start the first job that no other command is running; the rest are tried again later."""
        for _ in range(len(self.queue)):
            job = self.queue.popleft()
            if lock := claim(Path(job.runs_dir), job.key):
                slot.held.callback(lock.release)
                self._start(slot, job)
                if slot.futures:
                    return
                continue
            self.queue.append(job)
            if job.key.suffix not in self.awaited:
                self.awaited.add(job.key.suffix)
                self.display.say(f"{job.name} seed {job.seed} is running elsewhere; waiting for it")

    def _start(self, slot: _Slot, job: Job) -> None:
        slot.folder = find_folder(Path(job.runs_dir), job.name, job.key)
        self.display.start(job, slot.folder)
        try:
            if take_over(slot.folder):
                return self._end(slot, None)
        except OSError as error:
            return self._end(slot, explain(error))
        steps = check_network(job.experiment, job.data.shape, len(job.data.classes))
        name = describe_network(job.experiment.network, steps)
        recipe = job.experiment.recipe
        self.display.say(
            f"{slot.folder.name}: {name}; {recipe.epochs:g} epochs, batch {recipe.batch_size}, lr {recipe.lr:g}"
        )
        if steps and self.alone:
            self.display.say(summarise(steps))
        ranks = len(slot.gpus)
        rendezvous = Path(slot.held.enter_context(TemporaryDirectory()), "ranks").as_uri() if ranks > 1 else None
        seats = [Seat(self.threads, gpu, rank, ranks, rendezvous) for rank, gpu in enumerate(slot.gpus)]
        for _ in range(2):  # a worker can have been killed while it was idle
            slot.workers = slot.workers or [Worker() for _ in seats]
            with suppress(BrokenProcessPool):
                slot.futures = [
                    w.submit("attempt", job, slot.folder, s) for w, s in zip(slot.workers, seats, strict=True)
                ]
                return
            slot.dismiss_workers()
        self._end(slot, KILLED)

    def _collect(self, slot: _Slot) -> None:
        for future in [future for future in slot.futures if future.done()]:
            slot.futures.remove(future)
            if future.exception() and not (slot.folder / RESULT).exists():
                with suppress(OSError):
                    write_atomically(slot.folder / FAILURE, KILLED.encode())
                return self._end(slot, KILLED)
            if (failure := None if future.exception() else future.result()) or not slot.futures:
                return self._end(slot, failure)

    def _end(self, slot: _Slot, failure: str | None) -> None:
        if failure or len(slot.gpus) > 1:  # a process group serves one run
            slot.dismiss_workers()
        slot.futures = []
        slot.held.close()
        self.failures += bool(failure)
        self.display.end(
            slot.folder, f"FAILED: {failure}" if failure else spell_result(read_record(slot.folder / RESULT))
        )
