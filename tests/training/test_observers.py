"""Loggers, callbacks, and what a record measures beside its score."""

import csv
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

from shufflenode import load_run
from shufflenode.errors import UserError
from tests.helpers import SMALL, only_run, results, write_files

IDEAS = """\
    from pytorch_lightning import Callback
    from pytorch_lightning.loggers import CSVLogger

    class Broken(CSVLogger):
        def log_metrics(self, *_):
            raise RuntimeError("the server is down")

    class Count(Callback):
        def on_train_end(self, trainer, module):
            open("steps", "w").write(f"{trainer.global_step} {'test/error' in trainer.callback_metrics}")

    class Stop(Callback):
        def on_train_epoch_end(self, trainer, module):
            trainer.should_stop = True
"""


def test_the_csv_logger_gets_the_curve(cli):
    cli("train", *SMALL, "logger=csv")
    rows = list(csv.DictReader((only_run() / "metrics.csv").read_text().splitlines()))
    assert [float(row["test/error"]) for row in rows] == pytest.approx(
        [p["error"] for p in results()[0]["curve"]], abs=1e-3
    )
    assert not list(only_run().glob("events*"))


def test_a_broken_logger_costs_no_record_and_other_callbacks_change_no_weight(project, cli):
    write_files(project, ideas_py=IDEAS)
    write_files(
        "mine",
        logger__two_yaml="a: {_target_: ideas.Broken, save_dir: '{run_dir}'}\n"
        "b: {_target_: shufflenode.training.loggers.CSV}",
    )
    cli("train", *SMALL, "runs_dir=plain")
    cli("train", *SMALL, "--config-dir", "mine", "logger=two", "callbacks.count._target_=ideas.Count")
    assert results()[0]["weights_sha256"] == results("plain")[0]["weights_sha256"]
    assert (only_run() / "metrics.csv").exists()
    assert (project / "steps").read_text() == "20 True"
    with pytest.raises(UserError, match="a callback stopped the run early"):
        cli("train", *SMALL, "seed=1", "callbacks.stop._target_=ideas.Stop")
    assert "ideas" not in sys.modules


def test_a_shuffle_in_an_auxiliary_head_costs_no_record(cli):
    cli("train", "dataset=mnist", "arch=conv(4,3) - aux[CMS(0.2) - FC(10)] - FC(10)", "budget=smoke")
    assert results()[0]["status"] == "finished"


def test_hparams_groups_seeds(cli, project):
    cli("train", "-m", *SMALL, "seed=0,1", "rate=0.1,0.2", "budget=smoke")
    starts = (
        EventAccumulator(str(f)).Reload().PluginTagToContent("hparams") for f in sorted(project.glob("runs/*-seed*"))
    )
    groups = [
        metadata.parse_session_start_info_plugin_data(s[metadata.SESSION_START_INFO_TAG]).group_name for s in starts
    ]
    assert groups[0] == groups[1] != groups[2] == groups[3]


def test_figure_2_and_the_clean_training_error_against_a_direct_computation(cli):
    arch = "arch=conv(6,3) - Q - MP - FC(64) - DP - FC(classes)"
    cli("train", *SMALL, arch, "augment=true", "epochs=3", "lr=0.002", "trainer.precision=fp32")
    (record,), data, model = results(), np.load("data/mnist.npz"), load_run(only_run())
    images, labels, layers = torch.from_numpy(data["x_train"])[:, None], data["y_train"], model.network
    with torch.no_grad():
        maps = layers.conv1(model.preprocess(images)).relu()
        features = {"conv": maps.mean((2, 3)), "fc": layers.fc1(layers.mp1(maps).flatten(1)).relu()}
        assert record["train_error"] == pytest.approx(100 * (model(images).argmax(1).numpy() != labels).mean())
    for name, values in features.items():
        expected = np.corrcoef([values[labels == digit].mean(0).numpy() for digit in range(10)])
        np.testing.assert_allclose(record["class_correlations"][name], expected, atol=2e-4)
