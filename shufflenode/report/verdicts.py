"""A verdict on each claim of the papers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shufflenode.records.metrics import metric_named
from shufflenode.report.formats import Grid
from shufflenode.report.results import Outcome
from shufflenode.report.statistics import LEVEL, Estimate, estimate, paired_differences, shows_spread
from shufflenode.settings.specs import Claim

HEADING = "Verdicts on the papers' claims"
NOTES = [
    "Gain: the mean paired difference in the claim's favour, in points (in correlation for separation).",
    "Intervals are 95%, Bonferroni-corrected for the number of primary claims. A verdict holds for its budget "
    "and for the columns pooled. One seed, or gains that tie, give no interval; such columns are left out once "
    "any has one.",
    "A column counts only if its controls (Baseline and Dropout) are no further behind the paper's than the "
    "data set's tolerance.",
]
NOT_REPRODUCED, CONTROLS_MISSING = "controls not reproduced", "controls not run"


@dataclass(frozen=True)
class Evidence:
    """One cell's runs, with the paper's error and how far behind it a control may be."""

    ours: Outcome
    paper: float | None = None
    tolerance: float | None = None


@dataclass(frozen=True)
class ColumnGain:
    name: str
    gains: list[float]
    gain: Estimate
    objection: str | None  # why it does not count

    def spell(self, digits: int) -> str:
        return f"{self.name} {self.gain.spell('+', digits)}" + f" ({self.objection})" * bool(self.objection)


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    budget: str
    gain: Estimate | None
    columns: list[ColumnGain]
    pooled: list[ColumnGain]
    diverged: int

    @property
    def word(self) -> str:
        if self.columns and not self.pooled:
            return NOT_REPRODUCED if any(c.objection == NOT_REPRODUCED for c in self.columns) else CONTROLS_MISSING
        return decide(self.gain, self.claim.by)

    @property
    def spelled_gain(self) -> str:
        return self.gain.spell("+", metric_named(self.claim.metric).digits) if self.gain else "-"


def decide(gain: Estimate | None, by: float = 0) -> str:
    if gain is None:
        return "not run"
    if gain.margin is None or abs(gain.mean - by) <= gain.margin:
        return "inconclusive"
    return "supported" if gain.mean > by else "contradicted"


def corrected_level(claims: Sequence[Claim]) -> float:
    return LEVEL / max(1, sum(claim.primary for claim in claims))


def is_reproduced(error: float, paper: float, tolerance: float) -> bool:
    return round(error - paper, 9) <= tolerance


def _objection(controls: list[Evidence]) -> str | None:
    for control in controls:
        error = control.ours.mean_and_sd()[0]
        if control.ours.records and control.paper is not None and control.tolerance is not None:  # noqa: SIM102
            if error is None or not is_reproduced(error, control.paper, control.tolerance):
                return NOT_REPRODUCED
    return None if all(control.ours.records for control in controls) else CONTROLS_MISSING


def to_pool(columns: Sequence[ColumnGain]) -> list[ColumnGain]:
    """A column that says nothing of its own spread joins only when no column does."""
    sound = [column for column in columns if not column.objection]
    return [column for column in sound if shows_spread(column.gains)] or sound


def judge(claim: Claim, budget: str, evidence_of: Callable[[str], Evidence], level: float) -> Verdict:
    sign = 1 if metric_named(claim.metric).more_is_better else -1
    columns, diverged = [], 0
    for pattern in claim.columns:
        better, worse = (evidence_of(pattern.replace("{}", row)).ours for row in (claim.better, claim.worse))
        diverged += better.diverged + worse.diverged
        if gains := [sign * gap for gap in paired_differences(better.values(claim.metric), worse.values(claim.metric))]:
            objection = _objection([evidence_of(pattern.replace("{}", row)) for row in claim.controls])
            columns.append(
                ColumnGain(re.sub(r"[/_]?\{\}", "", pattern), gains, estimate(gains, level=level), objection)
            )
    pooled = to_pool(columns)
    gain = estimate(*(column.gains for column in pooled), level=level) if pooled else None
    return Verdict(claim, budget, gain, columns, pooled, diverged)


def verdict_grid(verdicts: Sequence[Verdict]) -> Grid:
    rows = [
        [
            verdict.claim.claim,
            verdict.word,
            verdict.budget,
            verdict.spelled_gain,
            "yes" if verdict.claim.primary else "",
            f"{len(verdict.pooled)} of {len(verdict.claim.columns)}",
            f"{sum(len(c.gains) for c in verdict.pooled)}"
            + f" ({verdict.diverged} runs diverged)" * bool(verdict.diverged),
            "; ".join(column.spell(metric_named(verdict.claim.metric).digits) for column in verdict.columns),
        ]
        for verdict in sorted(verdicts, key=lambda verdict: (verdict.budget, not verdict.claim.primary))
    ]
    return ["Claim", "Verdict", "Budget", "Gain", "Primary", "Columns", "Pairs", "Each column's gain"], rows
