"""Cutting splits, so that no picture is on both sides of one. Splits here are arrays of image numbers."""

import numpy as np

TEST_SHARE = 0.2
VAL_SHARE = 0.1


def cut(split: np.ndarray, labels: np.ndarray, copies: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Hold out the same share of every class's different pictures, each with all its copies."""
    firsts = split[np.sort(np.unique(copies[split], return_index=True)[1])]
    by_class = firsts[np.argsort(labels[firsts], kind="stable")]
    classes = np.split(by_class, np.flatnonzero(np.diff(labels[by_class])) + 1)
    chosen = np.concatenate(
        [members[: min(len(members) - 1, max(1, round(share * len(members))))] for members in classes]
    )
    held = np.isin(copies[split], copies[chosen])
    return split[~held], split[held]


def without_copies(splits: dict[str, np.ndarray], copies: np.ndarray) -> dict[str, np.ndarray]:
    """A picture stays in the most protected split that has it."""
    kept: dict[str, np.ndarray] = {}
    for name in (name for name in ("test", "val", "train") if name in splits):
        taken = np.concatenate([copies[:0], *(copies[split] for split in kept.values())])
        kept[name] = splits[name][~np.isin(copies[splits[name]], taken)]
    return {name: kept[name] for name in splits}
