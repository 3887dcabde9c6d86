from pathlib import Path

import pytest

from tests.helpers import plant, write_files

ERRORS = {
    "cms": (18.0, 18.3, 17.9),
    "dropout": (20.0, 20.4, 19.95),
    "cms_dropout": (19.0, 19.35, 18.9),
    "wms": (19, 22, 20),
}


def column(pattern, baseline, shift=0.0, seeds=3):
    for row, errors in (ERRORS | ({"baseline": [baseline] * 3} if baseline else {})).items():
        for seed, error in enumerate(errors[:seeds]):
            plant([f"experiment={pattern.format(row)}", "budget=short"], error + shift * (row != "baseline"), seed)


def verdicts(cli, *options):
    cli("tables", *options)
    rows = [line.replace("\\", "").split("|")[1:-1] for line in Path("results/verdicts.md").read_text().splitlines()]
    return {row[0].strip(): [text.strip() for text in row[1:]] for row in rows if row}


def test_verdicts(cli):
    column("table2/{}", baseline=22.0)
    column("table2/{}_da", baseline=16.0, shift=-5, seeds=1)  # one seed, so this column is left out
    found = verdicts(cli)
    assert found["CMS beats Dropout"] == [
        *("supported", "short", "+2.05 [+1.76, +2.34]", "yes", "1 of 11", "3"),
        "table2 +2.05 [+1.76, +2.34]; table2_da +2.00",
    ]
    assert found["Adding Dropout to CMS helps further"][0] == "contradicted"
    assert found["WMS beats Dropout"][0] == "inconclusive"
    assert found["ShuffleNode beats DropNode"][0] == "not run"


def test_gains_that_tie_give_no_verdict_and_stay_out_of_the_pool(cli):
    tying = {"baseline": (0.61, 0.55), "dropout": (0.53, 0.56), "cms": (0.46, 0.49)}
    for row, errors in tying.items():
        for seed, error in enumerate(errors):
            plant([f"experiment=table7/{row}", "budget=short"], error, seed)
    assert verdicts(cli)["CMS beats Dropout"][:3] == ["inconclusive", "short", "+0.07"]
    column("table2/{}", baseline=22.0)
    assert verdicts(cli)["CMS beats Dropout"][2:] == [
        *("+2.05 [+1.76, +2.34]", "yes", "1 of 11", "3"),
        "table2 +2.05 [+1.76, +2.34]; table7 +0.07",
    ]


@pytest.mark.parametrize(
    ("pattern", "baseline", "shift", "word"),
    [
        ("table2/{}", 23.7, 0, "supported"),
        ("table2/{}", 23.71, 0, "controls not reproduced"),
        ("table2/{}", 22.0, 2, "controls not reproduced"),
        ("table2/{}", 10.0, -9, "supported"),
        ("table2/{}", None, 0, "controls not run"),
        ("table5/{}", 58.4, 34, "supported"),
        ("table5/{}", 58.5, 34, "controls not reproduced"),
        ("table7/{}", 1.2, -17, "controls not reproduced"),
    ],
)
def test_no_verdict_stands_on_a_failed_control(cli, pattern, baseline, shift, word):
    column(pattern, baseline, shift)
    verdict = verdicts(cli)["CMS beats Dropout"]
    assert verdict[0] == word
    assert "+2.05 [+1.76, +2.34]" in verdict[-1]


def test_a_failed_column_is_left_out_of_the_pool_and_own_claims_move_no_interval(cli):
    column("table2/{}", baseline=22.0)
    column("table5/{}", baseline=70.0)
    claim = '- {claim: Mine, primary: true, better: cms, worse: dropout, columns: ["table2/{}"]}'
    write_files("mine", experiments__claims__mine_yaml=claim)
    found = verdicts(cli, "--config-dir", "mine")
    assert found["CMS beats Dropout"][2:5] == ["+2.05 [+1.76, +2.34]", "yes", "1 of 11"]
    assert found["Mine"][2] == "+2.05 [+1.93, +2.17]"
