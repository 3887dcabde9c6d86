"""Start a cell from five seeds on its whole schedule, and count the starts that stall or blow up.

python -m scripts.check_starts experiment=table4/cms_dropout_da
"""

import argparse
from math import log

import torch

from scripts.benchmarks.bare import module_of
from shufflenode.settings.overrides import quote
from shufflenode.training.health import dead_shares

LAST_STEPS = 50
STALLED_SHARE = 0.98  # of the loss at chance


def start(overrides: list[str], seed: int, steps: int) -> str:
    module = module_of([*overrides, f"seed={seed}", "evaluate_on=val"])
    feed = module.feed(range(steps))
    losses = torch.stack([module.take_step(step, descend) for step, descend in enumerate(feed)])[:, 0].cpu()
    last, chance = float(losses[-LAST_STEPS:].mean()), log(len(module.model.classes))
    outcome = "blew up" if not losses.isfinite().all() else "stalled" if last > STALLED_SHARE * chance else "learns"
    dead = list(dead_shares(module).values())
    print(
        f"seed {seed}: {outcome}; loss {last:.3f}, at most {losses.max():.1f}, chance {chance:.3f}; "
        f"dead units {max(dead):.0%} in the worst ReLU, {dead[-1]:.0%} in the last",
        flush=True,
    )
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("overrides", nargs="+", type=quote)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_intermixed_args()
    outcomes = [start(options.overrides, seed, options.steps) for seed in range(options.seeds)]
    if set(outcomes) != {"learns"}:
        raise SystemExit(f"{outcomes.count('stalled')} stalled and {outcomes.count('blew up')} blew up")


if __name__ == "__main__":
    main()
