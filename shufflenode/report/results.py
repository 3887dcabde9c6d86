"""Records, looked up by the settings and data that they ran with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, stdev

from shufflenode.hashing import digest
from shufflenode.records.folder import FAILURE
from shufflenode.records.record import RESULT, Record, RunKey, read_records, read_runs
from shufflenode.settings.specs import Metric

SEPARATION_LAYERS = {"separation": "conv", "separation_fc": "fc"}


def digits_of(metric: Metric) -> int:
    return 3 if metric in SEPARATION_LAYERS else 2


def mean_correlation(matrix: list[list[float]]) -> float:
    return fmean(value for i, row in enumerate(matrix) for j, value in enumerate(row) if i != j)


def measure(record: Record, metric: Metric) -> float | None:
    if metric in SEPARATION_LAYERS:
        matrix = record.class_correlations.get(SEPARATION_LAYERS[metric])
        return mean_correlation(matrix) if matrix else None
    error = record.score("top5_error" if metric == "top5" else "error")
    return error if metric == "error" else 100 - error


@dataclass(frozen=True)
class Outcome:
    """All seeds of one experiment on one data set."""

    records: tuple[Record, ...] = ()
    failed: int = 0

    @cached_property
    def finished(self) -> list[Record]:
        return [record for record in self.records if record.status == "finished"]

    @property
    def diverged(self) -> int:
        return len(self.records) - len(self.finished)

    def values(self, metric: Metric = "error") -> dict[int, float]:
        return {r.seed: value for r in self.finished if (value := measure(r, metric)) is not None}

    def mean_and_sd(self, metric: Metric = "error") -> tuple[float | None, float | None]:
        values = list(self.values(metric).values())
        return fmean(values) if values else None, stdev(values) if len(values) > 1 else None

    def spell(self, metric: Metric = "error") -> str:
        digits = digits_of(metric)
        mean, sd = self.mean_and_sd(metric)
        troubles = [f"{n} {what}" for n, what in ((self.diverged, "diverged"), (self.failed, "failed")) if n]
        if mean is None:
            return ", ".join(troubles) or "not run"
        spread = "" if sd is None else f" ± {sd:.{digits}f}"
        return f"{mean:.{digits}f}{spread} ({', '.join([f'n={len(self.values(metric))}', *troubles])})"


class Results:
    def __init__(self, records: dict[RunKey, tuple[Path, Record]], failures: Iterable[Path] = ()) -> None:
        self.records = {key: record for key, (_, record) in records.items()}
        self._groups: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for key, record in sorted(self.records.items(), key=lambda item: item[0].seed):
            self._groups[key.settings][key.data].append(record)
        self._failed = Counter(path.parent.name.rpartition("-seed")[0].rpartition("-")[2] for path in failures)

    @classmethod
    def of_runs(cls, runs_dir: Path, records: dict[RunKey, tuple[Path, Record]] | None = None) -> "Results":
        failures = [path for path in runs_dir.glob(f"*/{FAILURE}") if not path.with_name(RESULT).exists()]
        return cls(read_runs(runs_dir) if records is None else records, failures)

    @classmethod
    def of_reference(cls, folder: Path) -> "Results":
        return cls(read_records(list(folder.glob("*.json"))))

    def fingerprints(self, settings: str) -> dict[str, Record]:
        """Give one record for each version of the data that these settings have run on."""
        return {data: records[0] for data, records in self._groups.get(settings, {}).items()}

    def outcome(self, settings: str, data: str | None) -> Outcome:
        records = self._groups.get(settings, {}).get(data or "", [])
        return Outcome(tuple(records), self._failed[digest(settings, data)[:10]])
