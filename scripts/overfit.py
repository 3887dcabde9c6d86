"""Check that each Cross-Level network can overfit one batch of real images."""

import sys

from shufflenode.records.job import Seat
from shufflenode.runner.planning import Planner
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import quote
from shufflenode.settings.specs import read_table
from shufflenode.training.evaluation import evaluating
from shufflenode.training.run import set_up

TABLE = "crosslevel_imagenette"
IMAGES, MAX_STEPS, TARGET_LOSS = 8, 300, 0.1


def overfit(cell: str, overrides: list[str]) -> bool:
    settings = [f"batch_size={IMAGES}", "augment=false", "dropout=false", "lr=0.001", "recipe.warmup=0", *overrides]
    module = set_up(Planner().job(Composer().compose([f"experiment={TABLE}/{cell}", *settings])), Seat(threads=1))
    batches = module.images.shuffled(IMAGES, 0, range(1000))
    batch = next(batch for batch in batches if len(batch.labels.unique()) == IMAGES)
    losses: list[float] = []
    while len(losses) < MAX_STEPS and not (losses and max(losses[-5:]) < TARGET_LOSS):
        losses.append(float(module.take_step(len(losses), lambda: module.descend(batch))[0]))
    with evaluating(module.model):
        right = int((module.model(batch.images).argmax(1) == batch.labels).sum())
    print(
        f"{cell}: loss {losses[0]:.2f} to {losses[-1]:.3f} in {len(losses)} steps, {right}/{IMAGES} right", flush=True
    )
    return right == IMAGES and losses[-1] < TARGET_LOSS


if __name__ == "__main__":
    cells = [row.cells[0] for row in read_table(TABLE).rows if not row.optional]
    outcomes = [overfit(cell, [quote(text) for text in sys.argv[1:]]) for cell in cells]
    sys.exit(0 if all(outcomes) else "a network did not overfit")
