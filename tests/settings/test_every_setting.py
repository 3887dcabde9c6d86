"""Every setting is applied or refused, in every command."""

import shutil
from pathlib import Path

import pytest
from msgspec import Struct
from msgspec.structs import fields

from shufflenode.cli.main import dispatch
from shufflenode.errors import UserError
from shufflenode.inference import scoring
from shufflenode.runner import execution
from shufflenode.settings.schema import Config
from tests.helpers import STORED_RUN, write_digits, write_files

# For each setting, a value other than the one that `BASE` has.
OTHER = {
    **{"seed": 5, "arch": "conv(3,3) - Q - FC(classes)", "method": "dropnode", "rate": 0.4, "per_sample": True},
    **{"also": "WMS(0.1)", "dropout": 0.25, "cross_level": 0.5, "widen": 0.5, "sites": "x", "pretrained": True},
    **{"augment": True, "evaluate_on": "val", "epochs": 3, "lr": 0.3, "batch_size": 7},
    **{"data_dir": "other", "cache_dir": "other", "runs_dir": "other", "results_dir": "other"},
    **{"logger": "csv", "callbacks": "none"},
    "dataset": {
        **{
            "name": "renamed",
            "reader": "nothing",
            "path": "other/mnist.npz",
            "factory": "absent.splits",
            "pictures": "p",
        },
        **{"classes": 9, "shape": "[1,9,9]", "size": 20, "pad": 5, "mirror": True, "separation": False},
        "splits": {"train": "a", "val": "a", "test": "a", "ignore": "a"},
        "columns": {"file": "a", "label": "a", "split": "a"},
    },
    "model": {
        **{"pad": 0, "pool_size": 3, "pool_stride": 3, "input_shape": "[1,9,9]", "classes": 3, "image_size": 20},
        **{"crop": 20, "class_relu": False, "fc_relu": False, "dropout_ratio": 0.25, "pooling": "stochastic"},
        **{"library": "resnet18", "options": "{a:1}"},
    },
    "recipe": {
        **{"epochs": 3, "batch_size": 7, "lr": 0.3, "momentum": 0.5, "weight_decay": 0.1, "bias_lr": 3, "warmup": 0.5},
        **{"bias_decay": True, "schedule": "sqrt", "drops": "[0.5]", "drop_factor": 0.5, "input": "mean_image"},
        **{"optimizer": "adamw", "classifier_lr": 2, "clip_norm": 1, "label_smoothing": 0.1, "disturb_label": 0.1},
        **{"freeze_norm": True, "cutout": 4, "mixup": 0.2, "cutmix": 0.2},
        "fillers": {
            "default": {"weights": 0.1, "bias": 1},
            "fc": "{bias:1}",
            "classifier": "{bias:1}",
            "layers": "[{},{},{}]",
        },
    },
    "budget": {"name": "renamed", "share_of_epochs": 0.5, "batch_size": 7, "train_images": 50, "eval_images": 20},
    "trainer": {
        **{"accelerator": "cpu", "devices": 2, "num_nodes": 2, "workers": 1, "runs_per_gpu": 2, "threads": 3},
        **{"precision": "fp32", "fast_layers": False, "compile": True, "evaluations": 2, "capture": True},
        **{"checkpoint_min_seconds": 9, "checkpoint_max_seconds": 9},
    },
}
# These say how an official set is fetched and recognised, and the tests of data and verdicts read them.
DESCRIBE_A_DATA_SET = {
    "folder",
    "files",
    "archives",
    "mirrors",
    "timeout",
    "images",
    "fingerprint",
    "note",
    "tolerance",
}
# Commands that train or write nothing have nothing to apply these to, and take them so that one line serves all.
WHERE_AND_HOW = ("data_dir", "cache_dir", "runs_dir", "results_dir", "trainer.", "logger", "callbacks")
BASE = ["--config-dir", "mine", "experiment=one/cell"]
CELL = """\
    # @package _global_
    defaults: [{override /dataset: mnist}]
    arch: conv(4,3) - Q - MP - FC(8) - DP - FC(classes)
    dataset: {mirrors: []}
    method: cms
    rate: 0.2
"""
# Each row is composed anew for each setting, and two are enough to disagree.
SHORTER_COMPARE = """\
    title: Two
    rows:
      - {label: Baseline, overrides: [method=none, dropout=false]}
      - {label: CMS + Dropout, overrides: [method=cms, dropout=true]}
"""
COMMANDS = {
    "train": ["train", *BASE],
    "train -m": ["train", "-m", *BASE],
    "table": ["table", "one", *BASE[:2]],
    "compare": ["compare", *BASE, "seeds=1"],
    "show": ["show", *BASE],
    "evaluate": ["evaluate", "run"],
}


def flattened(values, prefix=""):
    for key, value in values.items():
        yield from flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def names(section, prefix=""):
    for field in fields(section):
        is_section = isinstance(field.type, type) and issubclass(field.type, Struct)
        yield from names(field.type, f"{prefix}{field.name}.") if is_section else [prefix + field.name]


def test_the_walk_covers_every_setting():
    assert set(names(Config)) == {*dict(flattened(OTHER)), *(f"dataset.{name}" for name in DESCRIBE_A_DATA_SET)}


class Reached(BaseException):
    pass


@pytest.mark.parametrize("command", COMMANDS)
def test_each_setting_changes_what_a_command_does_or_is_refused(project, monkeypatch, capfd, command):
    write_files(
        "mine", experiment__one__cell_yaml=CELL, experiments__one_yaml="title: One\nrows: [{label: A, cells: [cell]}]"
    )
    write_files("mine", experiments__compare_yaml=SHORTER_COMPARE)
    write_digits(Path("other/mnist.npz"), seed=1)
    shutil.copytree(STORED_RUN, "run")

    def instead_of_training(jobs, *_):
        config = jobs[0].request.config
        raise Reached(
            [(j.key, j.trainer, j.observers, j.runs_dir, j.prepared.folder, j.labels.budget) for j in jobs],
            config.dataset.separation,
        )

    def instead_of_scoring(_runs, asked, _ten_crop):
        raise Reached(asked.config.dataset, asked.config.trainer, asked.split)

    monkeypatch.setattr(execution, "_run", instead_of_training)
    monkeypatch.setattr(scoring, "evaluate_runs", instead_of_scoring)

    def outcome(*overrides):
        capfd.readouterr()
        try:
            dispatch([*COMMANDS[command], *overrides])
        except (Reached, UserError) as end:
            return end.args
        return capfd.readouterr().out

    plain, ignored = outcome(), []
    assert not isinstance(plain[0], str) or command == "show"
    for key, value in flattened(OTHER):
        exempt = ("results_dir",) if command not in ("show", "evaluate") else (*WHERE_AND_HOW, "dataset.separation")
        if not key.startswith(exempt) and outcome(f"{key}={value}") == plain:
            ignored.append(key)
    assert not ignored
