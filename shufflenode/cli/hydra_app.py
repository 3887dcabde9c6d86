"""Calling Hydra's own command line."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import hydra
from omegaconf import DictConfig

from shufflenode.settings.locations import CONF


def run_hydra(task: Callable[[DictConfig], Any], arguments: Sequence[str]) -> None:
    def application(config: DictConfig) -> Any:
        return task(config)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, so that `main` words the error
    argv, sys.argv = sys.argv, ["shufflenode train", *arguments]
    try:
        hydra.main(str(CONF), "config", version_base="1.3")(application)()
    finally:
        sys.argv = argv
