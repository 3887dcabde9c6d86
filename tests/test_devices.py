"""Checks of the step that matter on an accelerator. Each runs on the CPU, and on a GPU where there is one."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from shufflenode import CrossMapShuffle, DropNode, WithinMapShuffle, create_model
from shufflenode.cli.planning import plan_job
from shufflenode.records.job import Seat
from shufflenode.settings.locations import model_names, read_model
from shufflenode.training.checkpoint import restore, save_checkpoint
from shufflenode.training.checkpoint_file import newest_checkpoint
from shufflenode.training.run import set_up
from tests.helpers import SMALL, compose

needs_gpu = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]
on_each_device = pytest.mark.parametrize("gpu", [None, pytest.param(0, marks=needs_gpu)])
on_the_gpu = pytest.mark.parametrize("gpu", [pytest.param(0, marks=needs_gpu)])


def module_and_batch(gpu, *overrides):
    module, _, _ = set_up(plan_job(compose(*SMALL, "augment=true", *overrides)), Seat(1, gpu))
    return module, next(module.images.shuffled(20, 0, range(1)))


@on_each_device
def test_the_step_never_reads_a_value_on_the_host(project, gpu):
    """Fake tensors have no values, so .item() or a data-dependent shape would raise."""
    module, batch = module_and_batch(gpu, "method=wms_cms")
    with FakeTensorMode(allow_non_fake_inputs=True) as fake:
        loss, metrics = module.loss(type(batch)(*map(fake.from_tensor, batch)))
        gradients = torch.autograd.grad(loss, list(module.parameters()))
    assert metrics.shape == (2,)
    assert [g.shape for g in gradients] == [p.shape for p in module.parameters()]


@on_each_device
def test_the_loss_compiles_as_one_graph_and_draws_afresh(project, gpu):
    module, batch = module_and_batch(gpu, "method=wms_cms", "arch=conv(32,3) - MP - conv(64,5) - Q - MP - FC(10)")
    module.objective = torch.compile(module.loss, fullgraph=True, backend="aot_eager" if gpu is None else "inductor")
    assert module.objective(batch)[0] != module.objective(batch)[0]
    losses = [float(module.take_step(step, batch)[0]) for step in range(12)]
    assert losses[-1] < losses[0]


@on_each_device
def test_bf16_is_close_to_fp32(project, gpu):
    losses = []
    for precision in ("fp32", "bf16"):
        module, batch = module_and_batch(gpu, "dropout=false", f"trainer.precision={precision}")
        losses.append([float(module.take_step(step, batch)[0]) for step in range(5)])
    assert losses[0] != losses[1]
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


@on_each_device
def test_a_restored_module_takes_the_same_next_step(project, gpu):
    (first, batch), (second, _) = module_and_batch(gpu), module_and_batch(gpu)
    first.history.add(first.take_step(0, batch)[None].cpu())
    save_checkpoint(project, first)
    restore(second, newest_checkpoint(project))
    for module in (first, second):
        module.take_step(1, batch)
    torch.testing.assert_close(first.state_dict(), second.state_dict())


@on_each_device
@pytest.mark.parametrize("kind", [CrossMapShuffle, WithinMapShuffle, DropNode])
def test_layers_and_global_pooling_run_in_deterministic_mode(gpu, kind):
    x = torch.randn(2, 3, 32, 32, device="cpu" if gpu is None else "cuda", requires_grad=True)
    network = create_model("allcnn").to(x.device)
    torch.use_deterministic_algorithms(True)
    try:
        network(kind(0.5)(x)).sum().backward()
    finally:
        torch.use_deterministic_algorithms(False)
    assert x.grad.abs().sum() > 0


@on_the_gpu
def test_augmentation_matches_the_cpu(project, gpu):
    views = [m.model.preprocess(b.images, b.draws).cpu() for m, b in (module_and_batch(None), module_and_batch(gpu))]
    torch.testing.assert_close(*views)


@on_the_gpu
@pytest.mark.parametrize("name", model_names())
def test_every_network_matches_the_cpu(gpu, name):
    network, x = create_model(name).double().eval(), torch.randn(2, *read_model(name)[1].input_shape).double()
    torch.testing.assert_close(network(x), network.cuda()(x.cuda()).cpu())
