"""Records, looked up by the settings and data that they ran with."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev

from shufflenode.hashing import digest
from shufflenode.records.folder import FAILURE
from shufflenode.records.metrics import metric_named
from shufflenode.records.record import RESULT, Record, RunKey, read_records, read_runs
from shufflenode.report.statistics import Estimate, estimate, paired_differences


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

    def values(self, metric: str = "error") -> dict[int, float]:
        return {r.seed: value for r in self.finished if (value := metric_named(metric).measure(r)) is not None}

    def mean_and_sd(self, metric: str = "error") -> tuple[float | None, float | None]:
        values = list(self.values(metric).values())
        return fmean(values) if values else None, stdev(values) if len(values) > 1 else None

    def spell(self, metric: str = "error") -> str:
        digits = metric_named(metric).digits
        mean, sd = self.mean_and_sd(metric)
        troubles = [f"{n} {what}" for n, what in ((self.diverged, "diverged"), (self.failed, "failed")) if n]
        if mean is None:
            return ", ".join(troubles) or "not run"
        spread = "" if sd is None else f" ± {sd:.{digits}f}"
        return f"{mean:.{digits}f}{spread} ({', '.join([f'n={len(self.values(metric))}', *troubles])})"


def paired_gap(first: Outcome, second: Outcome, metric: str = "error") -> Estimate | None:
    differences = paired_differences(first.values(metric), second.values(metric))
    return estimate(differences) if differences else None


def lead_is_noise(best: Outcome, second: Outcome, metric: str = "error") -> bool:
    """Go by the paired 95% interval or, with one seed, by how much two scores on so many images scatter."""
    if (gap := paired_gap(best, second, metric)) and gap.margin is not None:
        return abs(gap.mean) <= gap.margin
    if not metric_named(metric).is_share_of_held_out:
        return True
    shares = [(outcome.mean_and_sd(metric)[0] or 0) / 100 for outcome in (best, second)]
    spread = sqrt(sum(share * (1 - share) for share in shares) / best.finished[0].score("images"))
    return abs(shares[0] - shares[1]) <= 1.96 * spread


def sample_notes(records: Sequence[Record], split: str) -> str:
    """Say what was scored, and whether the runs differ in precision."""
    counts = sorted({count for record in records if split != "training" and (count := record.score("images"))})
    images = f"{' or '.join(f'{count:,}' for count in counts) or 'the'} {split.replace('val', 'validation')} images"
    precisions = sorted({record.provenance.precision for record in records})
    return f"on {images} after the last epoch." + f" The runs mix {' and '.join(precisions)}." * (len(precisions) > 1)


class Results:
    def __init__(self, records: dict[RunKey, Record], failures: Iterable[Path] = ()) -> None:
        self.records = records
        self._groups: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for key, record in sorted(self.records.items(), key=lambda item: item[0].seed):
            self._groups[key.settings][key.data].append(record)
        self._failed = Counter(path.parent.name.rpartition("-seed")[0].rpartition("-")[2] for path in failures)

    @classmethod
    def of_runs(cls, runs_dir: Path, records: dict[RunKey, Record] | None = None) -> "Results":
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
