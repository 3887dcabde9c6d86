"""Optimisers, schedules and losses, each against its definition."""

import math

import pytest
import torch
from msgspec.structs import replace
from torch import nn
from torch.nn.functional import cross_entropy

from shufflenode.records.job import Seat
from shufflenode.training.mixing import cutout, disturb_labels
from shufflenode.training.optimizers import lr_at, make_optimizer, set_lr
from shufflenode.training.run import set_up
from tests.helpers import SMALL, compose, plan, step_on
from tests.runner.test_survival import RUN, at_step, die, outcome


def module_and_batch(*overrides):
    module = set_up(plan(*SMALL, "method=none", "dropout=false", "trainer.precision=fp32", *overrides), Seat(1))
    return module, next(module.images.shuffled(20, 0, range(1)))


def test_cosine_decay_after_a_linear_warm_up():
    recipe = replace(compose("dataset=mnist").config.recipe, lr=2, warmup=0.1)
    expected = [(1 + math.cos(math.pi * step / 100)) * min(1, (step + 1) / 10) for step in range(100)]
    assert [lr_at(recipe, step, 100) for step in range(100)] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "stock"),
    [
        ("nesterov", lambda p: torch.optim.SGD(p, 0.01, 0.9, weight_decay=0.1, nesterov=True)),
        ("adamw", lambda p: torch.optim.AdamW(p, 0.01, weight_decay=0.1)),
    ],
)
def test_other_optimisers_are_torchs(name, stock):
    recipe = replace(compose("dataset=mnist").config.recipe, optimizer=name, weight_decay=0.1, bias_decay=True)
    ours, theirs = nn.Linear(3, 2), nn.Linear(3, 2)
    theirs.load_state_dict(ours.state_dict())
    for layer, optimizer in ((ours, make_optimizer(ours, recipe, 0.01, True)), (theirs, stock(theirs.parameters()))):
        for _ in range(4):
            optimizer.zero_grad()
            layer(torch.ones(3)).square().sum().backward()
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_the_classifier_may_have_its_own_rate():
    recipe = replace(compose("dataset=mnist").config.recipe, classifier_lr=30)
    network = nn.Sequential(nn.Linear(3, 2), nn.Linear(2, 2))
    rates = {p: group["lr"] for group in make_optimizer(network, recipe, 1, True).param_groups for p in group["params"]}
    assert [rates[parameter] for parameter in network.parameters()] == [1, 1, 30, 30]


def test_auxiliary_heads_count_by_their_weights_and_labels_are_smoothed(project):
    arch = "arch=conv(4,3) - aux(0.25)[FC(classes)] - MP - aux(2)[GAP - FC(classes)] - FC(classes)"
    module, batch = module_and_batch(arch, "recipe.label_smoothing=0.1")
    heads = module.model.network(module.model.preprocess(batch.images))
    main, first, second = (cross_entropy(scores, batch.labels, label_smoothing=0.1) for scores in heads)
    torch.testing.assert_close(module.loss(batch)[0], main + 0.25 * first + 2 * second)


def test_the_gradient_is_clipped(project):
    module, batch = module_and_batch("recipe.clip_norm=0.01")
    step_on(module, 0, batch)
    assert float(torch.cat([p.grad.flatten() for p in module.parameters()]).norm()) == pytest.approx(0.01, rel=1e-3)


def test_cutout_and_disturb_label():
    holes = cutout(torch.ones(2000, 3, 8, 8), 4) == 0
    assert torch.equal(holes[:, 0], holes[:, 2])
    assert set(holes[:, 0].sum((1, 2)).tolist()) == {4, 6, 8, 9, 12, 16}  # squares, some cut by the edge
    labels = disturb_labels(torch.zeros(20_000, dtype=torch.int64), 0.2, 4)
    assert (labels.bincount() / 20_000).tolist() == pytest.approx([0.85, 0.05, 0.05, 0.05], abs=0.01)


@pytest.mark.parametrize("blend", ["mixup", "cutmix"])
def test_a_blend_mixes_labels_as_it_mixes_pixels(project, blend):
    module, _ = module_and_batch(f"recipe.{blend}=5")
    images, targets = module.mixing(torch.arange(2.0).view(2, 1, 1, 1).repeat(1, 1, 16, 16), torch.arange(2))
    torch.testing.assert_close(images.mean((1, 2, 3)), targets[:, 1])
    assert 0 < targets[0, 1] < 1


def test_every_new_setting_at_once_resumes_exactly(cli, monkeypatch):
    recipe = ["optimizer=adamw", "mixup=0.2", "cutmix=1", "cutout=4", "disturb_label=0.1", "clip_norm=1"]
    settings = [*(f"recipe.{text}" for text in recipe), "model.pooling=stochastic"]
    cli("train", *RUN, *settings, "runs_dir=unbroken")
    at_step(monkeypatch, 15, die, *settings)
    cli("train", *RUN, *settings)
    assert outcome() == outcome("unbroken")


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_the_step_on_static_buffers_is_bit_identical_also_after_a_resume(cli, monkeypatch, optimizer):
    settings = [f"recipe.optimizer={optimizer}", "arch=conv(4,3) - BN - Q - MP - DP - FC(classes)", "recipe.bias_lr=2"]
    cli("train", *RUN, *settings, "runs_dir=eager")
    at_step(monkeypatch, 15, die, *settings, "trainer.capture=true")
    cli("train", *RUN, *settings, "trainer.capture=true")
    assert outcome() == outcome("eager")


@pytest.mark.parametrize("fused", [True, False])
def test_solver_is_caffes_across_rate_drops(fused):
    recipe = compose("experiment=crosslevel/alexnet").config.recipe
    layer, solver_steps = nn.Linear(3, 2), 18
    solver = make_optimizer(layer, recipe, recipe.lr, fused)
    expected = {name: (value.detach().clone(), torch.zeros_like(value)) for name, value in layer.named_parameters()}
    for step in range(solver_steps):
        set_lr(solver, lr_at(recipe, step, solver_steps))
        for name, parameter in layer.named_parameters():
            parameter.grad = torch.randn_like(parameter)
            weight, velocity = expected[name]
            multiplier, decay = (2, 0) if name == "bias" else (1, 5e-4)
            velocity.mul_(0.9).add_(multiplier * 0.01 * 0.1 ** (step // 4) * (parameter.grad + decay * weight))
            weight -= velocity
        solver.step()
    for name, parameter in layer.named_parameters():
        torch.testing.assert_close(parameter.detach(), expected[name][0])
