"""Library models are built for the size in use, and every finished run reloads."""

import pytest
import torch
from torchvision import models

from shufflenode import load_run
from shufflenode.kernels.choice import Kernels
from shufflenode.records.identity import experiment_of
from shufflenode.records.job import Seat
from shufflenode.runner.planning import Planner
from shufflenode.training.model import ImageClassifier
from shufflenode.training.run import run
from tests.helpers import compose, only_run, plan, write_photos

PHOTOS = ["dataset=custom", "dataset.path=photos", "budget=smoke", "batch_size=4", "budget.train_images=4"]


def test_a_transformer_is_built_for_the_size_in_use(cli, project):
    write_photos(project / "photos")
    cli("train", *PHOTOS, "model=timm/test_vit", "dataset.size=32")
    assert load_run(only_run())(torch.rand(1, 3, 32, 32)).shape == (1, 2)


@pytest.mark.parametrize(("name", "side"), [("resnet18", 224), ("vit_h_14", 518), ("timm/test_vit.r160_in1k", 160)])
def test_pretrained_weights_bring_their_own_size(project, name, side):
    config = compose("dataset=cifar10", f"model={name}", "pretrained=true").config
    assert Planner().promised_data(config, experiment_of(config)).shape == (3, side, side)


@pytest.mark.parametrize(("name", "kept"), [("resnet18", "conv1.weight"), ("vit_b_32", "conv_proj.weight")])
def test_a_pretrained_model_starts_from_its_weights_and_reloads_without_them(project, monkeypatch, name, kept):
    write_photos(project / "photos")
    published = models.get_model(name).state_dict()
    monkeypatch.setattr(models.WeightsEnum, "get_state_dict", lambda *_, **__: dict(published))
    job = plan(*PHOTOS, f"model={name}", "pretrained=true", "dataset.size=64", "recipe.optimizer=sgd", "logger=none")
    fresh = ImageClassifier(job.experiment, job.data, 0, Kernels())
    assert torch.equal(fresh.network.model.state_dict()[kept], published[kept])
    if name == "resnet18":
        (folder := project / "run").mkdir()
        run(job, folder, Seat(1))
        monkeypatch.setattr(models.WeightsEnum, "get_state_dict", None)
        assert torch.equal(load_run(folder).network.model.bn1.running_mean, published["bn1.running_mean"])
        assert load_run(folder).preprocess.mean[0, 0].tolist() == pytest.approx([123.675, 116.28, 103.53])
    else:
        ImageClassifier(job.experiment, job.data, None, Kernels()).load_state_dict(fresh.state_dict())


def test_a_shuffle_acts_after_a_frozen_batch_norm(project):
    write_photos(project / "photos")
    job = plan(*PHOTOS, "model=resnet18", "sites=bn1", "method=cms", "rate=0.5", "recipe.freeze_norm=true")
    model, images = ImageClassifier(job.experiment, job.data, 0, Kernels()).train(), torch.rand(2, 3, 20, 20)
    assert not model.network.model.bn1.training
    assert not torch.equal(model(images), model(images))
