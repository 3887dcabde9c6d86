import pytest
import torch

from shufflenode import build, create_model
from shufflenode.architecture.builder import build_network
from shufflenode.architecture.fillers import fill_weights, weighted_layers
from shufflenode.architecture.modules import CrossLink
from shufflenode.architecture.shapes import count_multiply_adds, count_parameters
from shufflenode.errors import UserError
from shufflenode.records.identity import check_network, experiment_of
from shufflenode.training.optimizers import lr_at
from tests.helpers import compose


def steps_of(cell):
    return check_network(experiment_of(compose(f"experiment=crosslevel/{cell}").config), (3, 256, 256), 1000)


@pytest.mark.parametrize(
    ("cell", "parameters", "with_heads", "million_multiply_adds"),
    [
        ("alexnet", 60_965_224, 60_965_224, 724),
        ("alexnet_cross", 80_159_400, 80_159_400, 797),
        ("nin", 7_595_176, 7_595_176, 1100),
        ("nin_cross", 10_106_664, 10_106_664, 1333),
        ("googlenet", 6_998_552, 13_378_280, 1583),
        ("googlenet_cross", 9_693_360, 16_106_880, 1909),
        ("two_branch", 5_104_456, 11_453_464, 1296),
        ("two_branch_cross", 6_649_808, 13_024_416, 1475),
    ],
)
def test_sizes(cell, parameters, with_heads, million_multiply_adds):
    steps = steps_of(cell)
    assert (count_parameters(steps, heads=False), count_parameters(steps)) == (parameters, with_heads)
    assert round(count_multiply_adds(steps) / 1e6) == million_multiply_adds
    with torch.device("meta"):
        assert sum(p.numel() for p in build_network(steps).parameters()) == with_heads


@pytest.mark.parametrize(
    ("cell", "levels"),
    [
        ("alexnet", "96x55:34944 256x27:307456 384x13:885120 384x13:663936 256x13:442624"),
        (
            "nin",
            "96x54:34944 96x54:9312 96x54:9312 256x27:614656 256x27:65792 256x27:65792 384x13:885120 384x13:147840 "
            "384x13:147840 1024x6:3539968 1024x6:1049600 1000x6:1025000",
        ),
        (
            "googlenet",
            "64x112:9472 64x56:4160 192x56:110784 256x28:163696 480x28:388736 512x14:376176 512x14:449160 "
            "512x14:510104 528x14:605376 832x14:868352 832x7:1043456 1024x7:1444080",
        ),
    ],
)
def test_plain_levels(cell, levels):
    steps = [step for step in steps_of(cell) if step.layer.kind in ("conv", "branches")]
    assert " ".join(f"{s.output[0]}x{s.output[1]}:{s.parameters}" for s in steps) == levels


@pytest.mark.parametrize(
    ("host", "links"),
    [
        ("alexnet", [(256, 192, 576), (384, 128, 384)]),
        ("nin", [(96, 128, 384), (256, 128, 384), (384, 192, 576), (384, 192, 576)]),
        (
            "googlenet",
            [(192, 240, 720), (720, 256, 768), (512, 256, 768), (768, 264, 792), (768, 416, 1248), (1248, 512, 1536)],
        ),
        (
            "two_branch",
            [(192, 160, 480), (480, 192, 576), (400, 192, 576), (576, 200, 600), (576, 288, 864), (864, 384, 1152)],
        ),
    ],
)
def test_links_and_the_equally_wide_control(host, links):
    cross = steps_of(f"{host}_cross")
    assert [(s.input[0], s.layer["maps"], s.output[0]) for s in cross if s.layer.kind == "cross"] == links
    wide = steps_of(f"{host}_wide")
    assert [s.input for s in cross if s.layer.kind not in ("tap", "cross")] == [s.input for s in wide]


