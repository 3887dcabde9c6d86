"""`insert`, library models, own tables, and using a finished run."""

import copy
import csv
import pickle

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn
from torchvision.models import resnet18

from shufflenode import CrossMapShuffle, WithinMapShuffle, insert, load_run
from shufflenode.errors import UserError
from tests.helpers import SMALL, SMALL_ARCH, only_run, results, write_photos

PHOTOS = ["dataset=custom", "dataset.path=photos", "batch_size=8", "epochs=6"]


def shuffles(model):
    return [name for name, module in model.named_modules() if isinstance(module, CrossMapShuffle)]


@pytest.mark.parametrize(
    ("pattern", "count"), [("layer3.*.conv2", 2), ("layer[12]", 2), ("layer4.*", 2), ("*.conv1", 8)]
)
def test_insert_keeps_keys_and_eval_outputs(pattern, count):
    plain, x = resnet18(num_classes=3).eval(), torch.randn(2, 3, 64, 64)
    model = insert(copy.deepcopy(plain), pattern, CrossMapShuffle(0.9))
    assert len(shuffles(model)) == count
    assert list(model.state_dict()) == list(plain.state_dict())
    assert torch.equal(model(x), plain(x))
    output = model.train()(x)
    assert not torch.allclose(output, plain.train()(x))
    output.sum().backward()


def test_inserted_layers_run_once_each_and_survive_copies_and_compiling():
    model = nn.Sequential(nn.Sequential(nn.Conv2d(1, 8, 1)), nn.Conv2d(8, 8, 1), nn.ReLU(inplace=True))
    insert(insert(model, "?", CrossMapShuffle(1)), "1", WithinMapShuffle(1))
    x, calls = torch.randn(1, 1, 4, 4), []
    copied, unpickled = copy.deepcopy(model).eval(), pickle.loads(pickle.dumps(model))
    assert torch.equal(copied(x), copied(x))
    for other in (unpickled, torch.compile(copy.deepcopy(model), fullgraph=True, backend="aot_eager")):
        assert not torch.equal(other(x), other(x))
    for name in shuffles(model):
        model.get_submodule(name).register_forward_hook(lambda *_, name=name: calls.append(name))
    model(x)
    assert calls == shuffles(model)


def test_a_pattern_with_no_match_lists_near_names():
    with pytest.raises(UserError, match=r"did you mean layer3\.1\.conv2"):
        insert(resnet18(), "layer3.*.cnov2", CrossMapShuffle(0.2))


@pytest.mark.parametrize(("model", "devices"), [("resnet18", 2), ("timm/resnet10t", 1)])
def test_library_models_train_with_inserted_layers(cli, project, model, devices):
    write_photos(project / "photos")
    options = ["sites=layer1.*.conv2", "method=cms", "rate=0.2", "dropout=true", "budget=smoke", "epochs=1"]
    cli("train", *PHOTOS, f"model={model}", *options, f"trainer.devices={devices}", "trainer.accelerator=cpu")
    assert results()[0]["network"] == f"{model} with CMS(0.2) after layer1.*.conv2"
    assert results()[0]["multiply_adds"] > 10**6
    loaded = load_run(only_run())
    assert shuffles(loaded)
    assert loaded(torch.rand(1, 3, 20, 20)).shape == (1, 2)


def test_compare_then_predict_evaluate_and_export(cli, project):
    import onnx
    import onnxruntime

    write_photos(project / "photos")
    output = cli("compare", *PHOTOS, "arch=conv(4,3) - Q - MP - FC(classes)", "seeds=2")
    assert len({record["network"] for record in results()}) == 6
    assert output.count("(n=2)") == 6
    assert "minus Baseline, paired" in output
    assert "Six-way" in cli("tables")
    runs = [
        path.parent
        for path in project.glob("runs/*/result.json")
        if "CMS(0.2) - MP(2,stride=2) - DP" in path.read_text()
    ]
    rows = list(csv.DictReader(cli("predict", runs[0], "photos/red/red0.png", "photos/blue").splitlines()))
    assert [row["label"] for row in rows] == ["red"] + ["blue"] * 10
    assert "2 model(s), ten crops: test error 0.00%" in cli("evaluate", *runs, "--ten-crop", "dataset.path=photos")
    cli("export", runs[0], "--onnx", "-o", "out")
    model, images = load_run(runs[0]), torch.rand(5, 3, 20, 20)
    torch.testing.assert_close(load_file("out/model.safetensors"), model.state_dict())
    assert not {node.op_type for node in onnx.load("out/model.onnx").graph.node} & {"GatherElements", "TopK", "Dropout"}
    (scores,) = onnxruntime.InferenceSession("out/model.onnx").run(None, {"images": images.numpy()})
    np.testing.assert_allclose(scores, model(images).detach(), rtol=1e-5, atol=1e-4)  # scores run into the hundreds
    with pytest.raises(UserError, match="not a format that Pillow reads"):
        cli("predict", runs[0], runs[0] / "result.json")


def test_evaluate_repeats_the_recorded_score(cli):
    cli("train", *SMALL, "trainer.precision=fp32")
    (record,) = results()
    assert f"test error {record['test_error']:.2f}%, top-5" in (output := cli("evaluate", only_run()))
    assert f"loss {record['test_loss']:.3f}"[:-1] in output


def test_compare_needs_a_site(cli):
    with pytest.raises(UserError, match="needs a Q"):
        cli("compare", "dataset=mnist", "arch=conv(4,3) - FC(10)")


def test_a_config_folder_adds_cells_and_tables(cli, project):
    (project / "mine/experiment/own").mkdir(parents=True)
    (project / "mine/experiments").mkdir()
    cell = "# @package _global_\ndefaults:\n  - override /dataset: mnist\nmethod: wms\nrate: 0.1\n"
    cell += SMALL_ARCH.replace("=", ": ")
    (project / "mine/experiment/own/small.yaml").write_bytes(("\ufeff" + cell.replace("\n", "\r\n")).encode())
    rows = "  - {label: Low, cells: [small]}\n  - {label: High, cells: [small], overrides: [rate=0.5]}\n"
    (project / "mine/experiments/own.yaml").write_text(f"title: Mine\nrows:\n{rows}")
    assert cli("table", "own", "--config-dir", "mine", "budget=smoke").count("(n=1)") == 2
    assert sorted(record["labels"]["choices"]["rate"] for record in results()) == [0.1, 0.5]
