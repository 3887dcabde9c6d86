"""A user's own layer, network and data, from the shell and from Python."""

import json
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
import torch
from safetensors.torch import load_file

import shufflenode
from shufflenode.errors import UserError
from shufflenode.records.identity import experiment_of
from tests.helpers import ROOT, SMALL, SMALL_ARCH, compose, only_run, results, write_files
from tests.runner.test_survival import RUN, at_step, die, outcome

IDEAS = """\
    import random

    import numpy as np
    import torch
    from torch import nn
    from torch.utils.data import TensorDataset

    from helper import SCALE

    open("imported", "w").close()


    class Noise(nn.Module):
        def __init__(self, rate, scale=SCALE, act=None):
            super().__init__()
            self.rate = rate * scale

        def forward(self, x):
            if not self.training:
                return x
            noise = torch.randn_like(x) * random.random() * np.random.rand()
            return (x + self.rate * noise).view(len(x), -1).view(x.shape)


    class Halve(nn.Module):
        def __init__(self, channels):
            super().__init__()
            self.conv = nn.Conv2d(channels, channels // 2, 1, stride=2)

        def forward(self, x):
            return self.conv(x)


    class Net(nn.Module):
        def __init__(self, num_classes, width=4):
            super().__init__()
            self.stem = nn.Sequential(nn.Conv2d(1, width, 3), nn.ReLU())
            self.unused = nn.Linear(1, 1)
            self.head = nn.LazyLinear(num_classes)

        def forward(self, x):
            return self.head(self.stem(x).view(len(x), -1))


    class Odd(Net):
        def __init__(self, num_classes):
            super().__init__(num_classes)
            self.tied = self.stem
            self.register_buffer("table", torch.ones(3, dtype=torch.bfloat16))

        def get_extra_state(self):
            return {"version": 1}

        def set_extra_state(self, state):
            pass


    def splits(shake=0):
        data = np.load("data/mnist.npz")

        class Digits(TensorDataset):
            classes = list("abcdefghij")

            def __getitem__(self, index):
                image, label = super().__getitem__(index)
                return image[None] / 255 + shake * torch.rand(1), label

        return {s: Digits(*(torch.from_numpy(data[f"{axis}_{s}"]) for axis in "xy")) for s in ("train", "test")}
"""
OWN = [*SMALL, "method=ideas.Noise"]
NET = ["dataset=mnist", "model=ideas.Net", "sites=stem", "method=cms", "rate=0.2", "batch_size=20", "epochs=2"]


@pytest.fixture(autouse=True)
def ideas(project):
    write_files(project, ideas_py=IDEAS, helper_py="SCALE = 1")
    yield
    sys.modules.pop("helper", None)


def test_a_method_a_literal_and_a_target_are_one_run(project):
    def network(*overrides):
        return experiment_of(compose("dataset=mnist", *overrides).config).network

    filled = network("arch=conv(4,3) - Q - FC(10)", "method=ideas.Noise", "rate=0.1")
    assert filled == network("arch=conv(4,3) - ideas.Noise(0.1) - FC(10)")
    assert filled == network("arch=conv(4,3) - ideas.Noise(r) - FC(10)", "rate=0.1")
    target = "method={_target_:ideas.Noise,scale:2,act:{_target_:torch.nn.GELU}}"
    assert (
        'ideas.Noise(0.1,act={"_target_": "torch.nn.GELU"},scale=2)'
        in network("arch=Q - FC(10)", target, "rate=0.1").arch
    )
    assert not Path("imported").exists()


def test_an_edit_makes_a_new_run_even_in_an_imported_file(cli):
    for scale in (1, 1, 2, 1):
        write_files(".", helper_py=f"SCALE = {scale}")
        cli("train", *OWN)
    assert len({record["weights_sha256"] for record in results()}) == len(results()) == 2


