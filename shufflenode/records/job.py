"""Everything that a worker needs for one run."""

from typing import Any, NamedTuple

from shufflenode.data.prepared import Prepared
from shufflenode.records.record import Data, Labels, RunKey
from shufflenode.settings.experiment import Experiment
from shufflenode.settings.schema import Frozen, Request, Trainer


class Size(Frozen, frozen=True):
    """What a network takes for one image."""

    parameters: int
    multiply_adds: int
    activations: int


class Rehearsal(NamedTuple):
    size: Size
    modules: list[tuple[str, str, tuple[int, ...]]]  # the name, class and output of each module that ran


class Cost(Frozen, frozen=True):
    """Estimates, for sizing the pool and for the time left."""

    multiply_adds: int
    flops: float
    steps: float
    scored: float  # images, along the curve and at the end
    memory: float


class Job(Frozen, frozen=True):
    name: str
    key: RunKey
    experiment: Experiment
    request: Request
    source: str
    prepared: Prepared
    data: Data
    labels: Labels
    runs_dir: str
    cost: Cost
    unimportable: bytes = b""  # the classes of a script or notebook, pickled by value

    @property
    def seed(self) -> int:
        return self.key.seed

    @property
    def trainer(self) -> Trainer:
        return self.request.config.trainer

    @property
    def observers(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Give the configs of the loggers and of the callbacks."""
        config = self.request.config
        return targets_in(config.logger), targets_in(config.callbacks)


def targets_in(group: dict[str, Any] | None) -> list[dict[str, Any]]:
    """A group is one `_target_`, or several under names of the user's choosing."""
    return [group] if group and "_target_" in group else [entry for entry in (group or {}).values() if entry]


class Seat(Frozen, frozen=True):
    """Where one process of a run works."""

    threads: int
    device: str = "cpu"
    rank: int = 0
    ranks: int = 1
    rendezvous: str | None = None


class Survey(NamedTuple):
    gpus: list[str]
    gpu_memory: float
    flops: float  # per second, of one GPU or core
