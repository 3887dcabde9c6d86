"""Any set of runs as a table over the settings that varied."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from shufflenode.records.record import Data, RunKey
from shufflenode.report.formats import Grid
from shufflenode.report.results import Outcome, Results
from shufflenode.report.statistics import Estimate, estimate, spell_interval


@dataclass(frozen=True)
class Setting:
    values: tuple[Any, ...]
    outcome: Outcome

    @property
    def estimate(self) -> Estimate | None:
        errors = list(self.outcome.values().values())
        return estimate(errors) if errors else None


@dataclass(frozen=True)
class Sweep:
    title: str
    varied: list[str]
    settings: list[Setting]
    split: str
    missing: int

    @property
    def best(self) -> Setting | None:
        """Only validation scores select, and a setting that diverged on any seed cannot win."""
        sound = [s for s in self.settings if s.outcome.finished and not s.outcome.diverged]
        if self.split != "val" or len(self.settings) < 2 or not sound:
            return None
        return min(sound, key=lambda setting: setting.outcome.mean_and_sd()[0] or 0)

    @property
    def data(self) -> Data:
        return self.settings[0].outcome.records[0].data

    def name(self, setting: Setting) -> str:
        return " ".join(f"{key}={spell_value(value)}" for key, value in zip(self.varied, setting.values, strict=True))

    @property
    def notes(self) -> list[str]:
        records = [setting.outcome.records[0] for setting in self.settings]
        budgets = ", ".join(sorted({record.labels.budget for record in records}))
        notes = [f"Budget: {budgets}. Data: {self.data.label} ({self.data.fingerprint[:8]}). Split: {self.split}."]
        if self.missing:
            notes.append(f"{self.missing} run(s) of this sweep are missing or failed.")
        if best := self.best:
            notes.append(f"Best on validation: {self.name(best)}")
        elif self.split != "val" and len(self.settings) > 1:
            notes.append("No best setting is picked from test scores; sweep with evaluate_on=val for that.")
        return notes

    @property
    def rows(self) -> list[dict[str, object]]:
        return [
            {
                **{key: spell_value(value) for key, value in zip(self.varied, s.values, strict=True)},
                **dict(zip(("mean", "sd"), s.outcome.mean_and_sd(), strict=True)),
                "margin95": s.estimate.margin if s.estimate else None,
                "n": len(s.outcome.finished),
                "diverged": s.outcome.diverged,
                "split": self.split,
            }
            for s in self.settings
        ]

    @property
    def grid(self) -> Grid:
        rows = [
            [*map(spell_value, s.values), s.outcome.spell(), spell_interval(list(s.outcome.values().values()))]
            for s in self.settings
        ]
        return [*self.varied, f"{self.split} error (%)", "95% interval"], rows


def spell_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def summarise_sweep(title: str, keys: Iterable[RunKey], results: Results) -> list[Sweep]:
    """Give a table for each data set and split, since their errors do not compare."""
    keys = list(keys)
    groups: dict[tuple[str, str], dict[str, Outcome]] = defaultdict(dict)
    for key in keys:
        if record := results.records.get(key):
            groups[key.data, record.settings.evaluate_on][key.settings] = results.outcome(key.settings, key.data)
    missing = sum(key not in results.records for key in keys)
    sweeps = []
    for (_, split), outcomes in groups.items():
        columns = _varied(outcomes)
        settings = [Setting(tuple(v[i] for v in columns.values()), o) for i, o in enumerate(outcomes.values())]
        settings.sort(key=lambda s: [(0, v, "") if type(v) in (int, float) else (1, 0, str(v)) for v in s.values])
        sweeps.append(Sweep(title, list(columns), settings, split, missing))
    return sweeps


def _varied(outcomes: dict[str, Outcome]) -> dict[str, list[Any]]:
    """Keep each choice that tells apart settings which the choices before it do not."""
    choices = [
        {**outcome.records[0].labels.choices, "arch": outcome.records[0].network, "settings": settings[:8]}
        for settings, outcome in outcomes.items()
    ]
    columns: dict[str, list[Any]] = {}
    distinct = 1
    for name in choices[0]:
        values = [choice.get(name) for choice in choices]
        count = len(set(map(str, zip(*columns.values(), values, strict=True))))
        if count > distinct:
            columns[name], distinct = values, count
    return columns
