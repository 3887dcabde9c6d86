"""The code, libraries and hardware behind a record."""

import json
import platform
import subprocess
from functools import cache
from importlib.metadata import distribution, version

from msgspec.structs import asdict

from shufflenode.records.record import Provenance
from shufflenode.settings.locations import PACKAGE
from shufflenode.training.history import Execution

LIBRARIES = ("torch", "torchvision", "pytorch-lightning", "hydra-core", "numpy", "pillow")
_version = cache(version)


def provenance(execution: Execution, hardware: list[str], captured: bool, callbacks: tuple[str, ...]) -> Provenance:
    libraries = {"python": platform.python_version()} | {name: _version(name) for name in LIBRARIES}
    return Provenance(
        _version("shufflenode"),
        commit(),
        libraries,
        hardware,
        **asdict(execution),
        captured=captured,
        callbacks=callbacks,
    )


@cache
def commit() -> str | None:
    """Name the package's own commit, never that of a repository it happens to be installed under."""
    if not (PACKAGE.parent / ".git").exists():
        origin = json.loads(distribution("shufflenode").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    command = ["git", "-C", str(PACKAGE), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except FileNotFoundError:
        return None
