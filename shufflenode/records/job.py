"""Everything that a worker needs for one run."""

from shufflenode.data.prepared import Prepared
from shufflenode.hashing import digest
from shufflenode.records.record import Data, Labels, RunKey
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Frozen, Trainer


class Cost(Frozen, frozen=True):
    """Estimates, for sizing the pool and for the time left."""

    flops: float
    steps: float
    memory: float


class Job(Frozen, frozen=True):
    experiment: Experiment
    seed: int
    prepared: Prepared
    data: Data
    labels: Labels
    trainer: Trainer
    runs_dir: str
    separation: bool
    cost: Cost

    @property
    def key(self) -> RunKey:
        return RunKey(digest(self.experiment), self.data.fingerprint, self.seed)

    @property
    def name(self) -> str:
        return self.labels.cell or self.experiment.inputs.dataset


class Seat(Frozen, frozen=True):
    """Where one process of a run works."""

    threads: int
    gpu: int | None = None
    rank: int = 0
    ranks: int = 1
    rendezvous: str | None = None
