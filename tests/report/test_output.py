"""What goes into a paper, and what a sweep says of itself."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from shufflenode.records.record import read_record
from shufflenode.report.figures import sweep_plot
from shufflenode.report.results import Results
from shufflenode.report.sweep import summarise_sweep
from shufflenode.settings.specs import read_table
from tests.helpers import ROOT, STORED_RUN, plant


def sweep():
    results = Results.of_runs(Path("runs"))
    (found,) = summarise_sweep("", results.records, results)
    return found


def test_a_sweep_names_all_that_was_varied(project):
    for cell in ("table3/cms_dropout_da", "table4/cms_dropout"):
        plant([f"experiment={cell}", "evaluate_on=val"], 9.0)
    assert sweep().varied == ["experiment"]


def test_a_sweep_over_rate_and_placement_draws_a_line_for_each_placement(project):
    for place in ("conv1", "conv2"):
        for rate in (0.1, 0.2, 0.3):
            plant([f"experiment=placement/{place}", f"rate={rate}"], 20 + rate)
    assert len(sweep_plot(sweep()).axes[0].containers) == 2


@pytest.mark.parametrize(
    ("errors", "close"), [([20.0], True), ([15.0], False), ([19.9, 19.89, 19.9], False), ([15, 24], True)]
)
def test_a_lead_within_noise_is_said_to_be(project, errors, close):
    for seed, error in enumerate(errors):
        plant(["experiment=table2/cms", "rate=0.1", "evaluate_on=val"], error, seed)
        plant(["experiment=table2/cms", "rate=0.2", "evaluate_on=val"], 20.2, seed)
    assert sweep().notes[-1] == "Best on validation: rate=0.1" + " (its lead over rate=0.2 is within noise)" * close


def fill(name):
    provenance = read_record(STORED_RUN / "result.json").provenance
    for row in read_table(name).rows:
        for cell, paper in dict(zip(row.cells, row.paper or [50] * 2, strict=False)).items():
            for seed, precision in enumerate(("fp32", "bf16")):
                plant(
                    [f"experiment={name}/{cell}"],
                    paper + seed / 10,
                    seed,
                    provenance=replace(provenance, precision=precision),
                )


def test_a_latex_table_is_fit_to_print(cli):
    fill("table5")
    assert "on 10,000 test images after the last epoch. The runs mix bf16 and fp32." in cli("tables")
    latex = Path("results/table5.tex").read_text()
    caption = re.search(r"\\caption\{(.*)\}", latex)[1]
    assert caption.startswith(
        r"Error (\%) of LeNet on CIFAR-100, after the full schedule. Ours: mean $\pm$ sd of 2 seeds"
    )
    assert "ffff" not in caption
    assert r"\label{tab:table5}" in latex
    assert re.findall(r"\\textbf\{(.*?)\}", latex) == ["47.32", "47.37", "40.50", "40.55"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_tables_fit_a_two_column_page_with_booktabs_alone(cli):
    fill("table5"), fill("crosslevel")
    cli("tables")
    inputs = [
        rf"\input{{{path}}}\clearpage"
        for path in (*Path("results").glob("*.tex"), *ROOT.glob("results/reference/*.tex"))
    ]
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text("\n".join([preamble, *inputs, r"\end{document}"]))
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "paper.tex"], text=True)
    assert "Overfull" not in log


def test_the_page_opens_on_a_summary_and_folds_the_rest(cli):
    fill("table5")
    cli("report")
    opening, _, rest = Path("results/report.html").read_text().partition("<details")
    assert "12 of the papers&#39; 86 figures are measured at the paper budget, 0.05 points" in opening
    assert (opening.count('class="claim"'), opening.count("<img")) == (5, 1)
    assert "table5_da +1.86" in opening
    assert "<details open" not in rest
