import shutil
import subprocess
import sys
from collections import Counter
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from shufflenode import CrossMapShuffle, DropNode, WithinMapShuffle, cross_map_shuffle, drop_node, within_map_shuffle

LAYERS = [CrossMapShuffle, WithinMapShuffle, DropNode]
FORMATS = [torch.contiguous_format, torch.channels_last]
shapes = st.tuples(*[st.integers(1, 5)] * 4)
rates = st.floats(0.01, 1)


def draws(seed, count, moved, masked, rate):
    torch.manual_seed(seed)
    return torch.randint(2**62, (count, moved)).argsort(1), torch.rand(count, masked) < rate


@given(shapes, rates, st.booleans(), st.sampled_from(FORMATS), st.integers(0, 99))
def test_cross_map_shuffle_is_equation_5(shape, rate, per_sample, layout, seed):
    samples, maps, height, width = shape
    x = torch.randn(shape).contiguous(memory_format=layout)
    order, mask = draws(seed, samples if per_sample else 1, maps, height * width, rate)
    torch.manual_seed(seed)
    y = cross_map_shuffle(x, rate, per_sample=per_sample)
    for n, k, i, j in product(*map(range, shape)):
        draw = n * per_sample
        assert y[n, k, i, j] == x[n, order[draw, k] if mask[draw, i * width + j] else k, i, j]


@given(shapes, rates, st.booleans(), st.sampled_from(FORMATS), st.integers(0, 99))
def test_within_map_shuffle_is_equation_2(shape, rate, per_sample, layout, seed):
    samples, maps, height, width = shape
    x = torch.randn(shape).contiguous(memory_format=layout)
    order, mask = draws(seed, samples if per_sample else 1, height * width, maps, rate)
    torch.manual_seed(seed)
    x, y = x.flatten(2), within_map_shuffle(x, rate, per_sample=per_sample).flatten(2)
    for n, c, i in product(*map(range, x.shape)):
        draw = n * per_sample
        assert y[n, c, i] == x[n, c, order[draw, i] if mask[draw, c] else i]


def test_drop_node_zeroes_whole_positions_and_rescales():
    torch.manual_seed(0)
    y = drop_node(torch.ones(3, 4, 60, 50), 0.25)
    assert y.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (y == y[0, 0]).all()
    assert y.mean() == pytest.approx(1, abs=0.04)
    assert not drop_node(torch.ones(1, 2, 3, 3), 1).any()


@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.parametrize("per_sample", [False, True])
@pytest.mark.parametrize("layout", FORMATS)
def test_gradients(kind, per_sample, layout):
    def seeded(x):
        torch.manual_seed(1)
        return kind(0.6, per_sample)(x)

    x = torch.randn(2, 3, 2, 3, dtype=torch.float64).contiguous(memory_format=layout).requires_grad_()
    assert torch.autograd.gradcheck(seeded, x)
    assert torch.autograd.gradgradcheck(seeded, x)


@pytest.mark.parametrize("kind", LAYERS)
def test_identity_in_eval_and_at_rate_zero(kind):
    x = torch.randn(2, 3, 4, 5)
    assert kind(0.9).eval()(x) is x
    assert kind(0)(x) is x


@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64, torch.uint8, torch.int64])
@pytest.mark.parametrize("layout", FORMATS)
def test_keeps_dtype_and_memory_format(kind, dtype, layout):
    y = kind(0.5)(torch.ones(2, 3, 4, 5, dtype=dtype).contiguous(memory_format=layout))
    assert y.dtype == dtype
    assert y.is_contiguous(memory_format=layout)


@given(shapes, rates)
def test_shuffles_keep_the_values_along_their_axis_even_of_a_strided_view(shape, rate):
    x = torch.randn(*shape[:3], 2 * shape[3])[..., ::2]
    assert torch.equal(cross_map_shuffle(x, rate).sort(1).values, x.sort(1).values)
    assert torch.equal(within_map_shuffle(x, rate).flatten(2).sort().values, x.flatten(2).sort().values)


def test_permutations_are_uniform():
    torch.manual_seed(0)
    y = cross_map_shuffle(torch.arange(4).expand(24_000, 4)[..., None, None], 1, per_sample=True)
    counts = Counter(map(tuple, y.flatten(1).tolist()))
    assert len(counts) == 24
    assert 880 < min(counts.values()) <= max(counts.values()) < 1120


@pytest.mark.parametrize("kind", LAYERS)
def test_no_activation_is_kept_for_backward(kind):
    x, kept = torch.randn(8, 16, 8, 8, requires_grad=True), []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t.numel()) or t, lambda t: t):
        kind(0.3)(x)
    assert 0 < max(kept) <= 64


@pytest.mark.parametrize("kind", LAYERS)
def test_bad_rates_and_shapes_are_named(kind):
    for rate in (-0.1, 1.5, float("nan")):
        with pytest.raises(ValueError, match="between 0 and 1"):
            kind(rate)
    with pytest.raises(ValueError, match="N, C, H, W"):
        kind(0.3)(torch.ones(2, 3))


@pytest.mark.skipif(not shutil.which("g++"), reason="Inductor needs a C++ compiler")
def test_inductor_compiles_each_layer_and_draws_afresh():
    layers = torch.nn.Sequential(*(kind(0.5) for kind in LAYERS))
    compiled, x = torch.compile(layers, fullgraph=True), torch.randn(2, 8, 5, 6, requires_grad=True)
    first, second = compiled(x), compiled(x)
    assert not torch.equal(first, second)
    # The layers are linear, and only the true inverse makes <y, g> equal <x, dx>.
    gradient = torch.randn_like(first)
    first.backward(gradient)
    torch.testing.assert_close((first * gradient).sum(), (x * x.grad).sum(), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("per_sample", [False, True])
def test_compiled_layers_follow_changing_shapes(per_sample):
    layers = torch.nn.Sequential(*(kind(0.5, per_sample) for kind in LAYERS))
    compiled = torch.compile(layers, fullgraph=True, backend="aot_eager")
    for shape in ((2, 8, 5, 6), (3, 4, 7, 7)):
        x, outcomes = torch.randn(shape, requires_grad=True), []
        for function in (layers, compiled):
            torch.manual_seed(0)
            y = function(x)
            outcomes.append((y, *torch.autograd.grad(y, x, x)))
        torch.testing.assert_close(*outcomes)


def test_importing_the_layers_loads_neither_lightning_nor_hydra():
    code = """
import sys, shufflenode
assert "torch" not in sys.modules
shufflenode.CrossMapShuffle, shufflenode.insert, shufflenode.create_model("lenet_mnist"), shufflenode.load_run
print([name for name in ("pytorch_lightning", "hydra") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
