"""Checks of the step that matter on an accelerator. Each runs on the CPU, and on a GPU where there is one."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from shufflenode import CrossMapShuffle, DropNode, WithinMapShuffle, create_model
from shufflenode.records.job import Seat
from shufflenode.records.record import RESULT, read_record
from shufflenode.settings.locations import model_names, read_model
from shufflenode.training.checkpoint_file import newest_checkpoint
from shufflenode.training.checkpoints import restore, save_checkpoint
from shufflenode.training.compiling import compiles
from shufflenode.training.run import run, set_up
from tests.helpers import SMALL, plan, step_on

needs_gpu = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=needs_gpu)])
on_the_gpu = pytest.mark.parametrize("device", [pytest.param("cuda:0", marks=needs_gpu)])
CAPTURED = {
    "sgd": (["method=wms_cms"], True),
    "adamw": (["recipe.optimizer=adamw", "method=dropnode", "recipe.clip_norm=1"], True),
    "rivals": (["method=dropblock", "model.pooling=stochastic", "recipe.cutout=8", "recipe.disturb_label=0.1"], True),
    "from_a_file": (["arch=conv(4,3) - BN - LRN - Q - MP - FC(classes)", "method=dropout2d"], False),
}


def module_and_batch(device, *overrides):
    module = set_up(plan(*SMALL, "augment=true", *overrides), Seat(1, device))
    return module, next(module.images.shuffled(20, 0, range(1)))


def advance(module, steps):
    metrics = [module.take_step(step, descend) for step, descend in zip(steps, module.feed(steps), strict=True)]
    module.history.add(torch.stack(metrics).cpu())
    return module


@on_each_device
def test_the_step_never_reads_a_value_on_the_host(project, device):
    """Fake tensors have no values, so .item() or a data-dependent shape would raise."""
    module, batch = module_and_batch(device, "method=wms_cms")
    with FakeTensorMode(allow_non_fake_inputs=True) as fake:
        loss, metrics = module.loss(type(batch)(*map(fake.from_tensor, batch)))
        gradients = torch.autograd.grad(loss, list(module.parameters()))
    assert metrics.shape == (2,)
    assert [g.shape for g in gradients] == [p.shape for p in module.parameters()]


@on_each_device
def test_the_loss_compiles_as_one_graph_and_draws_afresh(project, device):
    module, batch = module_and_batch(device, "method=wms_cms", "arch=conv(32,3) - MP - conv(64,5) - Q - MP - FC(10)")
    module.objective = torch.compile(
        module.loss, fullgraph=True, backend="aot_eager" if device == "cpu" else "inductor"
    )
    assert module.objective(batch)[0] != module.objective(batch)[0]
    losses = [float(step_on(module, step, batch)[0]) for step in range(12)]
    assert losses[-1] < losses[0]


@on_each_device
def test_bf16_is_close_to_fp32(project, device):
    losses = []
    for precision in ("fp32", "bf16"):
        module, batch = module_and_batch(device, "dropout=false", f"trainer.precision={precision}")
        losses.append([float(step_on(module, step, batch)[0]) for step in range(5)])
    assert losses[0] != losses[1]
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


@on_each_device
def test_a_restored_module_takes_the_same_next_step(project, device):
    (first, batch), (second, _) = module_and_batch(device), module_and_batch(device)
    first.history.add(step_on(first, 0, batch)[None].cpu())
    save_checkpoint(project, first)
    restore(second, newest_checkpoint(project))
    for module in (first, second):
        step_on(module, 1, batch)
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


@on_each_device
@pytest.mark.parametrize(("settings", "resident"), CAPTURED.values(), ids=CAPTURED)
def test_captured_steps_equal_eager_steps_also_after_a_resume(project, monkeypatch, device, settings, resident):
    if not resident:
        monkeypatch.setattr("shufflenode.data.batches.RESIDENT_BYTES", 0)

    def fresh(capture):
        return module_and_batch(device, *settings, f"trainer.capture={capture}")[0]

    eager = advance(fresh(False), range(14))
    save_checkpoint(project, advance(fresh(True), range(5)))
    restore(resumed := fresh(True), newest_checkpoint(project))
    assert advance(resumed, range(5, 14)).captured
    torch.testing.assert_close(resumed.state_dict(), eager.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(resumed.history.metrics, eager.history.metrics, rtol=0, atol=0)


@on_the_gpu
@pytest.mark.parametrize("kind", ["sgd", "rivals"])
def test_a_compiled_run_learns_and_resumes_bit_for_bit(project, device, kind):
    def fresh():
        return module_and_batch(device, *CAPTURED[kind][0], "trainer.compile=true")[0]

    unbroken = advance(fresh(), range(40))
    save_checkpoint(project, advance(fresh(), range(5)))
    restore(resumed := fresh(), newest_checkpoint(project))
    torch.testing.assert_close(advance(resumed, range(5, 40)).state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    assert unbroken.history.mean(30, 40)[0] < unbroken.history.mean(0, 10)[0]


@pytest.mark.parametrize(
    ("device", "settings", "works", "expected"),
    [
        ("cuda:0", ["epochs=20000"], True, True),
        ("cuda:0", ["epochs=20000"], False, False),
        ("cuda:0", ["epochs=20000", "trainer.compile=false"], True, False),
        ("cuda:0", ["epochs=20000", "recipe.mixup=0.2"], True, False),
        ("cuda:0", [], True, False),
        ("cpu", ["epochs=20000"], True, False),
        ("cpu", ["trainer.compile=true"], True, True),
    ],
)
def test_only_long_runs_on_a_gpu_compile_unasked(project, monkeypatch, device, settings, works, expected):
    monkeypatch.setattr("shufflenode.training.compiling.can_compile", lambda _: works)
    assert compiles(plan(*SMALL, *settings), Seat(1, device)) == expected


@on_each_device
@pytest.mark.parametrize(
    "setting",
    ["recipe.mixup=0.2", "+callbacks.timer._target_=pytorch_lightning.callbacks.Timer", "trainer.fast_layers=false"],
)
def test_a_step_that_needs_the_host_is_not_captured(project, device, setting):
    assert not module_and_batch(device, "trainer.capture=true", setting)[0].captured


@on_each_device
def test_a_whole_run_is_captured_on_a_gpu_alone_and_equals_an_eager_one(project, device):
    records = []
    for capture in ("null", "false"):
        (folder := project / capture).mkdir()
        run(plan(*SMALL, f"trainer.capture={capture}"), folder, Seat(1, device))
        records.append(read_record(folder / RESULT))
    assert [record.provenance.captured for record in records] == [device != "cpu", False]
    assert records[0].weights_sha256 == records[1].weights_sha256


@on_each_device
@pytest.mark.parametrize("kind", [CrossMapShuffle, WithinMapShuffle, DropNode])
def test_layers_and_global_pooling_run_in_deterministic_mode(device, kind):
    x = torch.randn(2, 3, 32, 32, device=device, requires_grad=True)
    network = create_model("allcnn").to(x.device)
    torch.use_deterministic_algorithms(True)
    try:
        network(kind(0.5)(x)).sum().backward()
    finally:
        torch.use_deterministic_algorithms(False)
    assert x.grad.abs().sum() > 0


@on_the_gpu
def test_augmentation_matches_the_cpu(project, device):
    views = [
        m.model.preprocess(b.images, b.draws).cpu() for m, b in (module_and_batch("cpu"), module_and_batch(device))
    ]
    torch.testing.assert_close(*views)


@on_the_gpu
@pytest.mark.parametrize("name", model_names())
def test_every_network_matches_the_cpu(device, name):
    network, x = create_model(name).double().eval(), torch.randn(2, *read_model(name)[1].input_shape).double()
    torch.testing.assert_close(network(x), network.cuda()(x.cuda()).cpu())
