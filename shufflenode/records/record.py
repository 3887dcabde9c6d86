"""`result.json`: what a finished run measured."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shufflenode.data.prepared import Decoding
from shufflenode.errors import UserError, warn
from shufflenode.hashing import digest
from shufflenode.settings.experiment import Experiment, flat_settings, hash_of

FORMAT = 2
# MIGRATIONS[n] turns the JSON of format n into that of format n + 1. Format 2 only added fields.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: lambda old: old}
RESULT = "result.json"


class DamagedFile(UserError):
    pass


class Data(Struct, frozen=True):
    label: str
    fingerprint: str
    official: bool
    shape: tuple[int, int, int]
    classes: tuple[str, ...]
    decoding: Decoding = Decoding()


class Labels(Struct, frozen=True):
    """How the run was asked for. Only for reading: no label decides which cell a run fills."""

    cell: str | None
    budget: str
    overrides: tuple[str, ...]
    choices: dict[str, Any]


class Point(Struct, frozen=True, omit_defaults=True):
    epoch: float
    train_loss: float
    train_error: float
    error: float | None = None
    loss: float | None = None


class Provenance(Struct, frozen=True):
    version: str
    commit: str | None
    libraries: dict[str, str]
    hardware: list[str]
    precision: str
    threads: int
    ranks: int
    fast_layers: bool
    compiled: bool
    captured: bool = False
    callbacks: tuple[str, ...] = ()


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int
    status: Literal["finished", "diverged"]
    divergence: str | None = None
    test_error: float | None = None
    test_top5_error: float | None = None
    test_loss: float | None = None
    test_images: int | None = None
    val_error: float | None = None
    val_top5_error: float | None = None
    val_loss: float | None = None
    val_images: int | None = None
    train_error: float | None = None  # in eval mode, with no augmentation
    train_loss: float | None = None
    train_images: int | None = None
    seed: int
    epochs: int | float
    train_seconds: float
    network: str
    parameters: int
    multiply_adds: int
    weights_sha256: str
    settings: Experiment
    data: Data
    labels: Labels
    provenance: Provenance
    curve: list[Point]
    class_correlations: dict[str, list[list[float]]] = {}
    folder: str | None = None  # where it was read from; never stored

    def score(self, name: str = "error") -> Any:
        return getattr(self, f"{self.settings.evaluate_on}_{name}")

    @property
    def key(self) -> "RunKey":
        return RunKey(hash_of(self.settings), self.data.fingerprint, self.seed)

    @property
    def choices(self) -> dict[str, Any]:
        return self.labels.choices | flat_settings(self.settings)

    def __repr__(self) -> str:
        return f"<Record {self.labels.cell or self.data.label} seed {self.seed}: {self.outcome}>"

    @property
    def outcome(self) -> str:
        if self.status == "diverged":
            return f"DIVERGED: {self.divergence}"
        return f"{self.settings.evaluate_on} error {self.score():.2f}% on {self.score('images'):,} images"

    def flat(self) -> dict[str, Any]:
        """Give one row for a data frame, with settings under the names that users type."""
        scalars = {k: v for k in self.__struct_fields__ if isinstance(v := getattr(self, k), str | int | float | None)}
        more = {"fingerprint": self.data.fingerprint, "precision": self.provenance.precision}
        return self.choices | {"arch": self.settings.network.arch} | scalars | more


class RunKey(Struct, frozen=True):
    settings: str
    data: str
    seed: int

    @property
    def suffix(self) -> str:
        return f"{digest(self.settings, self.data)[:10]}-seed{self.seed}"


def encode_record(record: Record) -> bytes:
    """One line for each top-level field: readable, and small enough to keep in git."""
    fields = msgspec.to_builtins(replace(record, folder=None)).items()
    return b"{\n%s\n}\n" % b",\n".join(b' "%s": %s' % (name.encode(), msgspec.json.encode(v)) for name, v in fields)


class _Versioned(Struct):
    format: int


def read_record(path: Path) -> Record:
    content = path.read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Versioned).format
        if version > FORMAT:
            raise UserError(f"{path} has record format {version}: upgrade shufflenode to read it")
        for step in range(version, FORMAT):
            content = msgspec.json.encode(MIGRATIONS[step](msgspec.json.decode(content)) | {"format": step + 1})
        record = msgspec.json.decode(content, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError, KeyError) as error:
        raise DamagedFile(f"{path} is damaged ({error})") from error
    if record.status == "finished" and not (record.score() is not None and 0 <= record.score() <= 100):
        raise DamagedFile(f"{path} is damaged (it has no valid score)")
    return replace(record, folder=str(path.parent))


def read_records(paths: list[Path]) -> dict[RunKey, Record]:
    """Read each run once, however many copies of it there are, and name the files that cannot be read."""
    found: dict[RunKey, Record] = {}
    for path in sorted(paths):
        try:
            record = read_record(path)
        except DamagedFile as error:
            warn(f"{error}; it does not count")
        else:
            found.setdefault(record.key, record)
    return found


def read_runs(runs_dir: Path) -> dict[RunKey, Record]:
    return read_records(list(runs_dir.glob(f"**/{RESULT}")))
