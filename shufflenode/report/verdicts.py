"""A verdict on each claim of the papers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shufflenode.report.formats import Grid
from shufflenode.report.results import Outcome, digits_of
from shufflenode.report.statistics import LEVEL, Estimate, estimate, paired_differences
from shufflenode.settings.specs import Claim

HEADING = "Verdicts on the papers' claims"
NOTES = [
    "Gain: the mean paired difference in the claim's favour, in points (in correlation for separation).",
    "Intervals are 95%, Bonferroni-corrected for the number of primary claims. A verdict holds for its budget "
    "and for the columns pooled. One seed gives no interval, so such columns are left out once any has two.",
]


@dataclass(frozen=True)
class Verdict:
    claim: Claim
    budget: str
    gain: Estimate | None
    pooled: tuple[str, ...] = ()
    pairs: int = 0
    diverged: int = 0

    @property
    def word(self) -> str:
        return decide(self.gain, self.claim.by)


def decide(gain: Estimate | None, by: float = 0) -> str:
    if gain is None:
        return "not run"
    if gain.margin is None or abs(gain.mean - by) <= gain.margin:
        return "inconclusive"
    return "supported" if gain.mean > by else "contradicted"


def corrected_level(claims: Sequence[Claim]) -> float:
    return LEVEL / max(1, sum(claim.primary for claim in claims))


def judge(claim: Claim, budget: str, outcome_of: Callable[[str], Outcome], level: float) -> Verdict:
    sign = 1 if claim.metric in ("top1", "top5") else -1
    strata, diverged = {}, 0
    for column in claim.columns:
        better, worse = (outcome_of(column.replace("{}", row)) for row in (claim.better, claim.worse))
        diverged += better.diverged + worse.diverged
        if differences := paired_differences(better.values(claim.metric), worse.values(claim.metric)):
            strata[column] = [sign * difference for difference in differences]
    # A column with one seed says nothing of its own spread, so it joins only when no column has more.
    strata = {column: gains for column, gains in strata.items() if len(gains) > 1} or strata
    gain = estimate(*strata.values(), level=level) if strata else None
    return Verdict(claim, budget, gain, tuple(strata), sum(map(len, strata.values())), diverged)


def verdict_grid(verdicts: Sequence[Verdict]) -> Grid:
    rows = [
        [
            verdict.claim.claim,
            verdict.word,
            verdict.budget,
            verdict.gain.spell("+", digits_of(verdict.claim.metric)) if verdict.gain else "-",
            "yes" if verdict.claim.primary else "",
            f"{len(verdict.pooled)} of {len(verdict.claim.columns)}",
            f"{verdict.pairs}" + (f" ({verdict.diverged} runs diverged)" if verdict.diverged else ""),
            ", ".join(re.sub(r"[/_]?\{\}", "", column) for column in verdict.pooled),
        ]
        for verdict in sorted(verdicts, key=lambda verdict: (verdict.budget, not verdict.claim.primary))
    ]
    return ["Claim", "Verdict", "Budget", "Gain", "Primary", "Columns", "Pairs", "Pooled over"], rows
