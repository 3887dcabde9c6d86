"""Which runs a command asked for: what `status` and `report` need beyond the records."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from shufflenode.errors import warn
from shufflenode.files import write_atomically
from shufflenode.hashing import digest
from shufflenode.records.record import RunKey


class Planned(Struct, frozen=True):
    name: str
    key: RunKey
    flops: float
    source: str = ""  # which data was asked for; `key` has what was found there


class Plan(Struct, frozen=True):
    kind: Literal["table", "sweep", "run"]
    title: str
    runs: list[Planned]
    variant: tuple[str, ...] = ()  # for a table: its name, then the overrides that make it again


def write_plan(runs_dir: Path, plan: Plan) -> None:
    """Asking again under one title, as with more seeds, replaces the plan."""
    path, content = runs_dir / ".plans" / f"{digest(plan.kind, plan.title)}.json", msgspec.json.encode(plan)
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)


def read_plans(runs_dir: Path) -> list[Plan]:
    plans = []
    for path in runs_dir.glob("**/.plans/*.json"):
        try:
            plans.append(msgspec.json.decode(path.read_bytes(), type=Plan))
        except msgspec.DecodeError:
            warn(f"{path} is damaged; run its command again to restore it")
    return sorted(plans, key=lambda plan: plan.title)
