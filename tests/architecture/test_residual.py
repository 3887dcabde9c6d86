import pytest
import torch

from shufflenode import build, create_model
from shufflenode.errors import UserError
from shufflenode.records.identity import check_network, experiment_of
from shufflenode.runner.costs import size_of
from tests.helpers import compose


def test_a_block_is_the_relu_of_its_body_plus_its_shortcut():
    x = torch.randn(2, 4, 5, 5)
    block = build("res[conv(4,3) - conv(4,3)]", (4, 5, 5))
    body = block.res1.body
    torch.testing.assert_close(block(x), (body.conv2(body.conv1(x).relu()) + x).relu())
    block = build("res[conv(6,3,stride=2) | conv(6,1,stride=2)]", (4, 5, 5))
    torch.testing.assert_close(block(x), (block.res1.body.conv1(x) + block.res1.shortcut.conv1(x)).relu())
    block = build("res(relu=false)[conv(6,3,stride=2)]", (4, 5, 5))
    torch.testing.assert_close(
        block(x) - block.res1.body(x), torch.cat([x[:, :, ::2, ::2], torch.zeros(2, 2, 3, 3)], 1)
    )


@pytest.mark.parametrize("arch", ["res[conv(2,3)]", "res[conv(4,3,pad=0)]", "res[conv(4,3) | MP]", "res[GAP]", "res"])
def test_terms_that_cannot_be_added_are_refused(arch):
    with pytest.raises(UserError, match="res"):
        build(arch, (4, 8, 8))


def test_resnet20_has_its_published_size():
    layout = check_network(experiment_of(compose("experiment=rivals_resnet20/plain").config), (3, 32, 32), 10)
    assert sum(map(torch.numel, create_model("resnet20").parameters())) == size_of(layout).parameters == 269_722
