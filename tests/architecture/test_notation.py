import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from shufflenode import build, create_model
from shufflenode.architecture.layout import lay_out
from shufflenode.architecture.notation import parse, spell
from shufflenode.architecture.resolve import fill_defaults, fill_sites
from shufflenode.architecture.shapes import count_parameters
from shufflenode.errors import UserError
from shufflenode.settings.schema import ModelDefaults

CLEAN = "conv(32,5) - MP - conv(64,5) - CMS(0.3) - FC(10)"


@pytest.mark.parametrize(
    "pasted",
    [
        CLEAN.replace("-", "\u2013"),
        CLEAN.replace("-", "\u2212"),
        CLEAN.replace(" ", "\u00a0"),
        "Conv (32, 5) - mp -conv(64,5)\r\n- cms( .30 )-FC(10).",
    ],
)
def test_strings_pasted_from_the_paper(pasted):
    assert parse(pasted) == parse(CLEAN)


@pytest.mark.parametrize(
    ("arch", "token", "cause"),
    [
        ("conv(32,5) - MP - cnov(64,5)", "cnov(64,5)", "did you mean conv"),
        ("conv(8,3) - CMS(1.5)", "CMS(1.5)", "between 0 and 1"),
        ("conv(8,3) - CMS(-0.1)", "CMS(-0.1)", "between 0 and 1"),
        ("conv(8,3) - Q(0.3)", "Q(0.3)", "needs a method"),
        ("conv(8,3) - CMS", "CMS", "no ratio"),
        ("FC(64) - CMS(0.3)", "CMS(0.3)", "needs feature maps"),
        ("MP - MP - MP - MP(2)", "MP(2)", "less than 1x1"),
        ("conv(8,9,pad=0)", "conv(8,9,pad=0)", "larger than"),
        ("conv(8)", "conv(8)", "size is missing"),
        ("conv(8,3,strid=2)", "conv(8,3,strid=2)", "no option"),
        ("conv(8,3,groups=2)", "conv(8,3,groups=2)", "groups must divide"),
        ("conv(2.5,3)", "conv(2.5,3)", "whole number"),
        ("[conv(8,3) | MP]", "[conv(8,3) | MP]", "different sizes"),
        ("MP FC(3)", "FC", "not expected"),
        ("FC(999999) - FC(999998)", "FC(999998)", "more than"),
    ],
)
def test_errors_point_at_the_token(arch, token, cause):
    with pytest.raises(UserError, match=cause) as caught:
        build(arch, (3, 8, 8))
    _, text, marker = str(caught.value).splitlines()
    assert text[slice(*re.search(r"\^+", marker).span())] == token


@pytest.mark.parametrize("arch", ["", "MP -", "[" * 5000, "MP - " * 20_000])
def test_empty_unfinished_and_oversized_strings_are_refused(arch):
    with pytest.raises(UserError):
        parse(arch)


@given(st.text("convMPFCQ()[]{}|,-=.0123 ", max_size=25))
def test_any_text_builds_or_gets_a_user_error(text):
    try:
        assert isinstance(build(text, (1, 4, 4)), torch.nn.Module)
    except UserError as error:
        assert str(error)


TOKENS = [
    *("conv(4,3)", "conv(6,1,relu=false)", "conv(4,3,stride=2)", "conv(2,2,pad=1)", "MP", "MP(3)", "MP(2,stride=3)"),
    *(
        "AP(3,pad=1)",
        "BN",
        "LRN",
        "DP",
        "CMS(0.5,per_sample=true)",
        "Q(0.2)",
        "Dropout2d(0.1)",
        "DropBlock(0.1,size=1)",
    ),
    "[conv(2,1) | MP(3,stride=1,pad=1)]",
]


@given(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=3), st.integers(17, 30), st.integers(17, 30))
def test_traced_shapes_and_counts_are_torchs_and_spelling_round_trips(tokens, height, width):
    arch, shape = " - ".join(tokens), (2, height, width)
    chain = fill_defaults(fill_sites(parse(arch), "wms_cms", None), ModelDefaults(), None)
    assert fill_sites(parse(spell(chain)), None, None) == chain
    steps, network = lay_out(chain, shape), build(arch, shape, method="wms_cms")
    assert network(torch.randn(2, *shape)).shape[1:] == steps[-1].output
    assert sum(parameter.numel() for parameter in network.parameters()) == count_parameters(steps)


def test_relus_follow_hidden_layers_and_their_batch_norm():
    network = build("conv(4,3) - BN - conv(4,3) - CMS(0.1) - MP - FC(8) - FC(2)", (1, 8, 8))
    names = " ".join(name for name, _ in network.named_children())
    assert names == "conv1 bn1 relu1 conv2 cms1 mp1 relu2 flatten1 fc1 relu3 fc2"


@pytest.mark.parametrize(
    ("name", "classes", "parameters"),
    [
        ("lenet_mnist", 10, 582_026),
        ("lenet_cifar", 10, 145_578),
        ("lenet_cifar", 100, 151_428),
        ("allcnn", 10, 1_369_738),
        ("allcnn", 100, 1_387_108),
        ("vgg19", 10, 20_554_826),
    ],
)
def test_parameter_counts(name, classes, parameters):
    assert sum(p.numel() for p in create_model(name, num_classes=classes).parameters()) == parameters


def test_show(cli):
    output = cli("show", "conv(32,5) - MP - CMS(0.3) - FC(10)")
    assert re.search(r"conv\(32,5,pad=2\) \+ ReLU +32x32x32 +2,432 +2,457,600", output)
    assert "192x6x6" in cli("show", "table4/cms")
    assert "8x3x5" in cli("show", "conv(8,3) - MP", "--input", "1x6x10")
