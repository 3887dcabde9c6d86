import pytest
import torch
from torch.nn.functional import max_pool2d

from shufflenode.layers.stochastic_pool import StochasticPool


@pytest.mark.parametrize(("size", "stride", "pad"), [(2, 2, 0), (3, 2, 0), (3, 2, 1), (3, 1, 1)])
def test_the_mean_draw_is_what_eval_gives(size, stride, pad):
    pool, x = StochasticPool(size, stride, pad), torch.randn(1, 2, 6, 7)
    draws = pool(x.expand(4000, -1, -1, -1))
    assert draws.shape[1:] == max_pool2d(x, size, stride, pad, ceil_mode=True).shape[1:]
    assert torch.isin(draws, x.relu()).all()
    torch.testing.assert_close(draws.mean(0, keepdim=True), pool.eval()(x), atol=0.06, rtol=0)


def test_a_value_is_picked_in_proportion_and_gets_the_gradient():
    x = torch.tensor([[1.0, 3.0], [0.0, -2.0]]).repeat(4000, 1, 1, 1).requires_grad_()
    StochasticPool(2, 2)(x).sum().backward()
    assert x.grad.mean(0).flatten().tolist() == pytest.approx([0.25, 0.75, 0, 0], abs=0.03)
