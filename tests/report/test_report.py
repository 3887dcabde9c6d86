import csv
import json
import shutil
from pathlib import Path

import pytest
from scipy import stats

from scripts.publish_reference import regenerate
from scripts.simulate_verdicts import SCENARIOS, UNEVEN_COLUMNS, verdict_rates
from shufflenode.errors import UserError
from shufflenode.records.record import read_record
from shufflenode.report.figures import sweep_plot
from shufflenode.report.results import Outcome
from shufflenode.report.statistics import estimate, spell_interval
from shufflenode.report.sweep import Setting, Sweep
from tests.helpers import ROOT, plant


def cell(name, *overrides):
    return [f"experiment={name}", *overrides]


def test_a_table_in_every_format(cli):
    for seed, error in enumerate((1.0, 2.0, 3.0)):
        plant(cell("table7/baseline"), error, seed)
    plant(cell("table7/dropout"), 0.5)
    plant(cell("table7/dropout"), 90.0, 1, status="diverged")
    plant(cell("table7/cms"), 90.0, status="diverged")
    failed = plant(cell("table7/wms"), 1.0)
    failed.rename(failed.with_name("failure.txt"))
    for other in ("budget=short", "lr=0.1", "evaluate_on=val"):
        plant(cell("table7/cms_dropout", other), 7.0)
    cli("tables")
    assert Path("results/table7.md").read_text(encoding="utf-8").splitlines()[-8:] == [
        "| Method        | w/o DA: paper   | w/o DA: ours           |",
        "|---------------|-----------------|------------------------|",
        "| Baseline      | 0.92            | 2.00 ± 1.00 (n=3)      |",
        "| Dropout       | 0.75            | 0.50 (n=1, 1 diverged) |",
        "| CMS           | 0.65            | 1 diverged             |",
        "| WMS           | 0.74            | 1 failed               |",
        "| CMS + Dropout | 0.59            | not run                |",
        "| WMS + Dropout | 0.66            | not run                |",
    ]
    latex = Path("results/table7.tex").read_text()
    assert "\\midrule\nBaseline & 0.92 & 2.00\\,$\\pm$\\,1.00 \\\\" in latex
    assert r"Error (\%)" in latex
    rows = list(csv.DictReader(Path("results/table7.csv").read_text().splitlines()))
    assert [(r["paper"], r["mean"], r["sd"], r["n"]) for r in rows[:3]] == [
        ("0.92", "2.0", "1.0", "3"),
        ("0.75", "0.5", "", "1"),
        ("0.65", "", "", "0"),
    ]
    assert "7.00 (n=1)" in Path("results/table7-short.md").read_text()
    assert "Overrides: lr=0.1" in cli("tables", "lr=0.1")
    assert "7.00" not in Path("results/table7.md").read_text()


def test_table_1_shares_runs_and_other_data_is_never_pooled(cli):
    plant(cell("table2/cms"), 18.0)
    plant(cell("table2/cms"), 50.0, 1, fingerprint="a" * 16)
    other = next(Path("runs").glob("*-seed1/result.json"))
    other.write_text(other.read_text().replace('"official":true', '"official":false'))
    cli("tables")
    assert "18.00 (n=1)" in Path("results/table1.md").read_text()
    assert "50.00 (n=1)" in next(Path("results").glob("table2-variant-*.md")).read_text()


def test_the_cross_level_table_shows_accuracy_and_sizes(cli):
    plant(cell("crosslevel/alexnet_cross"), 40.0)
    plant(cell("crosslevel_imagenette/nin"), 10.0)
    cli("tables")
    text = " ".join(Path("results/crosslevel.md").read_text().split())
    assert "| AlexNet-Cross | 57.37 | 60.00 (n=1) | 80.52 | 80.00 (n=1) | 80.16 M | 797.27 M |" in text
    assert "| NIN | 59.42 | not run |" in text
    assert "Wide" not in text


def test_a_named_table_is_shown_even_with_no_records(cli):
    assert cli("tables", "crosslevel").count("not run") == 14


