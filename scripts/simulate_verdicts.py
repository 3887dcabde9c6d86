"""How often the verdicts are wrong with no true difference, and right at the paper's differences."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from shufflenode.report.statistics import estimate, shows_spread
from shufflenode.report.verdicts import corrected_level, decide, is_reproduced
from shufflenode.settings.specs import read_claims

# For each column: the paper's gain, and an assumed sd of one run (a test set's standard error).
CIFAR10, CIFAR100, MNIST = 0.4, 0.5, 0.08
SCENARIOS = {
    "CMS beats Dropout (Tables 2, 5, 7)": [
        (2.16, CIFAR10),
        (0.48, CIFAR10),
        (3.07, CIFAR100),
        (1.86, CIFAR100),
        (0.10, MNIST),
    ],
    "Adding Dropout helps (Tables 2, 5, 7)": [
        (1.35, CIFAR10),
        (0.20, CIFAR10),
        (0.87, CIFAR100),
        (0.45, CIFAR100),
        (0.06, MNIST),
    ],
    "ShuffleNode beats DropNode (LeNet)": [(1.12, CIFAR10)],
    "Cross-level raises top-1 (three hosts)": [(0.89, 0.22), (1.14, 0.22), (1.35, 0.22)],
}
# One noisy column on few seeds beside a quiet one is where a pooled interval is most often too narrow.
UNEVEN_COLUMNS = [(0.0, CIFAR10), (0.0, MNIST)]
UNEVEN_SEEDS = [(2, 5), (3, 5), (3, 3), (5, 5)]
# Errors are counts, so seeds that differ by a few images often tie.
ONE_IMAGE = 0.01
TYING_CASES = [([0.04], [2]), ([0.04], [3]), ([0.08, 0.01], [2, 5]), ([0.02, 0.01], [2, 5])]


def verdict_rates(
    columns: list[tuple[float, float]],
    seeds: int | Sequence[int],
    trials: int,
    shared: float = 0,
    margin: float = np.inf,
) -> dict[str, float]:
    """`shared` is the correlation of one seed's runs between columns, which the pooling takes as zero.

    The worse row is also a control, which truly lies `margin` sds of one run inside its tolerance. Near that edge,
    a column counts only when the control was lucky, and the luck is in the gain too.
    """
    random, level = np.random.default_rng(0), corrected_level(read_claims())
    gains, deviations = np.array(columns).T[:, :, None]
    counts = np.broadcast_to(seeds, len(columns)).tolist()
    noise = (1 - shared) ** 0.5 * random.normal(size=(2, trials, len(columns), max(counts)))
    better, worse = noise + shared**0.5 * random.normal(size=(2, trials, 1, max(counts)))
    measured = ONE_IMAGE * (
        np.round((gains + deviations * worse) / ONE_IMAGE) - np.round(deviations * better / ONE_IMAGE)
    )
    words = []
    for differences, controls in zip(measured.tolist(), worse.tolist(), strict=True):
        drawn = zip(differences, controls, counts, strict=True)
        sound = [column[:count] for column, control, count in drawn if is_reproduced(fmean(control[:count]), 0, margin)]
        pooled = list(filter(shows_spread, sound))
        words.append(decide(estimate(*pooled, level=level) if pooled else None))
    return {word: words.count(word) / trials for word in ("supported", "contradicted")}


if __name__ == "__main__":
    print(
        "claim | false verdicts | columns correlated 0.2 | control at its tolerance, or 1 sd past | power, 3 seeds | 5"
    )
    for name, columns in SCENARIOS.items():
        null = [(0.0, deviation) for _, deviation in columns]
        cases = ((0, np.inf), (0.2, np.inf), (0, 0), (0, -1))
        false = (sum(verdict_rates(null, 3, 20_000, *case).values()) for case in cases)
        power = (verdict_rates(columns, seeds, 5_000)["supported"] for seeds in (3, 5))
        print(name, *(f"{rate:.1%}" for rate in (*false, *power)), sep=" | ")
    print("seeds on CIFAR-10 and on MNIST | false verdicts")
    for pair in UNEVEN_SEEDS:
        print(pair, f"{sum(verdict_rates(UNEVEN_COLUMNS, pair, 20_000).values()):.1%}", sep=" | ")
    print("sd of a run in each column | seeds | false verdicts")
    for deviations, counts in TYING_CASES:
        rates = verdict_rates([(0.0, deviation) for deviation in deviations], counts, 20_000)
        print(deviations, counts, f"{sum(rates.values()):.1%}", sep=" | ")
