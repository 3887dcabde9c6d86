"""Running jobs side by side on this machine."""

from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from shufflenode.architecture.summary import describe_network, summarise
from shufflenode.errors import explain
from shufflenode.files import write_atomically
from shufflenode.progress import spell_duration
from shufflenode.records.folder import FAILURE, folders_by_suffix, read_progress
from shufflenode.records.identity import check_network
from shufflenode.records.job import Job, Seat
from shufflenode.records.record import RESULT, read_record
from shufflenode.runner.claiming import Claim, try_to_claim
from shufflenode.runner.costs import Sizing, size_pool
from shufflenode.runner.display import Display
from shufflenode.runner.workers import KILLED, Worker, WorkerKilled, stop

POLL_SECONDS = 0.25
WORTH_TIMING_SECONDS, LONG_SECONDS = 2 * 60, 20 * 60


@dataclass
class _Slot:
    devices: list[str]
    workers: list[Worker] = field(default_factory=list)
    busy: list[Worker] = field(default_factory=list)
    held: ExitStack = field(default_factory=ExitStack)
    folder: Path = Path()

    def dismiss_workers(self) -> None:
        while self.workers:
            self.workers.pop().kill()


def run_locally(jobs: Sequence[Job], pending: Sequence[Job]) -> list[str]:
    """Run the pending jobs, and give the cause of each failure. Jobs that differ in `trainer` take turns."""
    failures = []
    for trainer in dict.fromkeys(job.trainer for job in pending):
        sizing = size_pool(trainer, [job.cost for job in jobs if job.trainer == trainer])
        turn = [job for job in pending if job.trainer == trainer]
        with Display(turn) as display:
            display.say(_forecast(turn, sizing))
            failures += _Scheduler(turn, sizing, display).run()
    return failures


def _forecast(pending: Sequence[Job], sizing: Sizing) -> str:
    place = f"{sizing.threads} CPU thread(s) each" if sizing.slots[0][0] == "cpu" else "GPU"
    sources = ", ".join(sorted({job.prepared.source for job in pending}))
    text = f"{len(pending)} run(s) on {sources}, {min(len(sizing.slots), len(pending))} at a time ({place})"
    if sizing.side_by_side([job.cost.flops / sizing.flops for job in pending]) < WORTH_TIMING_SECONDS:
        return f"{text}."
    folders = folders_by_suffix(Path(pending[0].runs_dir))
    shares = (read_progress(folder).share if (folder := folders.get(job.key.suffix)) else 0 for job in pending)
    times = (sizing.seconds(job.experiment, job.data, job.cost, job.unimportable) for job in pending)
    seconds = sizing.side_by_side([time * (1 - share) for time, share in zip(times, shares, strict=True)])
    shorter = seconds > LONG_SECONDS and pending[0].labels.budget == "paper"
    return f"{text}: about {spell_duration(seconds)}." + " BUDGET=short (budget=short) takes a fifth of that." * shorter


class _Scheduler:
    def __init__(self, pending: Sequence[Job], sizing: Sizing, display: Display) -> None:
        self.queue, self.display, self.threads = deque(pending), display, sizing.threads
        self.slots = [_Slot(devices) for devices in sizing.slots]
        self.alone = len(pending) == 1
        self.awaited: set[str] = set()
        self.failures: list[str] = []

    def run(self) -> list[str]:
        try:
            while self.queue or any(slot.busy for slot in self.slots):
                for slot in self.slots:
                    if not slot.busy:
                        self._fill(slot)
                if running := [worker.connection for slot in self.slots for worker in slot.busy]:
                    ready = wait(running, POLL_SECONDS)
                    for slot in self.slots:
                        self._collect(slot, [worker for worker in slot.busy if worker.connection in ready])
                elif self.queue:
                    sleep(POLL_SECONDS)
                self.display.refresh()
        finally:
            stop(worker for slot in self.slots for worker in slot.workers)
            for slot in self.slots:
                slot.held.close()
        return self.failures

    def _fill(self, slot: _Slot) -> None:
        """Start the first job that no other command is running; the rest are tried again later."""
        for _ in range(len(self.queue)):
            job = self.queue.popleft()
            if claim := try_to_claim(job):
                self._start(slot, job, claim)
                if slot.busy:
                    return
                continue
            self.queue.append(job)
            if job.key.suffix not in self.awaited:
                self.awaited.add(job.key.suffix)
                self.display.say(f"{job.name} seed {job.seed} is running elsewhere; waiting for it")

    def _start(self, slot: _Slot, job: Job, claim: Claim) -> None:
        slot.held.callback(claim.lock.release)
        slot.folder = claim.folder
        self.display.start(job, slot.folder)
        try:
            if claim.take_over():
                return self._end(slot, None)
        except OSError as error:
            return self._end(slot, explain(error))
        layout, recipe = check_network(job.experiment, job.data.shape, len(job.data.classes)), job.experiment.recipe
        name = describe_network(job.experiment.network, layout)
        self.display.say(
            f"{slot.folder.name}: {name}; {recipe.epochs:g} epochs, batch {recipe.batch_size}, lr {recipe.lr:g}"
        )
        if layout and self.alone:
            self.display.say(summarise(layout))
        if not all(worker.process.is_alive() for worker in slot.workers):  # one can be killed while it is idle
            slot.dismiss_workers()
        while len(slot.workers) < (ranks := len(slot.devices)):
            slot.workers.append(Worker())
        rendezvous = Path(slot.held.enter_context(TemporaryDirectory()), "ranks").as_uri() if ranks > 1 else None
        for rank, (worker, device) in enumerate(zip(slot.workers, slot.devices, strict=True)):
            worker.submit("attempt", job, slot.folder, Seat(self.threads, device, rank, ranks, rendezvous))
        slot.busy = list(slot.workers)

    def _collect(self, slot: _Slot, ready: list[Worker]) -> None:
        for worker in ready:
            slot.busy.remove(worker)
            try:
                failure = worker.result()
            except WorkerKilled:
                failure = None if (slot.folder / RESULT).exists() else KILLED
                with suppress(OSError):
                    if failure:
                        write_atomically(slot.folder / FAILURE, failure.encode())
            if failure or not slot.busy:
                return self._end(slot, failure)

    def _end(self, slot: _Slot, failure: str | None) -> None:
        if failure or len(slot.devices) > 1:  # a process group serves one run
            slot.dismiss_workers()
        slot.busy = []
        slot.held.close()
        self.failures += [failure] if failure else []
        self.display.end(slot.folder, f"FAILED: {failure}" if failure else read_record(slot.folder / RESULT).outcome)