def test_an_own_layer_resumes_exactly(cli, monkeypatch):
    cli("train", *RUN, "method=ideas.Noise", "runs_dir=unbroken")
    at_step(monkeypatch, 15, die, "method=ideas.Noise")
    cli("train", *RUN, "method=ideas.Noise")
    assert outcome() == outcome("unbroken")


def test_rows_are_paired_with_an_own_layer_that_does_nothing(cli):
    output = cli(
        "compare",
        "dataset=mnist",
        SMALL_ARCH,
        "method=ideas.Noise",
        "rate=0",
        "epochs=1",
        "seeds=2",
        "trainer.fast_layers=false",
    )
    assert [line.split("  ")[0] for line in output.splitlines() if "(n=2)" in line][-2:] == [
        "ideas.Noise",
        "ideas.Noise + Dropout",
    ]
    assert len({r["weights_sha256"] for r in results() if "DP" not in r["network"]}) == 2
    assert "ideas.Noise + Dropout" in cli("tables")


def test_tied_weights_bf16_buffers_and_extra_state_cost_neither_record_nor_export(cli):
    cli("train", "dataset=mnist", "model=ideas.Odd", "budget=smoke")
    cli("export", only_run(), "--trust-code")
    saved = load_file(only_run() / "model.safetensors")
    assert torch.equal(saved["network.model.tied.0.weight"], saved["network.model.stem.0.weight"])


def test_a_layer_may_change_the_shape_and_have_weights(cli):
    cli("train", "dataset=mnist", "arch=conv(4,3) - ideas.Halve(channels) - FC(classes)", "budget=smoke")
    assert results()[0]["parameters"] == 40 + 10 + 2 * 14 * 14 * 10 + 10


def test_a_stored_run_imports_nothing_unless_it_is_trusted(cli):
    cli("train", *NET, "model.width=3")
    Path("imported").unlink()
    record = only_run() / "result.json"
    content = json.loads(record.read_text())
    cli("report"), cli("status"), shufflenode.load_records()
    for network in (content["settings"]["network"] | {"code": []}, content["settings"]["network"]):
        record.write_text(json.dumps(content | {"settings": content["settings"] | {"network": network}}))
        for command in (["predict", only_run(), "."], ["evaluate", only_run()], ["export", only_run()]):
            with pytest.raises(UserError, match=r"needs ideas\.Net.*--trust-code"):
                cli(*command)
    assert not Path("imported").exists()
    assert f"test error {content['test_error']:.2f}%" in cli("evaluate", only_run(), "--trust-code")
    assert shufflenode.load_run(only_run(), trust_code=True).network.model.stem[0].out_channels == 3


def test_an_own_network_on_two_ranks_and_through_a_launcher(cli):
    write_files("mine", model__net_yaml="_target_: ideas.Net\nwidth: 2")
    cli("train", *NET, "--config-dir", "mine", "model=net", "trainer.devices=2", "trainer.accelerator=cpu")
    cli("train", "-m", *NET, "hydra/launcher=submitit_local")
    assert sorted((r["provenance"]["ranks"], r["labels"]["choices"].get("model.width")) for r in results()) == [
        (1, None),
        (2, 2),
    ]


