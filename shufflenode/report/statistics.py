"""Means, intervals and pooled paired differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, variance

LEVEL = 0.05
ROUNDING = 1e-9  # far below one image of any test set, far above the error of subtracting two percentages


@dataclass(frozen=True)
class Estimate:
    """`margin` is the half-width of the interval, which one run or a tie cannot give."""

    mean: float
    margin: float | None

    def spell(self, sign: str = "", digits: int = 2) -> str:
        mean, low, high = (f"{self.mean + side * (self.margin or 0):{sign}.{digits}f}" for side in (0, -1, 1))
        return mean if self.margin is None else f"{mean} [{low}, {high}]"


def shows_spread(values: Sequence[float]) -> bool:
    """One seed shows none. Nor do seeds that tie: equal counts of errors are a coincidence, not certainty."""
    return max(values) - min(values) > ROUNDING


def estimate(*strata: Sequence[float], level: float = LEVEL) -> Estimate:
    """Give the mean of the strata's means, with a Welch-Satterthwaite t interval.

    Each stratum keeps its own variance: errors on MNIST and on CIFAR-100 scatter very differently.
    The interval is never narrower than any one stratum's noise alone would make it.
    """
    mean = fmean(map(fmean, strata))
    if not all(map(shows_spread, strata)):
        return Estimate(mean, None)
    shares = [variance(values) / len(values) for values in strata]
    from scipy.special import stdtrit

    freedom = sum(shares) ** 2 / sum(s**2 / (len(values) - 1) for s, values in zip(shares, strata, strict=True))
    # A few seeds can agree by luck, and Welch would then lend them the other strata's degrees of freedom.
    alone = [(len(values) - 1, share) for share, values in zip(shares, strata, strict=True)]
    margin = max(float(stdtrit(df, 1 - level / 2)) * sqrt(share) for df, share in [(freedom, sum(shares)), *alone])
    return Estimate(mean, margin / len(strata))


def paired_differences(first: dict[int, float], second: dict[int, float]) -> list[float]:
    return [value - second[seed] for seed, value in sorted(first.items()) if seed in second]


def spell_interval(values: Sequence[float]) -> str:
    """Where there is no interval, the bare mean must not pass for one."""
    return found.spell() if values and (found := estimate(values)).margin is not None else "-"
