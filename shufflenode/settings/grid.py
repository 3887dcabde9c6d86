"""A sweep's overrides -> its points."""

from collections.abc import Sequence
from itertools import islice, product
from math import prod

from shufflenode.errors import UserError
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import last_of_each

MAX_RUNS = 20_000


def check_run_count(count: int) -> None:
    if count > MAX_RUNS:
        raise UserError(f"this has more than the limit of {MAX_RUNS:,} runs for one command")


def values_of(composer: Composer, overrides: Sequence[str]) -> list[list[str]]:
    """Give each override's alternatives. A continuous range, which only a sweeper plug-in can sample, has none."""
    from hydra.core.global_hydra import GlobalHydra
    from hydra.core.override_parser.overrides_parser import OverridesParser

    with composer.hydra():
        parser = OverridesParser.create(config_loader=GlobalHydra.instance().config_loader())
        alternatives = []
        for text, override in zip(overrides, parser.parse_overrides(list(overrides)), strict=True):
            if override.is_sweep_override():
                values = override.sweep_string_iterator() if override.is_discrete_sweep() else iter(())
                alternatives.append([f"{override.get_key_element()}={v}" for v in islice(values, MAX_RUNS + 1)])
            else:
                alternatives.append([text])
        return alternatives


def points_of(composer: Composer, overrides: Sequence[str]) -> list[list[str]]:
    last = last_of_each(overrides)
    alternatives = values_of(composer, last)
    for text, values in zip(last, alternatives, strict=True):
        if not values:
            raise UserError(f"{text} needs a Hydra sweeper plug-in; list the values instead")
    check_run_count(prod(map(len, alternatives)))
    return [list(point) for point in product(*alternatives)]
