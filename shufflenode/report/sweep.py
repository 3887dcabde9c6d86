"""Any set of runs as a table over the settings that varied."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from shufflenode.records.record import Data, RunKey
from shufflenode.report.results import Outcome, Results, lead_is_noise, sample_notes
from shufflenode.report.statistics import Estimate, estimate, spell_interval
from shufflenode.settings.overrides import key_of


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
    selects: bool = True  # whether the lowest error is what the sweep is after

    @property
    def ranked(self) -> list[Setting]:
        """Only validation scores select, and a setting that diverged on any seed cannot win."""
        sound = [s for s in self.settings if s.outcome.finished and not s.outcome.diverged]
        selects = self.selects and self.split == "val" and len(self.settings) > 1
        return sorted(sound, key=lambda setting: setting.outcome.mean_and_sd()[0] or 0) if selects else []

    @property
    def best(self) -> Setting | None:
        return next(iter(self.ranked), None)

    @property
    def is_close(self) -> bool:
        return len(ranked := self.ranked) > 1 and lead_is_noise(ranked[0].outcome, ranked[1].outcome)

    @property
    def sample(self) -> str:
        return sample_notes([record for setting in self.settings for record in setting.outcome.records], self.split)

    @property
    def data(self) -> Data:
        return self.settings[0].outcome.records[0].data

    def name(self, setting: Setting) -> str:
        return " ".join(f"{key}={spell_value(value)}" for key, value in zip(self.varied, setting.values, strict=True))

    @property
    def notes(self) -> list[str]:
        records = [setting.outcome.records[0] for setting in self.settings]
        budgets = ", ".join(sorted({record.labels.budget for record in records}))
        notes = [f"Budget: {budgets}. Data: {self.data.label} ({self.data.fingerprint[:8]}). Scored {self.sample}"]
        if self.missing:
            notes.append(f"{self.missing} run(s) of this sweep are missing or failed.")
        if best := self.best:
            doubt = f" (its lead over {self.name(self.ranked[1])} is within noise)" if self.is_close else ""
            notes.append(f"Best on validation: {self.name(best)}{doubt}")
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
    def grid(self) -> tuple[list[str], list[list[str]]]:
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
    """Keep every setting that was typed and varies. Add others only where they tell more apart."""
    records = [outcome.records[0] for outcome in outcomes.values()]
    choices = [r.choices | {"arch": r.network, "settings": key[:8]} for r, key in zip(records, outcomes, strict=True)]
    # Typed, `arch` is the string as given; the resolved one would also vary with every rate.
    typed = [{key_of(text): text.partition("=")[2].strip("'") for text in r.labels.overrides} for r in records]
    columns: dict[str, list[Any]] = {}
    for name in dict.fromkeys(name for given in typed for name in given):
        pairs = zip(choices, typed, strict=True)
        values = [given.get(name) if name == "arch" else choice.get(name, given.get(name)) for choice, given in pairs]
        if len(set(map(str, values))) > 1:
            columns[name] = values
    for name in (name for name in choices[0] if name not in columns or name == "arch"):
        values = [choice.get(name) for choice in choices]
        before = len(set(map(str, zip(*columns.values(), strict=True)))) or 1
        if len(set(map(str, zip(*columns.values(), values, strict=True)))) > before:
            columns[name] = values
    return columns