def test_users_text_stays_text(cli, project):
    (project / "mine/experiments").mkdir(parents=True)
    label = r"=1+1 <script>|$x$ \input{a} 5%_"
    spec = {"title": label, "rows": [{"label": label, "cells": ["table7/cms"], "paper": [1]}]}
    (project / "mine/experiments/own.yaml").write_text(json.dumps(spec))
    plant(cell("table7/cms"), 1.0)
    cli("tables", "--config-dir", "mine")
    cli("report", "--config-dir", "mine")
    assert "\n'=1+1" in Path("results/own.csv").read_text()
    assert r"\$x\$ \textbackslash{}input\{a\} 5\%\_" in Path("results/own.tex").read_text()
    assert r"&lt;script>\|" in Path("results/own.md").read_text()
    page = Path("results/report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_long_settings_that_differ_only_at_the_end_get_a_line_each(cli):
    outcome = Outcome((read_record(plant(cell("table7/baseline"), 1.0)),))
    networks = ["conv(32,5,pad=2) - " * 6 + end for end in ("DP(0.2)", "DP(0.5)")]
    settings = [Setting((lr, network), outcome) for lr in (0.01, 0.1) for network in networks]
    (axes,) = sweep_plot(Sweep("", ["lr", "arch"], settings, "test", 0)).axes
    assert [label[-7:] for label in axes.get_legend_handles_labels()[1]] == ["DP(0.2)", "DP(0.5)"]


def test_intervals_agree_with_scipy():
    a, b = [1.0, 2.5, 2.0, 4.0], [0.1, 2.3, 1.15, 3.0, 0.5]
    assert estimate(a).mean + estimate(a).margin == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval().high)
    welch = stats.ttest_ind(a, [-value for value in b], equal_var=False).confidence_interval()
    assert estimate(a, b).mean + estimate(a, b).margin == pytest.approx(welch.high / 2)
    lucky = [2.25, 2.2]
    assert estimate(lucky, [0.0, 0.1, -0.1, 0.05, 0.02]).margin == pytest.approx(estimate(lucky).margin / 2)
    assert estimate([1.0]).margin is None
    assert [spell_interval(v) for v in ([], [1.0], [1.0, 2.0])] == ["-", "-", "1.50 [-4.85, 7.85]"]


def test_seeds_that_tie_give_no_interval_however_their_percentages_round():
    for images in (47, 3925, 10_000):
        for wrong in range(30):
            gaps = [100 * (count + 7) / images - 100 * count / images for count in (wrong, wrong + 3, wrong + 10)]
            assert estimate(gaps).margin is None
    assert estimate([50.0, 50.0 + 100 / 10**7]).margin > 0


def test_false_verdicts_stay_under_five_percent():
    nulls = [[(0.0, deviation) for _, deviation in columns] for columns in SCENARIOS.values()]
    assert 0 < sum(sum(verdict_rates(columns, 3, 1500).values()) for columns in nulls) <= 0.05


def test_a_noisy_column_on_two_seeds_keeps_a_claim_to_its_share_of_false_verdicts():
    assert sum(verdict_rates(UNEVEN_COLUMNS, (2, 5), 3000).values()) <= 0.015  # 1%, and the simulation's own noise


def test_a_sweep_report_has_a_plot_and_the_best_setting(cli):
    for rate, error in ((0.1, 20.0), (0.2, 18.0), (0.3, 19.0)):
        for seed in range(2):
            plant(cell("table2/cms", f"rate={rate}", "evaluate_on=val"), error + seed / 10, seed)
    output = cli("report")
    assert "Best on validation: rate=0.2" in output
    assert "18.05 [17.41, 18.69]" in output
    assert {path.suffix for path in Path("results/sweeps").glob("rate-*")} == {".md", ".csv", ".tex", ".png"}
    assert "data:image/png" in Path("results/report.html").read_text()


def test_reference_files_regenerate_byte_for_byte(project):
    reference = ROOT / "results/reference"
    regenerate(project / "again")
    names = [
        sorted(p.name for p in folder.glob("*.*") if p.suffix != ".png") for folder in (reference, project / "again")
    ]
    assert names[0] == names[1] != []
    for name in names[0]:
        assert (project / "again" / name).read_bytes() == (reference / name).read_bytes(), name


def test_no_command_counts_or_rewrites_the_reference(cli):
    shutil.copytree(ROOT / "results/reference/records", "results/reference/records")
    assert "No table has records yet" in cli("tables")
    assert "Table 7" in cli("tables", "table7", "--reference", "budget=short")
    assert [path.name for path in Path("results/reference").iterdir()] == ["records"]
    assert "0 finished" in cli("status", "runs_dir=results/reference")
    with pytest.raises(UserError, match="holds the reference results"):
        cli("table", "table7", "results_dir=results/reference")
