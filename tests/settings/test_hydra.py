"""One way to compose, and Hydra's own features."""

import json
from datetime import datetime
from pathlib import Path

import hydra
import pytest

from shufflenode.errors import UserError
from shufflenode.records.identity import experiment_of
from shufflenode.settings.compose import Composer
from tests.helpers import SMALL, compose, results, start, write_files

SMOKE = [*SMALL, "budget=smoke"]


def cell(text, **others):
    write_files("mine", experiment__own_yaml=f"# @package _global_\n{text}", **others)
    return ["--config-dir", "mine", "experiment=own"]


@pytest.mark.parametrize("sweep", [[], ["-m"]])
def test_resolvers_and_missing_values_work_as_in_any_hydra_application(cli, project, sweep):
    own = cell("seed: ${now:%Y}\nruns_dir: ${hydra:runtime.cwd}/here\naugment: ???")
    cli("train", *sweep, *own, *SMOKE, "augment=true")
    assert [(r["seed"], r["settings"]["inputs"]["augment"]) for r in results("here")] == [(datetime.now().year, True)]


def test_a_home_folder_with_hydras_job_settings(cli, project, monkeypatch):
    monkeypatch.setenv("HOME", str(project / "home"))
    own = cell("seed: ${hydra:job.num}")
    output = cli("train", "-m", *own, *SMOKE, "runs_dir=~/x", "hydra.job.chdir=true", "lr=0.1,0.2")
    assert sorted((r["seed"], r["settings"]["recipe"]["lr"]) for r in results("home/x")) == [(0, 0.1), (1, 0.2)]
    assert "95% interval" in output
    assert not list(project.rglob("~"))


def test_flags_may_stand_between_overrides(cli):
    output = cli("train", "seed=3", *cell("lr: 0.5"), "arch=FC(10)", "model=resnet18", "--cfg", "job")
    assert {"seed: 3", "lr: 0.5", "arch: FC(10)", "library: resnet18"} <= set(map(str.strip, output.splitlines()))


def test_a_file_of_a_shipped_name_is_refused(cli):
    with pytest.raises(UserError, match=r"mine/dataset/mnist\.yaml has the name of a shipped file"):
        cli("train", *cell("", dataset__mnist_yaml="name: mine"), *SMOKE)


def test_a_model_that_a_cell_would_overrule_is_refused(cli):
    with pytest.raises(UserError, match="model=vgg19 would not be trained"):
        cli("table", "table7", "model=vgg19")
    assert compose("experiment=table7/cms", "model=lenet_mnist").config == compose("experiment=table7/cms").config


def test_a_path_is_applied_to_the_sample(cli):
    cli("train", *SMOKE, "dataset=mnist_sample", "dataset.path=data/mnist.npz")
    assert (results()[0]["test_images"], results()[0]["data"]["official"]) == (47, False)


def test_a_launcher_chosen_in_a_cell_is_used_by_a_table(cli, project):
    own = cell(
        "defaults: [{override /hydra/launcher: submitit_local}]", experiments__t_yaml="title: T\nrows: [{label: A}]"
    )
    assert "(n=1)" in cli("table", "t", *own, *SMOKE)
    assert len(list(project.glob("runs/.hydra/*/.submitit/*/*_result.pkl"))) == 1
    with pytest.raises(UserError, match="a table takes only a launcher's"):
        cli("table", "table7", "hydra.job.chdir=true")


def test_a_sweeper_must_use_validation_and_survives_a_diverged_trial(cli):
    optuna = ["train", "-m", *SMALL, "hydra/sweeper=optuna", "hydra.sweeper.n_trials=5", "hydra.sweeper.n_jobs=1"]
    optuna += ["hydra.sweeper.sampler.seed=1", "lr=choice(0.01,0.03,1e20)"]
    with pytest.raises(UserError, match="add evaluate_on=val"):
        cli(*optuna)
    assert not Path("runs").exists()
    process = start(*optuna, "evaluate_on=val")
    output, _ = process.communicate()
    assert process.returncode == 0, output
    assert "Best on validation: lr=0.0" in output
    assert {record["status"] for record in results()} == {"finished", "diverged"}


def test_the_cache_follows_files_and_leaves_resolvers_alone(project, monkeypatch):
    def seed():
        return Composer(Path("mine"), cached=True).compose(["experiment=own", "dataset=mnist"]).config.seed

    for value in (1, 2):
        cell(f"seed: {value}")
        assert seed() == value
    cell("seed: ${oc.env:SEED}")
    for value in (3, 4):
        monkeypatch.setenv("SEED", json.dumps(value))
        assert seed() == value


def test_composing_leaves_the_callers_own_hydra_alone(project):
    write_files("theirs", app_yaml="answer: 42")
    with hydra.initialize_config_dir(str(project / "theirs")):
        assert Composer().compose(["experiment=table2/cms"]).config.rate == 0.3
        assert hydra.compose("app").answer == 42


def test_dropout_sets_the_ratio_and_pretrained_brings_its_recipe():
    assert "DP(0.2)" in experiment_of(compose("experiment=table7/dropout", "dropout=0.2").config).network.arch
    pretrained = ["dataset=custom", "model=resnet18", "pretrained=true"]
    assert [compose(*pretrained, *more).config.recipe.optimizer for more in ([], ["recipe=default"])] == [
        "adamw",
        "sgd",
    ]