def copy_with_cross_maps_unread(plain, cross, x):
    """Find the inputs that carry cross maps by sending NaN through them, and give those zero weights."""
    plain_layers = weighted_layers(plain)

    def copy(name, layer, inputs):
        (values,) = inputs
        own = ~values[0].isnan().view(values.shape[1], -1).any(1)
        groups = getattr(layer, "groups", 1)
        layer.weight.zero_()
        for ours, theirs, read in zip(
            layer.weight.chunk(groups), plain_layers[name].weight.chunk(groups), own.chunk(groups), strict=True
        ):
            ours[:, read] = theirs
        layer.bias.copy_(plain_layers[name].bias)
        return values.nan_to_num()

    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs, name=name: copy(name, layer, inputs))
        if name in plain_layers
        else layer.register_forward_hook(lambda _layer, _inputs, output: output * torch.nan)
        for name, layer in weighted_layers(cross).items()
    ]
    cross(x)
    for hook in hooks:
        hook.remove()


@pytest.mark.parametrize(
    "make",
    [
        *(
            lambda ratio, name=name: create_model(name, 10, ratio, input_shape=(3, 99, 99))
            for name in ("alexnet", "nin")
        ),
        lambda ratio: create_model("googlenet", 10, ratio, input_shape=(3, 99, 99)),
        lambda ratio: build(
            "conv(8,3) - CMS(0.3) - conv(8,3) - BN - WMS(0.3) - conv(8,3) - LRN - FC(4)", (3, 99, 99), cross_level=ratio
        ),
    ],
)
@torch.no_grad()
def test_with_cross_maps_unread_the_network_is_the_plain_one(make):
    plain, cross, x = make(0).double().eval(), make(0.5).double().eval(), torch.randn(1, 3, 99, 99).double()
    copy_with_cross_maps_unread(plain, cross, x)
    torch.testing.assert_close(cross(x), plain(x), atol=1e-10, rtol=1e-10)


def test_links_learn_and_heads_appear_only_in_training():
    network = create_model("two_branch", 10, 0.5, input_shape=(3, 99, 99))
    outputs = network(torch.randn(1, 3, 99, 99))
    assert [output.shape for output in outputs] == [(1, 10)] * 3
    outputs[0].sum().backward()
    assert [bool(m.link.weight.grad.any()) for m in network if isinstance(m, CrossLink)] == [True] * 6
    assert network.eval()(torch.randn(1, 3, 99, 99)).shape == (1, 10)


def test_nothing_to_link_is_an_error():
    with pytest.raises(UserError, match="nothing to link"):
        create_model("lenet_cifar", cross_level=0.5)


def test_fillers_follow_each_host():
    def filled(cell):
        network = build_network(steps_of(cell))
        fill_weights(network, compose(f"experiment=crosslevel/{cell}").config.recipe.fillers, 0)
        return {n: (m.weight.detach().std().item(), m.bias[0].item()) for n, m in weighted_layers(network).items()}

    nin, googlenet = filled("nin_cross"), filled("googlenet_cross")
    assert [nin[name][0] for name in ("conv1", "conv2", "conv7", "conv12", "cross1.link")] == pytest.approx(
        [0.01, 0.05, 0.01, 0.01, 0.05], rel=0.03
    )
    assert googlenet["cross1.link"] == pytest.approx((192**-0.5, 0.2), rel=0.03)
    assert [name for name, (_, bias) in googlenet.items() if bias == 0] == ["aux1.head.fc2", "aux2.head.fc2", "fc1"]


@pytest.mark.parametrize(
    ("cell", "steps", "rates"),
    [
        ("alexnet", 450_000, {99_999: 0.01, 100_000: 0.001, 400_000: 1e-6}),
        ("nin", 450_000, {199_999: 0.01, 200_000: 0.001, 400_000: 1e-4}),
        ("googlenet", 2_400_000, {0: 0.01, 1_800_000: 0.005}),
    ],
)
def test_solvers_take_caffes_steps(cell, steps, rates):
    recipe = experiment_of(compose(f"experiment=crosslevel/{cell}").config).recipe
    assert round(recipe.epochs * -(-1_281_167 // recipe.batch_size)) == steps
    assert {step: lr_at(recipe, step, steps) for step in rates} == pytest.approx(rates)


def test_show_draws_the_links(cli, project):
    cli("show", "alexnet", "cross_level=0.5", "--draw", "net.svg")
    assert (project / "net.svg").read_text().count("concat") == 2
