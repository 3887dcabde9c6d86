"""How often the verdicts are wrong with no true difference, and right at the paper's differences."""

from collections.abc import Sequence

import numpy as np

from shufflenode.report.statistics import estimate
from shufflenode.report.verdicts import corrected_level, decide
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


def verdict_rates(
    columns: list[tuple[float, float]], seeds: int | Sequence[int], trials: int, shared: float = 0
) -> dict[str, float]:
    """`shared` is the correlation of one seed's differences between columns, which the pooling takes as zero."""
    random, level = np.random.default_rng(0), corrected_level(read_claims())
    gains, deviations = np.array(columns).T[:, :, None]
    counts = np.broadcast_to(seeds, len(columns)).tolist()
    noise = (1 - shared) ** 0.5 * random.normal(size=(trials, len(columns), max(counts)))
    noise += shared**0.5 * random.normal(size=(trials, 1, max(counts)))
    words = [
        decide(estimate(*(column[:count] for column, count in zip(trial, counts, strict=True)), level=level))
        for trial in (gains + 2**0.5 * deviations * noise).tolist()
    ]
    return {word: words.count(word) / trials for word in ("supported", "contradicted")}


if __name__ == "__main__":
    print("claim | false verdicts | the same, columns correlated 0.2 | power with 3 seeds | with 5")
    for name, columns in SCENARIOS.items():
        null = [(0.0, deviation) for _, deviation in columns]
        false = (sum(verdict_rates(null, 3, 20_000, shared).values()) for shared in (0, 0.2))
        power = (verdict_rates(columns, seeds, 5_000)["supported"] for seeds in (3, 5))
        print(name, *(f"{rate:.1%}" for rate in (*false, *power)), sep=" | ")
    print("seeds on CIFAR-10 and on MNIST | false verdicts")
    for pair in UNEVEN_SEEDS:
        print(pair, f"{sum(verdict_rates(UNEVEN_COLUMNS, pair, 20_000).values()):.1%}", sep=" | ")
