"""No picture is on both sides of a split, and a run reads one unchanging copy."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from shufflenode import load_run
from shufflenode.data.batches import Images
from shufflenode.data.prepared import read_split
from shufflenode.errors import UserError
from tests.helpers import own, plan, prepared, results, save, write_digits, write_patterns

NOISE = np.random.default_rng(0).integers(0, 256, (60, 16, 16), np.uint8)


def pictures(data, name):
    (batch,) = Images(data, read_split(data, name), torch.device("cpu")).in_order(10_000)
    return [image.numpy().tobytes() for image in batch.images]


def assert_disjoint(data):
    train, val, test = (set(pictures(data, name)) for name in ("train_without_val", "val", "test"))
    assert val and test
    assert not train & val and not test & (set(pictures(data, "train")) | val)


def test_copies_in_other_formats_stay_together_in_the_splits_that_we_cut(project):
    for number, noise in enumerate(NOISE):
        for suffix in ("png", "bmp"):
            save(project / f"twins/class{number % 2}/{number}.{suffix}", noise)
    assert_disjoint(data := own("twins"))
    assert data.counts == {"train": 96, "test": 24}


def test_a_large_jpeg_and_its_pixels_as_png_are_one_picture(project):
    write_patterns(project / "photos/train"), write_patterns(project / "photos/test", 2)
    save(project / "photos/test/bars/large.jpg", np.kron(NOISE[0], np.ones((20, 20), np.uint8)))
    Image.open("photos/test/bars/large.jpg").save("photos/train/bars/large.png")
    assert own("photos", "dataset.size=16").counts == {"train": 30, "test": 7}


def test_copies_of_held_out_pictures_leave_the_training_set_and_are_counted(project, capfd):
    for split, count in (("train", 10), ("val", 3), ("test", 3)):
        write_patterns(project / "photos" / split, count)
    shutil.copy("photos/train/bars/9.png", "photos/test/bars/again.png")
    shutil.copy("photos/train/dots/9.png", "photos/val/rows/again.png")
    shutil.copy("photos/test/dots/0.png", "photos/val/dots/again.png")
    data = plan("dataset=custom", "dataset.path=photos", "arch=FC(classes)").prepared
    assert_disjoint(data)
    assert data.counts == {"train": 28, "val": 10, "test": 10}
    assert "copies: 3 removed" in capfd.readouterr().err


def test_the_same_in_an_npz_and_in_a_csv_that_names_one_file_twice(project):
    labels = np.arange(60) % 2
    np.savez("own.npz", x_train=NOISE[:50], y_train=labels[:50], x_test=NOISE[45:], y_test=labels[45:])
    assert own("own.npz").counts == {"train": 45, "test": 15}
    rows = [f"p/{n}.png,{n % 2},{'train' if n < 50 else 'test'}" for n in range(60)]
    for number, noise in enumerate(NOISE):
        save(project / f"p/{number}.png", noise)
    (project / "link").symlink_to("p")
    (project / "own.csv").write_text(
        "\n".join(["file,label,split", *rows, "./p/../p/0.png,0,test", "link/1.png,1,test"])
    )
    assert own("own.csv").counts == {"train": 48, "test": 12}


def test_a_training_set_of_nothing_but_copies_is_refused(project):
    np.savez("own.npz", x_train=NOISE, y_train=np.arange(60) % 2, x_test=NOISE, y_test=np.arange(60) % 2)
    with pytest.raises(UserError, match="every train image is a copy"):
        own("own.npz")


def test_an_official_set_stays_as_published(project):
    arrays = dict(np.load("data/mnist.npz"))
    arrays["x_train"][:5] = arrays["x_test"][:5]
    np.savez("data/mnist.npz", **arrays)
    assert prepared("dataset=mnist").counts["train"] == 195
    official = prepared("dataset=mnist", "dataset.images=[200,47]", "dataset.fingerprint=null")
    assert (official.official, official.counts["train"]) == (True, 200)


def test_pixels_that_a_command_reads_outlive_their_source_and_then_go(project):
    write_digits(project / "own.npz", shape=(100, 100))
    before = pictures(data := own("own.npz"), "train")
    arrays = {name: array[::-1] for name, array in np.load("own.npz").items()}
    np.savez("own.npz", **arrays)
    other_command = [sys.executable, "-m", "shufflenode", "show", "FC(classes)", "dataset.path=own.npz"]
    subprocess.run(other_command, check=True, capture_output=True)
    assert pictures(data, "train") == before
    assert own("own.npz").pixels != data.pixels
    assert not data.pixels.exists()


def test_swapped_class_names_give_a_new_run_and_orphan_none(cli):
    def train(names):
        np.savez("own.npz", x=NOISE, y=np.arange(60) % 2, classes=names)
        output = cli("train", "dataset=custom", "dataset.path=own.npz", "arch=FC(classes)", "budget=smoke")
        return load_run(next(line for line in output.splitlines() if line.startswith("/")).partition(": ")[0]).classes

    assert [train(names) for names in (["cat", "dog"], ["dog", "cat"]) * 2] == [("cat", "dog"), ("dog", "cat")] * 2
    assert len(results()) == 2


def test_the_held_out_score_never_decides_which_seeds_count(cli):
    np.savez("noise.npz", x=NOISE, y=np.arange(60) % 2)
    cli("train", "-m", "dataset=custom", "dataset.path=noise.npz", "arch=FC(32) - FC(classes)", "seed=range(6)")
    assert {record["status"] for record in results()} == {"finished"}
    assert max(record["test_error"] for record in results()) >= 50
