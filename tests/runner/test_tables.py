"""A cell is its settings and its data; and tuning a table's rows."""

import html
import re
import shlex
from pathlib import Path

import pytest

from shufflenode.errors import UserError
from tests.helpers import SMALL, SMALL_ARCH, plant, results, write_digits, write_files, write_photos

MINE = ["--config-dir", "mine"]


def rows_of(text):
    return [re.split(r"\s{2,}", line) for line in text.splitlines() if "(n=" in line]


@pytest.mark.parametrize(
    "overrides", [("dataset.path=a.npz", "dataset.path=b.npz"), ("dataset.size=28", "dataset.size=3")]
)
def test_cells_that_differ_only_in_their_data_each_have_their_own(cli, project, overrides):
    write_digits(project / "a.npz"), write_digits(project / "b.npz", test=30, shape=(6, 28))
    rows = [
        f"{{label: R{n}, overrides: [dataset=custom, dataset.path=a.npz, {text}]}}" for n, text in enumerate(overrides)
    ]
    write_files("mine", experiments__two_yaml=f"title: Two\nrows: [{', '.join(rows)}]")
    trained = rows_of(cli("table", "two", *MINE, "arch=FC(classes)", "epochs=3"))
    assert [row[1] for row in trained] == sorted((f"{r['test_error']:.2f} (n=1)" for r in results()), key=len)
    assert trained[0][1] != trained[1][1]
    assert rows_of(cli("tables", *MINE)) == trained


def test_settings_and_not_labels_decide_which_table_a_run_fills(cli):
    plant(["experiment=table2/wms", "method=cms", "epochs=28"], 19.0)
    assert "Budget: short" in (output := cli("tables"))
    assert ["CMS", "18.24", "19.00 (n=1)", "14.51", "not run"] in rows_of(output)


def test_a_library_model_in_compare_and_the_commands_that_replay_its_cells(cli, project):
    write_photos(project / "photos")
    settings = ["dataset=custom", "dataset.path=photos", "model=shufflenet_v2_x0_5", "sites=conv1", "budget=smoke"]
    assert len(rows_of(cli("compare", *settings, "seeds=1"))) == 6
    assert sorted(path.name.rsplit("-", 2)[0] for path in Path("runs").glob("*-seed0"))[:3] == [
        "compare-baseline",
        "compare-cms",
        "compare-cms_dropout",
    ]
    assert "6 done, 12 missing" in cli("status", "compare", *settings)
    cli("report")
    commands = re.findall(r'<pre class="command">(.*?)</pre>', Path("results/report.html").read_text())
    replayed = {cli(*shlex.split(html.unescape(command))[1:]).partition(": test error")[0] for command in commands}
    assert len(replayed) == len(results()) == 6


def test_a_dropout_ratio_is_for_the_rows_that_have_dropout(cli):
    cli("table", "table7", "dropout=0.2", "budget=smoke")
    assert sorted(re.findall(r"DP\(.*?\)", record["network"]) for record in results()) == [[]] * 3 + [["DP(0.2)"]] * 3


def test_overrides_that_merge_columns_are_refused(cli):
    with pytest.raises(UserError, match="two columns"):
        cli("table", "table2", "augment=true")


def test_a_grid_is_tried_on_validation_and_its_best_confirmed_on_test(cli):
    table = """\
        title: Tuned
        seeds: 2
        rows:
          - {label: Plain, overrides: [method=none]}
          - {label: Rate, overrides: [method=none, recipe.momentum=0.5], grid: {lr: [1e20, 0.00001, 0.05]}}
          - {label: Slow, overrides: [method=none], grid: {lr: [0.0002]}}
          - {label: Both, on_best_of: [Slow, Rate], grid: {also: ["CMS(0.1)", "CMS(1)"]}}
    """
    write_files("mine", experiments__tuned_yaml=table)
    command = ["tuned", *MINE, *(text for text in SMALL if not text.startswith(("method", "rate")))]
    rows = rows_of(cli("table", *command))
    assert [row[:3] for row in rows[:2]] == [["Plain", "-", "-"], ["Rate", "lr=0.05", "3"]]
    assert re.fullmatch(r"also=CMS\(0.1\)†? on Rate", rows[3][1])
    on_test = [(r["settings"]["recipe"]["lr"], "CMS" in r["network"]) for r in results() if "test_error" in r]
    assert sorted(on_test) == sorted([(0.01, False), (0.05, False), (0.0002, False), (0.05, True)] * 2)
    assert len(results()) == 8 + 6
    assert "run(s)" not in (again := cli("table", *command))
    assert rows_of(again) == rows_of(cli("tables", *MINE)) == rows
    assert "run(s)" not in cli("status", *command).splitlines()[0]
    with pytest.raises(UserError, match="leave evaluate_on= out"):
        cli("table", *command, "evaluate_on=val")


def test_compare_tunes_with_one_option(cli):
    output = cli(
        "compare", "dataset=mnist", SMALL_ARCH.replace("DP(0.1)", "DP"), "budget=smoke", "tune=true", "seeds=1"
    )
    assert [row[2] for row in rows_of(output)] == ["-", *"33333"]
    assert sum("val_error" in record for record in results()) == 15


def test_the_rivals_table_runs(cli, project):
    write_digits(project / "data/cifar10.npz", shape=(32, 32, 3))
    rows = rows_of(cli("table", "rivals", "budget=smoke", "seeds=1", "budget.train_images=16", "budget.eval_images=16"))
    assert len(rows) == 13
    assert len({r["weights_sha256"] for r in results() if "val_error" in r}) > 30


def test_status_gives_the_cost_before_anything_starts(cli, project):
    assert re.search(r"table7: 6 missing; about .* left on this machine", cli("status", "table7", "data_dir=absent"))
    assert not (project / "absent").exists()
