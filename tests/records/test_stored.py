"""Runs of released formats open, count and resume."""

import json
import shutil

import pytest
import torch
from msgspec.structs import replace

from shufflenode import load_records, load_run
from shufflenode.errors import UserError
from shufflenode.records.identity import experiment_of
from shufflenode.records.record import encode_record, read_record
from shufflenode.settings.experiment import hash_of
from shufflenode.settings.schema import Recipe
from shufflenode.training.checkpoint_file import read_checkpoint
from tests.helpers import STORED_RUN, compose, results

STORED = STORED_RUN.with_name("format1_runs")
ARCH = "arch=conv(2,3) - Q - MP(4,stride=4) - DP(0.1) - FC(classes)"
RUN = ["dataset=mnist", ARCH, "method=cms", "rate=0.2", "batch_size=20", "epochs=4", "augment=true"]


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    return whole == part


def test_format_1_opens_whole():
    stored = json.loads((STORED_RUN / "result.json").read_text())
    assert holds(json.loads(encode_record(read_record(STORED_RUN / "result.json"))), stored | {"format": 2})
    assert read_checkpoint(STORED_RUN / "checkpoint.pt")["history"]["step"] == 20
    assert load_run(STORED_RUN)(torch.zeros(1, 1, 28, 28)).shape == (1, 10)
    assert load_records(STORED_RUN)[0]["recipe.optimizer"] == "sgd"


def test_format_1_runs_keep_their_folders_count_and_resume(cli, project):
    shutil.copytree(STORED, project, dirs_exist_ok=True)
    folders = sorted(project.glob("runs/*-seed*"))
    assert "1 done, 1 stopped" in cli("status")
    photos = ["dataset=custom", "dataset.path=photos", "arch=GAP - FC(classes)", "epochs=2", "batch_size=8"]
    assert "run(s)" not in cli("train", *photos, "evaluate_on=val")
    before = torch.load(folders[2] / "checkpoint.pt")["history"]
    assert "1 of 2 runs are already finished" in cli("train", "-m", *RUN, "seed=0,1")
    assert sorted(project.glob("runs/*-seed*")) == folders
    resumed, unbroken = results()[2], json.loads((STORED / "unbroken.json").read_text())
    assert resumed["train_seconds"] >= before["seconds"] > 0
    assert resumed["test_loss"] == pytest.approx(unbroken["test_loss"], rel=1e-3)  # other CPUs round otherwise
    assert "test error" in cli("evaluate", folders[1])


def test_a_newer_format_is_refused(tmp_path):
    content = json.loads((STORED_RUN / "result.json").read_text())
    (path := tmp_path / "result.json").write_text(json.dumps(content | {"format": 99}))
    with pytest.raises(UserError, match="upgrade shufflenode"):
        read_record(path)


def test_a_new_setting_joins_the_hash_only_away_from_its_default():
    class LaterRecipe(Recipe, frozen=True):
        ema: float = 0.0

    experiment = experiment_of(compose(*RUN).config)
    values = {name: getattr(experiment.recipe, name) for name in Recipe.__struct_fields__}
    hashes = [hash_of(replace(experiment, recipe=LaterRecipe(**values, ema=ema))) for ema in (0.0, 0.9)]
    assert hash_of(experiment) == hashes[0] != hashes[1]