def test_a_factory_gives_the_same_run_as_its_arrays(cli):
    factory = ["dataset=custom", "dataset.factory=ideas.splits", "arch=FC(classes)", "epochs=1"]
    cli("train", *factory)
    cli("train", "dataset=custom", "dataset.path=data/mnist.npz", *factory[2:], "runs_dir=arrays")
    assert results()[0]["weights_sha256"] == results("arrays")[0]["weights_sha256"]
    assert results()[0]["data"]["classes"][:2] == ["a", "b"]
    with pytest.raises(UserError, match="remove its random transforms"):
        cli("train", *factory, "dataset.factory={_target_:ideas.splits,shake:1}")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["arch=idaes.Noise(0.1) - FC(classes)"], "no idaes.py here"),
        (["arch=ideas.Nois(0.1) - FC(classes)"], "has no attribute 'Nois'"),
        (["arch=ideas.Noise() - FC(classes)"], "missing 1 required positional argument: 'rate'"),
        (["arch=ideas.splits() - FC(classes)"], "must be a torch.nn.Module"),
        (["model=ideas.Net", "sites=stme", "method=cms", "rate=0.1"], "did you mean stem"),
        (["model=ideas.Net", "model.depth=3"], "unexpected keyword argument 'depth'"),
        (["dataset=cifar10", "model=ideas.Net"], r"3x32x32 images.*ideas\.py, line \d+"),
    ],
)
def test_a_mistake_is_named_before_data_is_read(cli, settings, cause):
    with pytest.raises(UserError, match=cause):
        cli("train", "dataset=custom", "dataset.mirrors=[]", "dataset.path=absent", *settings)


def test_python_trains_tabulates_and_loads(project):
    class Twice(torch.nn.Module):
        def forward(self, x):
            return 2 * x

    settings = {"dataset": "mnist", "arch": "conv(4,3) - Q - FC(classes)", "budget": "smoke"}
    record = shufflenode.train(**settings, method=Twice, recipe={"momentum": 0.5}, runs_dir=project / "a, b")
    assert 0 <= record.test_error <= 100
    assert shufflenode.load_run(record, trust_code=True).network.own1(1) == 2
    table = shufflenode.table("compare", **settings, seeds=1, rate=0.1)
    assert "<td>CMS + Dropout" in table._repr_html_()
    frame = pandas.DataFrame(shufflenode.load_records("runs"))
    assert frame[["rate", "lr", "recipe.momentum"]].drop_duplicates().values.tolist() == [[0.1, 0.01, 0.9]]
    assert sorted(frame.test_error) == sorted(entry.mean for entry in table.entries)
    with pytest.raises(shufflenode.UserError, match="did you mean epochs"):
        shufflenode.train(**settings, epoch=1)


def test_a_script_needs_no_main_guard_and_its_edits_count(project):
    script = """\
        import shufflenode, torch
        print("started")
        SCALE = 1
        class Scale(torch.nn.Module):
            def forward(self, x):
                return x * SCALE
        def folder():
            return shufflenode.train(dataset="mnist", arch="Q - FC(10)", method=Scale, budget="smoke").folder
        first, again = folder(), folder()
        SCALE = 2
        assert first == again != folder()
    """
    write_files(project, script_py=script)
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "started\n"
    assert len({record["weights_sha256"] for record in results()}) == 2


def test_the_example_notebook_runs_in_a_real_kernel(project):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "docs/example.ipynb", as_version=4)
    notebook.cells[1].source = notebook.cells[1].source.replace('"demo"', '"smoke"').replace("SEEDS = 3", "SEEDS = 1")
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(project)}}).execute()
    pages = [
        output["data"].get("text/html", "")
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        if "data" in output
    ]
    assert any("<td>__main__.Noise" in page for page in pages)


def test_a_target_in_a_cell_gives_way_to_a_rows_method(cli):
    cell = (
        "# @package _global_\ndefaults: [/experiment/table7/cms@_here_, _self_]\n"
        "method: {_target_: ideas.Noise, scale: 2}"
    )
    table = "title: T\nrows: [{label: Own, cells: [own]}, {label: CMS, cells: [own], overrides: [method=cms]}]"
    write_files("mine", experiment__t__own_yaml=cell, experiments__t_yaml=table)
    cli("table", "t", "--config-dir", "mine", "budget=smoke")
    assert sorted(r["network"].split(" - ")[3] for r in results()) == ["CMS(0.3)", "ideas.Noise(0.3,scale=2)"]
    target = {"_target_": "ideas.Noise", "scale": 2}
    assert shufflenode.train(experiment="table7/cms", method=target, budget="smoke").folder.endswith("seed0")
    assert len(results()) == 2
