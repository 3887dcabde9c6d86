"""The shape of the package."""

import ast
import re

from tests.helpers import ROOT

ORDER = [
    "settings",
    "layers",
    "kernels",
    "architecture",
    "data",
    "records",
    "training",
    "inference",
    "report",
    "runner",
    "api",
    "cli",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield getattr(node, "module", node.names[0].name)


def test_a_folder_imports_only_from_those_above_it():
    for place, folder in enumerate(ORDER):
        forbidden = [f"shufflenode.{later}" for later in ORDER[place + 1 :]] + ["hydra._internal"]
        forbidden += ["hydra", "omegaconf"] * (folder not in ("settings", "runner"))
        forbidden += ["torch"] * (folder in ("settings", "records", "report", "cli"))
        for path in (ROOT / "shufflenode").glob(f"{folder}/*.py"):
            assert not [name for name in imports(path) if name.startswith(tuple(forbidden))], path


def test_scripts_use_the_runner_and_not_the_command_line():
    assert not [
        path for path in ROOT.glob("scripts/**/*.py") if any(n.startswith("shufflenode.cli") for n in imports(path))
    ]


def test_nothing_is_a_symbolic_link_or_swaps_a_class_or_the_command_line():
    folders = ("shufflenode", "conf", "experiments", "docs", "scripts", "tests")
    assert not [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_symlink()]
    sources = ROOT.glob("shufflenode/**/*.py")
    assert not [path for path in sources if re.search(r"(__class__|sys\.argv) =", path.read_text(encoding="utf-8"))]
