"""Training through the commands."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

from shufflenode import load_run
from shufflenode.errors import UserError
from shufflenode.records.identity import experiment_of
from shufflenode.settings.specs import read_sweep
from tests.helpers import ROOT, SMALL, SMALL_ARCH, compose, only_run, results, write_digits


def test_a_run_learns_records_and_is_skipped_the_second_time(cli):
    assert "conv(4,3,pad=1) - CMS(0.2) - MP(2,stride=2)" in cli("train", *SMALL, "epochs=4")
    (record,) = results()
    assert record["test_error"] < 20
    assert (record["test_images"], record["seed"], record["epochs"], len(record["curve"])) == (47, 0, 4, 4)
    assert record["train_seconds"] > 0
    assert torch.__version__.startswith(record["provenance"]["libraries"]["torch"])
    assert not record["data"]["official"]
    assert "run(s)" not in cli("train", *SMALL, "epochs=4")
    assert results() == [record]
    assert torch.load(only_run() / "checkpoint.pt", weights_only=True)["history"]["step"] == 40
    assert len(list(only_run().glob("*.pt"))) == 1


@pytest.mark.parametrize(
    "arch", ["FC(10)", "conv(4,5) - MP - FC(10)", "'conv(4,5) - FC(10)'", "Conv (4,5) \u2013 mp\n-FC(10)"]
)
def test_an_architecture_needs_no_second_quotes(cli, arch):
    cli("train", "dataset=mnist", f"arch={arch}", "budget=smoke")
    assert results()[0]["network"].endswith("FC(10)")


def test_seed_zero_is_seeded_and_other_seeds_differ(cli):
    cli("train", *SMALL, "seed=0", "runs_dir=alone")
    cli("train", "-m", *SMALL, "seed=1,2,0")
    hashes = [record["weights_sha256"] for record in results()]
    assert hashes[0] == results("alone")[0]["weights_sha256"]
    assert len(set(hashes)) == 3


def test_error_is_wrong_over_total_on_an_unbalanced_test_set(cli):
    arrays = dict(np.load("data/mnist.npz"))
    np.savez("data/mnist.npz", **arrays | {"y_test": np.where(np.arange(47) < 30, 0, arrays["y_test"])})
    cli("train", *SMALL)
    data = np.load("data/mnist.npz")
    predicted = load_run(only_run())(torch.from_numpy(data["x_test"])[:, None]).argmax(1).numpy()
    assert results()[0]["test_error"] == pytest.approx(100 * (predicted != data["y_test"]).mean())


def test_tensorboard_has_scalars_hparams_and_pictures(cli):
    cli("train", *SMALL, "augment=true")
    events = EventAccumulator(str(only_run())).Reload()
    assert set(events.Tags()["scalars"]) == {
        *("train/loss", "train/error", "train/clean_error", "train/lr", "test/error", "test/loss"),
        *("weights_gradient_norm/conv1.weight", "weights_gradient_norm/fc1.weight", "weights_dead_units/relu1"),
    }
    assert set(events.Tags()["histograms"]) == {"weights/conv1.weight", "weights/fc1.weight"}
    assert events.Scalars("test/error")[-1].value == pytest.approx(results()[0]["test_error"])
    pictures = {
        "input/augmented",
        "test/confusion",
        *(f"feature_maps/{w}_CrossMapShuffle" for w in ("before", "after")),
    }
    assert set(events.Tags()["images"]) == pictures
    start = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    assert metadata.parse_session_start_info_plugin_data(start).hparams["rate"].number_value == 0.2


@pytest.mark.parametrize(("lr", "cause"), [("1e20", "not finite"), ("1e-20", "at chance")])
def test_divergence_is_recorded(cli, lr, cause):
    assert "DIVERGED" in cli("train", *SMALL, f"lr={lr}", "arch=conv(4,3) - Q - conv(10,3) - GAP")
    assert results()[0]["status"] == "diverged"
    assert cause in results()[0]["divergence"]
    assert "1 diverged" in cli("status")


def test_a_table_trains_prints_and_keeps_other_data_apart(cli, project):
    output = cli("table", "table7", "budget=smoke", "seeds=2")
    assert len(results()) == 12
    assert output.count("(n=2)") == 6
    assert "0.59" in output
    assert "NOT the official mnist" in output
    assert "12 done" in cli("status")
    assert "12 done, 6 missing" in cli("status", "table7", "budget=smoke", "seeds=3")
    assert "Heat maps" in cli("figure2", "budget=smoke", "seeds=2")
    assert len(results()) == 12
    write_digits(project / "data/mnist.npz", seed=1)
    assert cli("table", "table7", "budget=smoke").count("(n=1)") == 6
    assert len(list(project.glob("results/table7-smoke-variant-*.md"))) == 2
    assert not (project / "results/table7.md").exists()


def test_overrides_that_merge_rows_are_refused(cli):
    with pytest.raises(UserError, match="Baseline and Dropout would be the same run"):
        cli("table", "table7", "arch=FC(10)")


def test_the_demo_data_is_labelled_as_a_sample(cli):
    assert "SAMPLE of 5,000 MNIST digits" in cli("table", "table7", "dataset=mnist_sample", "budget=smoke")


def test_a_sweep_skips_equal_points_and_picks_only_on_validation(cli):
    cli("train", *SMALL, "rate=0.3", "evaluate_on=val")
    small = [text for text in SMALL if not text.startswith("rate")]
    output = cli("train", "-m", *small, "rate=range(0.1,0.35,0.1)", "evaluate_on=val")
    assert "1 of 3 runs are already finished" in output
    assert "Best on validation: rate=" in output
    assert all("val_error" in record and "test_error" not in record for record in results())
    assert "No best setting is picked" in cli("train", "-m", *small, "rate=0.1,0.2")


def test_failing_points_are_each_reported_and_the_rest_finish(cli, capfd):
    small = [text for text in SMALL if not text.startswith("rate")]
    cli("train", *small, "rate=0.2", "runs_dir=names")
    Path("runs").mkdir()
    Path("runs", only_run("names").name).write_text("a file in the folder's place")
    with pytest.raises(UserError, match=r"3 run\(s\) failed"):
        cli("train", "-m", *small, "rate=0.1,7,0.2,8,0.3,0.4")
    assert capfd.readouterr().err.count("FAILED") == 3
    assert len(results()) == 3


def test_long_architectures_sweep_into_short_folder_names(cli):
    long = " - ".join(["conv(2,1,stride=1,pad=0)"] * 20)
    cli("train", "-m", "dataset=mnist", f"arch={long} - FC(10),{long} - MP - FC(10)", "budget=smoke")
    names = [path.name for path in Path("runs").glob("*-seed0")]
    assert len(names) == 2
    assert all(len(name) < 40 and "=" not in name for name in names)


def test_hydras_own_flags_and_sweeper_settings_work(cli, project):
    assert "rate: 0.3" in cli("train", "experiment=table2/cms", "--cfg", "job")
    (project / "mine/experiment").mkdir(parents=True)
    (project / "mine/experiment/grid.yaml").write_text(
        "# @package _global_\nhydra:\n  sweeper:\n    params:\n      seed: 3,4\n"
    )
    cli("train", "-m", "--config-dir", "mine", "experiment=grid", *SMALL)
    assert [record["seed"] for record in results()] == [3, 4]


def test_oversized_sweeps_are_refused(cli):
    with pytest.raises(UserError, match="limit of 20,000"):
        cli("train", "-m", *SMALL, "seed=range(1000000000)")


@pytest.mark.parametrize("name", [path.stem for path in sorted((ROOT / "experiments/sweeps").glob("*.yaml"))])
def test_shipped_sweeps_use_validation_and_every_value_composes(name):
    values = dict(text.split("=") for text in (*read_sweep(name).overrides, *read_sweep(name).parts[-1]))
    assert values["evaluate_on"] == "val"
    first = [f"{key}={value.split(',')[0]}" for key, value in values.items()]
    for key in values.keys() - {"seed"}:
        options = values[key].split(",")
        assert len({experiment_of(compose(*first, f"{key}={value}").config) for value in options}) == len(options)


def test_a_shipped_sweep_runs_with_other_settings(cli):
    output = cli("sweep", "regularisers", "dataset=mnist", SMALL_ARCH, "budget=smoke", "seed=0", "rate=0.1")
    assert len(results()) == 5
    assert "dropblock" in output


def test_run_folders_merge_by_copying(cli):
    cli("train", *SMALL, "runs_dir=other")
    shutil.copytree("other", "runs/from_the_cluster")
    shutil.copytree("other", "runs/copied_twice")
    assert "run(s)" not in cli("train", *SMALL)
    assert "1 finished run(s)" in cli("status")


def test_a_planted_target_is_inert(cli):
    cli("train", *SMALL)
    target = {"_target_": "os.mkdir", "path": "planted"}
    record, checkpoint = only_run() / "result.json", only_run() / "checkpoint.pt"
    record.write_text(json.dumps(results()[0] | target | {"hyper_parameters": target}))
    torch.save(torch.load(checkpoint) | {"hyper_parameters": target}, checkpoint)
    assert load_run(only_run()).classes[0] == "0"
    cli("report")
    assert not Path("planted").exists()
