import re
import shutil

import pytest

from shufflenode.errors import UserError
from tests.helpers import SMALL, grey, only_run, results, save, write_patterns


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
def test_the_split_asked_for_and_the_runs_own_repeats_its_record(cli, precision):
    cli("train", *SMALL, "evaluate_on=val", f"trainer.precision={precision}")
    (record,) = results()
    assert f"val error {record['val_error']:.2f}%" in (output := cli("evaluate", only_run()))
    assert f"loss {record['val_loss']:.4f}, on 20 images" in output
    assert re.search("test error .* on 47 images", cli("evaluate", only_run(), "evaluate_on=test"))


def test_a_split_that_was_trained_on_is_refused(cli):
    cli("train", *SMALL)
    with pytest.raises(UserError, match="was trained on"):
        cli("evaluate", only_run(), "evaluate_on=val")


def test_other_data_is_matched_by_class_name_and_leaves_out_what_was_trained_on(cli, project):
    write_patterns(project / "photos/train", 20), write_patterns(project / "photos/test", 2)
    cli("train", "dataset=custom", "dataset.path=photos", "arch=FC(classes)", "batch_size=10", "epochs=5")
    for number, (name, kind) in enumerate([("dots", 1)] * 9 + [("rows", 2), ("rows", 0)]):
        save(project / f"other/{name}/{number}.png", grey(kind).repeat(3, 0).repeat(2, 1))
    shutil.copy("photos/train/dots/0.png", "other/dots/seen.png")
    output = cli("evaluate", only_run(), "dataset.path=other")
    assert "error 9.09%" in output
    assert "over classes): 25.00%" in output
    assert "1 image(s) were trained on" in output
    assert [line.split() for line in output.splitlines()[-2:]] == [["dots", "9", "0.00"], ["rows", "2", "50.00"]]
    write_patterns(project / "other", 1, ["waves"])
    with pytest.raises(UserError, match="does not know: waves"):
        cli("evaluate", only_run(), "dataset.path=other")


def test_the_message_for_a_damaged_checkpoint_gives_a_way_that_works(cli):
    cli("train", *SMALL)
    (only_run() / "checkpoint.pt").write_bytes(b"cut short")
    with pytest.raises(UserError, match=r"delete .*result\.json and give the run's command"):
        cli("predict", only_run(), ".")
    (only_run() / "result.json").unlink()
    cli("train", *SMALL)
    assert "test error" in cli("evaluate", only_run())


def test_the_names_of_the_runs_own_splits_are_remembered_and_not_forced_on_other_data(cli, project):
    write_patterns(project / "photos/train"), write_patterns(project / "photos/eval", 2)
    write_patterns(project / "other", 3)
    cli("train", "dataset=custom", "dataset.path=photos", "dataset.splits.test=eval", "arch=FC(classes)")
    assert "on 6 images" in cli("evaluate", only_run(), "dataset.path=photos")
    assert "on 9 images" in cli("evaluate", only_run(), "dataset.path=other")


def test_a_ready_made_sets_run_takes_pictures_of_any_size(cli, project):
    cli("train", *SMALL)
    write_patterns(project / "mine", 2, ("3", "7"))
    assert "on 4 images" in cli("evaluate", only_run(), "dataset.path=mine")
