"""An inserted layer really acts, on the channels."""

import copy

import pytest
import timm
import torch
from torch import nn
from torchvision import models

from shufflenode import CrossMapShuffle, insert
from shufflenode.errors import UserError
from shufflenode.layers.insertion import sites_of
from tests.helpers import plan


@pytest.mark.parametrize(
    ("name", "pattern", "channels"),
    [
        ("swin_t", "features.1.*", 96),
        ("swin_t", "features.0.1", 96),
        ("convnext_tiny", "features.1.*.block.4", 384),
        ("convnext_tiny", "features.1.*.block.6", 96),
        ("convnext_tiny", "features.1.0", 96),
        ("densenet121", "features.denseblock1", 256),
    ],
)
@pytest.mark.parametrize("size", [(32, 32), (32, 64)])
def test_a_layer_gets_the_channels_first(name, pattern, channels, size):
    with torch.device("meta"):  # shapes alone, with no time spent on weights
        model = insert(models.get_model(name), pattern, nn.Identity())
    shapes = []
    for site in sites_of(model):
        site[0].register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape[1:]))
    model.eval()(torch.zeros(1, 3, *size, device="meta"))
    assert set(shapes) == {(channels, size[0] // 4, size[1] // 4)}


def test_a_cube_of_values_is_refused_unless_the_axis_is_given():
    x, model = torch.randn(1, 4, 4, 4), nn.Sequential(nn.Linear(4, 4))
    with pytest.raises(UserError, match="any axis could be the channels"):
        insert(copy.deepcopy(model), "0", CrossMapShuffle(1))(x)
    shuffled = insert(copy.deepcopy(model), "0", CrossMapShuffle(1), channels="last")(x)
    assert not torch.equal(shuffled, model(x))
    assert torch.equal(shuffled.sort(3).values, model(x).sort(3).values)


@pytest.mark.parametrize(
    ("name", "pattern"), [("ese_vovnet19b_slim", "stages.0.blocks.0.conv_mid"), ("rdnet_tiny", "dense_stages.0")]
)
def test_a_sequential_with_its_own_forward_is_followed(name, pattern):
    plain, x = timm.create_model(name, num_classes=2).eval(), torch.randn(1, 3, 32, 32)
    if type(plain.get_submodule(pattern)).forward is nn.Sequential.forward:
        pattern += ".0"
    model, outputs = insert(copy.deepcopy(plain), pattern, nn.Identity()), []
    for module in (plain.get_submodule(pattern), sites_of(model)[0][0]):
        module.register_forward_hook(lambda _, __, output: outputs.append(output.clone()))
    assert torch.equal(plain(x), model(x))
    assert len(outputs) == 2
    assert torch.equal(*outputs)
    assert list(model.state_dict()) == list(plain.state_dict())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["model=swin_t", "sites=features.*.attn.proj", "method=cms"], "never called"),
        (["model=resnet18", "sites=layer4", "method=wms"], "nothing to shuffle in maps of 1x1"),
        (["model=resnet18", "sites=fc", "method=cms"], "needs feature maps"),
        (["arch=conv(4,3) - MP(32) - Q - FC(10)", "method=wms"], "nothing to shuffle in 4x1x1"),
    ],
)
def test_a_site_where_nothing_would_act_is_refused_before_any_data_is_read(project, settings, cause):
    with pytest.raises(UserError, match=cause):
        plan("dataset=cifar10", "dataset.mirrors=[]", "rate=0.2", *settings)


def test_show_lists_a_library_models_modules_with_their_sizes(cli):
    assert ["layer3", "Sequential", "256x2x2"] in map(
        str.split, cli("show", "model=resnet18", "dataset=cifar10").splitlines()
    )
