"""Each fast path against the plain one, in fp32."""

import copy

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torch import nn

from shufflenode.kernels.fast_conv import FastConv2d, pair_convolutions_with_pools, use_fast_convolutions
from shufflenode.kernels.fourier import fourier_conv2d
from shufflenode.kernels.pooled_conv import ConvThenPool, sparse_pays
from shufflenode.kernels.response_norm import ResponseNorm
from shufflenode.records.job import Seat
from shufflenode.training.run import set_up
from tests.helpers import plan, step_on, write_digits


def assert_same_with_gradients(fast, plain, *inputs):
    outputs = [function(*inputs) for function in (fast, plain)]
    gradient = torch.randn_like(outputs[1])
    for ours, theirs in zip(*((y, *torch.autograd.grad(y, inputs, gradient)) for y in outputs), strict=True):
        torch.testing.assert_close(ours, theirs, atol=2e-5 * float(theirs.detach().abs().max()) + 1e-6, rtol=0)


@given(st.integers(1, 33), st.integers(1, 7), st.integers(0, 3))
def test_fourier_convolution(side, taps, pad):
    assume(2 * pad < taps <= side + pad)
    torch.manual_seed(0)
    x, weight = torch.randn(2, 3, side, side, requires_grad=True), torch.randn(4, 3, taps, taps, requires_grad=True)
    assert_same_with_gradients(
        lambda x, w: fourier_conv2d(x, w, pad), lambda x, w: nn.functional.conv2d(x, w, padding=pad), x, weight
    )


@pytest.mark.parametrize(
    ("options", "shape", "fourier"),
    [
        ({"padding": 2}, (8, 8), True),
        ({"padding": 2, "groups": 2}, (8, 8), True),
        ({"padding": 2, "bias": False}, (8, 8), True),
        ({"padding": 2, "stride": 2}, (8, 8), False),
        ({"padding": 2, "dilation": 2}, (8, 8), False),
        ({"padding": "same"}, (8, 8), False),
        ({"padding": 2, "padding_mode": "reflect"}, (8, 8), False),
        ({"padding": 2}, (8, 6), False),
    ],
)
def test_fast_convolution(options, shape, fourier):
    conv, x = FastConv2d(64, 64, 5, **options), torch.randn(64, 64, *shape, requires_grad=True)
    assert conv._takes_fourier_route(x) == fourier
    assert_same_with_gradients(conv, lambda x: nn.Conv2d.forward(conv, x), x)


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@given(pairs(1, 12), pairs(1, 5), pairs(0, 2), st.sampled_from([1, 3, 20]), st.integers(2, 3), st.booleans())
def test_sparse_backward_pass(spare, taps, padding, channels, window, first_layer):
    torch.manual_seed(0)
    conv, pool = nn.Conv2d(channels, 5, taps, padding=padding), nn.MaxPool2d(window, 2, ceil_mode=True)
    x = torch.randn(3, channels, spare[0] + taps[0], spare[1] + taps[1], requires_grad=not first_layer)
    assert_same_with_gradients(
        lambda *_: ConvThenPool.apply(x, conv.weight, conv.bias, conv, padding, pool).relu(),
        lambda *_: pool(conv(x)).relu(),
        *(tensor for tensor in (x, conv.weight, conv.bias) if tensor.requires_grad),
    )


@pytest.mark.parametrize(
    ("options", "sparse"),
    [
        ({}, True),
        ({"bias": False}, True),
        ({"stride": 2}, False),
        ({"groups": 2}, False),
        ({"dilation": 2}, False),
        ({"padding": "same"}, False),
    ],
)
def test_a_paired_convolution_and_pool_act_as_before(options, sparse):
    plain = nn.Sequential(nn.Conv2d(16, 4, 5, **options), nn.MaxPool2d(3, 2, 1), nn.ReLU())
    fast, x = copy.deepcopy(plain), torch.randn(2, 16, 24, 24, requires_grad=True)
    use_fast_convolutions(fast)
    pair_convolutions_with_pools(fast)
    assert sparse_pays(x, fast[0], fast[0].pool) == sparse
    assert list(fast.state_dict()) == list(plain.state_dict())
    assert_same_with_gradients(fast, plain, x)
    torch.testing.assert_close(fast.eval()[0](x), plain[0](x))
    torch.testing.assert_close(fast(x), plain(x))


@pytest.mark.parametrize(("size", "beta"), [(5, 0.75), (4, 0.75), (3, 0.5)])
def test_response_norm(size, beta):
    x = (100 * torch.randn(2, 12, 5, 4)).requires_grad_()
    assert_same_with_gradients(ResponseNorm(12, size, 1e-4, beta, 1), nn.LocalResponseNorm(size, 1e-4, beta, 1), x)


@pytest.mark.parametrize("cell", ["table2/cms_da", "table2/wms", "table1/lenet_dropnode", "table7/baseline"])
def test_training_steps_match_with_every_fast_path_off(project, cell):
    write_digits(project / "data/cifar10.npz", shape=(32, 32, 3))
    changes = []
    for fast in ("true", "false"):
        job = plan(f"experiment={cell}", "batch_size=50", f"trainer.fast_layers={fast}", "trainer.precision=fp32")
        module = set_up(job, Seat(1))
        before = [parameter.detach().clone() for parameter in module.parameters()]
        for step, batch in enumerate(module.images.shuffled(50, 0, range(2))):
            step_on(module, step, batch)
        changes.append([new.detach() - old for new, old in zip(module.parameters(), before, strict=True)])
    for fast, plain in zip(*changes, strict=True):
        assert (fast - plain).norm() < 0.01 * plain.norm()
