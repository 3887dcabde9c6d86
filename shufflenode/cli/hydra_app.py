"""Calling Hydra's own command line."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import hydra
from omegaconf import DictConfig

from shufflenode.settings.locations import CONF

NO_LOG_FILES = ("hydra/job_logging=none", "hydra/hydra_logging=none")


def run_hydra(task: Callable[[DictConfig], Any], arguments: Sequence[str]) -> None:
    def application(config: DictConfig) -> Any:
        return task(config)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, so that `main` words the error
    # Hydra wants its overrides side by side, and of two for one key the later wins.
    first = next((i for i, text in enumerate(arguments) if "=" in text and text[0] != "-"), len(arguments))
    argv, sys.argv = sys.argv, ["shufflenode train", *arguments[:first], *NO_LOG_FILES, *arguments[first:]]
    try:
        hydra.main(str(CONF), "config", version_base="1.3")(application)()
    finally:
        sys.argv = argv
