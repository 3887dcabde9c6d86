import pytest
import torch

from shufflenode.architecture.builder import build_network
from shufflenode.architecture.fillers import fill_weights
from shufflenode.errors import UserError
from shufflenode.records.identity import check_network, experiment_of
from shufflenode.runner.layouts import Layouts, check_cells_differ
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import CONF
from shufflenode.settings.specs import read_claims, read_table, table_names
from tests.helpers import COMPOSER, compose

CELLS = sorted(f"{path.parent.name}/{path.stem}" for path in (CONF / "experiment").glob("*/*.yaml"))


def experiment(cell, *overrides):
    return experiment_of(compose(f"experiment={cell}", *overrides).config)


def traced(cell):
    config = compose(f"experiment={cell}").config
    return check_network(experiment_of(config), config.dataset.shape, config.dataset.classes), config


def test_every_cell_composes_and_every_distinct_network_takes_a_step():
    networks = {}
    for cell in CELLS:
        steps, config = traced(cell)
        assert steps[-1].output == (config.dataset.classes,)
        assert config.augment == (cell.endswith("_da") or cell.startswith(("crosslevel", "rivals_resnet20")))
        if config.dataset.name != "imagenet":  # the same networks as Imagenette's, with a larger classifier
            networks[experiment_of(config).network] = steps, config
    for steps, config in networks.values():
        network = build_network(steps)
        output = network(torch.randn(1, *steps[0].input))
        sum(head.sum() for head in (output if isinstance(output, tuple) else [output])).backward()
        assert all(p.grad.isfinite().all() for p in network.parameters()), config.arch


def test_a_defaults_list_may_interpolate(tmp_path):
    (tmp_path / "experiment").mkdir()
    defaults = "[override /model: alexnet, override /recipe: '${model}']"
    (tmp_path / "experiment/linked.yaml").write_text(f"# @package _global_\ndefaults: {defaults}\n")
    linked = Composer(tmp_path).compose(["experiment=linked", "dataset=imagenet"])
    assert linked.config.recipe == compose("experiment=crosslevel/alexnet").config.recipe


def test_a_file_may_interpolate_from_and_into_a_section(tmp_path):
    (tmp_path / "experiment").mkdir()
    settings = "seed: ${recipe.epochs}\nepochs: 3\ntrainer:\n  threads: ${epochs}\n"
    (tmp_path / "experiment/linked.yaml").write_text(f"# @package _global_\ndefaults: [table2/cms, _self_]\n{settings}")
    config = Composer(tmp_path).compose(["experiment=linked"]).config
    assert (config.seed, config.trainer.threads) == (140, 3)


def test_tables_1_to_8_have_72_figures_from_68_runs():
    layouts = [Layouts(COMPOSER).table(f"table{number}", []) for number in range(1, 9)]
    assert sum(len(row.paper) for layout in layouts for row in layout.spec.rows) == 72
    assert len({cell.settings for layout in layouts for cell in layout.flat(optional=False)}) == 68
    for layout in layouts[1:]:
        check_cells_differ(layout)
        assert len({cell.experiment.recipe for cell in layout.flat()}) == 1
    assert experiment("table1/lenet_cms") == experiment("table2/cms")
    assert experiment("table1/allcnn_baseline") == experiment("table4/baseline")


def test_tables_and_claims_name_only_cells_that_exist():
    named = {c if "/" in c else f"{name}/{c}" for name in table_names() for r in read_table(name).rows for c in r.cells}
    named |= {
        c.replace("{}", row) for claim in read_claims() for c in claim.columns for row in (claim.better, claim.worse)
    }
    assert named <= set(CELLS)


def test_cells_have_the_papers_sites_and_rates():
    assert (
        "conv(64,5,pad=2) - CMS(0.3) - MP(3,stride=2) - FC(64,relu=false) - DP(0.3)"
        in experiment("table2/cms_dropout").network.arch
    )
    assert "WMS(0.1)" in experiment("table5/wms").network.arch
    assert experiment("table4/wms_cms").network.arch.count("WMS(0.2) - CMS(0.2)") == 4
    assert experiment("table3/cms_da").network.arch.count("CMS(0.3)") == 3
    assert "conv(10,1,pad=0,relu=false)" in experiment("table4/cms", "model.class_relu=false").network.arch


def test_budgets_and_overrides():
    assert [experiment("table2/cms", f"budget={name}").recipe.epochs for name in ("paper", "short")] == [140, 28]
    assert experiment("table2/cms", "budget=short", "epochs=2").recipe.epochs == 2
    assert (
        experiment("table2/cms", "arch=conv(8,5) - MP - FC(10)").network.arch
        == "conv(8,5,pad=2) - MP(3,stride=2) - FC(10)"
    )


def test_identity_ignores_spelling_and_execution_but_not_settings():
    same = ["rate=0.30000000000000004", "trainer.precision=bf16", "data_dir=/elsewhere", "lr=1e-2", "epochs=140"]
    assert experiment("table2/cms", *same) == experiment("table2/cms") == experiment("table2/wms", "method=cms")
    for change in ("rate=0.2", "evaluate_on=val", "per_sample=true", "recipe.momentum=0.8", "budget=smoke"):
        assert experiment("table2/cms", change) != experiment("table2/cms")


def test_rows_share_their_initial_weights():
    weights = []
    for cell, seed in (("table2/baseline", 0), ("table2/cms_dropout", 0), ("table2/baseline", 1)):
        steps, config = traced(cell)
        fill_weights(network := build_network(steps), config.recipe.fillers, seed)
        weights.append(network.state_dict())
    torch.testing.assert_close(weights[0], weights[1], atol=0, rtol=0)
    assert not torch.equal(weights[0]["conv1.weight"], weights[2]["conv1.weight"])
    assert weights[0]["conv2.weight"].var() == pytest.approx(1 / 800, rel=0.03)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["experiment=table5/cms", "arch=conv(8,3) - FC(10)"], r"FC\(10\): gives 10 outputs, but the data has 100"),
        (["experiment=table2/baseline", "rate=0.2"], "nothing reads rate"),
        (["experiment=table2/cms", "arch=CMS(0.3) - FC(10)", "rate=0.2"], "nothing reads rate"),
        (["experiment=table2/cms", "rate=1.5"], "bad setting rate"),
        (["experiment=table2/cms", "epochs=0"], "bad setting epochs"),
        (["experiment=table2/cms", "lr=nan"], "bad setting lr"),
        (["experiment=table2/cms", "evaluate_on=train"], "bad setting evaluate_on"),
        (["experiment=table2/cms", "trainer.devices=3"], "does not divide"),
        (["experiment=table2/cms", "+epoch=3"], "did you mean epochs"),
        (["dataset=cifar10"], "give a network"),
        (["dataset=cifar10", "model=alexnet"], "crops 227x227"),
        ([], "say what to train"),
    ],
)
def test_bad_settings_are_refused_before_any_data_is_read(cli, project, overrides, cause):
    with pytest.raises(UserError, match=cause):
        cli("train", *overrides, "data_dir=absent")
    assert not (project / "absent").exists()
    assert not (project / "runs").exists()


def test_yaml_flow_style_is_a_clear_error(cli, project):
    (project / "mine/experiment").mkdir(parents=True)
    (project / "mine/experiment/flow.yaml").write_text("# @package _global_\n{arch: conv(32,5) - MP}\n")
    with pytest.raises(UserError, match="split a string at a comma"):
        cli("train", "--config-dir", "mine", "experiment=flow", "dataset=mnist")
