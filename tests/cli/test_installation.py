"""The installed command, as a process."""

import os
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.specifiers import SpecifierSet

from tests.helpers import ROOT, SMALL, results, start


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_finds_its_configs_from_an_empty_folder(project, route):
    if route == "git" and not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    source = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", project], cwd=ROOT, check=True)
        (source,) = project.glob("*.whl")
        assert "shufflenode/experiments/claims/shufflenode.yaml" in zipfile.ZipFile(source).namelist()
    install = ["install", "-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    environment = os.environ | {"PYTHONPATH": str(project / "site")}
    code = "from shufflenode.settings.locations import CONF; print(CONF)"
    assert str(project) in subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    process = start("table", "table7", "budget=smoke", "reference=true", env=environment)
    output, _ = process.communicate()
    assert process.returncode == 0, output
    assert len(results()) == 6
    assert "w/o DA: reference" in output


def test_the_install_takes_the_pinned_python_and_later_ones():
    allowed = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    assert (ROOT / ".python-version").read_text().strip() in allowed
    assert "3.15.0" in allowed


def test_a_command_that_imports_torch_ends_on_its_own_last_line(cli, project):
    cli("train", *SMALL)
    (folder,) = project.glob("runs/*-seed0")
    output, _ = start("export", str(folder)).communicate()
    assert output.splitlines()[-1].endswith("model.safetensors")


def test_commands_that_train_nothing_never_import_torch(cli):
    cli("table", "table7", "budget=smoke")
    code = """
import sys
from shufflenode.cli.main import dispatch
for command in ("--help", "status", "tables", "table table7 budget=smoke", "show nin", "train --cfg job"):
    dispatch(command.split())
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tabel"], "did you mean table"),
        (["table", "table22"], "did you mean table2"),
        (["table", "table7", "seeds=0"], "bad setting seeds=0"),
        (["table", "table7", "budget=shrot"], "did you mean short"),
        (["train", "experiment=table2/cmss"], "did you mean table2/cms"),
        (["train", "experiment=table2/cms", "epoch=3"], "did you mean epochs"),
        (["train", "experiment=table2/cms", "seed=0,1"], "-m"),
        (["train", "table2"], "key=value"),
        (["train", "experiment=crosslevel/nin"], "ImageNet cannot be downloaded"),
        (["train", "dataset=mnist", "arch=cnov(3,3)"], "^^^^^^^^^"),
    ],
)
def test_bad_input_gets_a_short_error_and_a_non_zero_exit(project, arguments, cause):
    process = start(*arguments)
    output, _ = process.communicate()
    assert process.returncode == 1
    assert cause in output
    assert len(output.splitlines()) <= 3


def test_make_passes_a_folder_name_as_text():
    command = ["make", "-n", "-o", ".venv/demo", "table2", "DATA=my $data's; x", "SEEDS=3", "ARGS=rate=0.2"]
    line = subprocess.check_output(command, cwd=ROOT, text=True, env={"PATH": os.environ["PATH"]})
    words = subprocess.check_output(f"printf '%s\\n' {line}", shell=True, text=True).splitlines()
    assert words[2:] == ["table", "table2", "budget=paper", "seeds=3", "data_dir=my $data's; x", "rate=0.2"]
