"""Splits, classes and columns are read rightly, or refused with the setting that says which is which."""

import os
import unicodedata

import numpy as np
import pytest

from shufflenode.errors import UserError
from tests.helpers import CLASSES, grey, own, plan, save, write_patterns


def folders(project, **counts):
    for name, count in counts.items():
        write_patterns(project / "photos" / name, count)


def listing(project, header, row, count=30, folder="p"):
    for number in range(count):
        save(project / folder / f"{number}.png", grey(number))
    (project / "own.csv").write_text("\n".join([header, *map(row, range(count))]), encoding="utf-8")


def npz(**arrays):
    np.savez("own.npz", **arrays)
    return "own.npz"


def part(count, x="x", y="y"):
    return {x: np.stack([grey(number) for number in range(count)]), y: np.arange(count) % 3}


@pytest.mark.parametrize("names", [("training_set", "test_set"), ("seg_train", "seg_test"), ("TrainData", "val2017")])
def test_usual_names_of_splits(project, names):
    folders(project, **dict(zip(names, (5, 2), strict=True)))
    assert (own().classes, own().counts) == (tuple(CLASSES), {"train": 15, "test": 6})


@pytest.mark.parametrize("names", [("train", "eval"), ("fold1", "fold2"), ("apprentissage", "essai")])
def test_other_names_of_splits_need_a_setting(project, names):
    folders(project, **dict(zip(names, (5, 2), strict=True)))
    with pytest.raises(UserError, match=r"dataset\.splits\.test="):
        own()
    data = own("photos", f"dataset.splits.train={names[0]}", f"dataset.splits.test={names[1]}")
    assert (data.classes, data.counts) == (tuple(CLASSES), {"train": 15, "test": 6})


def test_a_further_folder_is_refused_until_it_is_ignored(project):
    folders(project, train=5, test=2, extra=1)
    with pytest.raises(UserError, match=r"dataset\.splits\.ignore=extra"):
        own()
    assert "extra/ (ignored)" in own("photos", "dataset.splits.ignore=extra").inventory[-1]
    with pytest.raises(UserError, match="no split named 'tset'"):
        own("photos", "dataset.splits.test=tset")


def test_a_class_named_train_with_folders_of_its_own(project):
    write_patterns(project / "photos", 4, ("car", "bus"))
    write_patterns(project / "photos/train", 4, ("steam", "diesel"))
    with pytest.raises(UserError, match=r"dataset\.splits\.train=\. if every folder is a class"):
        own()
    assert own("photos", "dataset.splits.train=.").classes == ("bus", "car", "train")


def test_splits_inside_the_classes(project):
    for name in CLASSES:
        write_patterns(project / "photos" / name, 3, ("train", "test"))
    assert (own().classes, own().counts) == (tuple(CLASSES), {"train": 9, "test": 9})


def test_a_held_out_split_may_lack_a_class_or_its_labels(project):
    folders(project, train=5)
    write_patterns(project / "photos/valid", 2, ("bars", "rows"))
    save(project / "photos/test/0.png", grey(0))
    assert own().counts == {"train": 15, "test": 4}
    assert "test/ (1 pictures with no labels)" in own().inventory[-1]


def test_a_metadata_csv_in_each_split(project):
    for split, count in (("train", 9), ("val", 3), ("test", 6)):
        listing(project, "file_name,label", lambda n: f"{n}.png,{CLASSES[n % 3]}", count, f"photos/{split}")
        (project / "own.csv").rename(project / "photos" / split / "metadata.csv")
    assert (own().classes, own().counts) == (tuple(CLASSES), {"train": 9, "val": 3, "test": 6})


def test_names_from_a_mac_and_from_latin_1(project):
    for split, form in (("train", "NFC"), ("test", "NFD")):
        write_patterns(project / "photos" / split, 3, (unicodedata.normalize(form, "café"), "tea"))
    (project / "photos/train/tea/Icon\r").touch()
    assert own().classes == ("café", "tea")
    write_patterns(project / "photos/train", 3, [os.fsdecode(b"th\xe9")])
    with pytest.raises(UserError, match=r"th.*not UTF-8"):
        own()


def test_the_inventory_lists_what_was_left_unread(project, capfd):
    write_patterns(project / "photos")
    (project / "photos/bars/scan.dcm").touch()
    plan("dataset=custom", "dataset.path=photos", "arch=FC(classes)")
    assert capfd.readouterr().err.splitlines() == [
        "Data in photos:",
        "  3 classes: bars, dots, rows",
        "  images: 24 train, 6 test (cut by us); 1x16x16",
        "  pixels: 8-bit, as they are",
        "  copies: 0 removed, being copies of held-out images; 0 kept within a split",
        "  left unread: bars/scan.dcm",
    ]


@pytest.mark.parametrize("names", [("x_{}", "y_{}"), ("{}_images", "{}_labels"), ("{}X", "{}Y"), ("X_{}", "y_{}")])
def test_names_of_arrays(project, names):
    counts = {"train": 12, "valid": 3, "test": 6}
    arrays = [part(count, *(name.format(split) for name in names)) for split, count in counts.items()]
    assert own(npz(**arrays[0], **arrays[1], **arrays[2])).counts == {"train": 12, "val": 3, "test": 6}


def test_arrays_that_could_be_a_split(project):
    path = npz(**part(12, "x_train", "y_train"), **part(6, "x_dev", "y_dev"))
    with pytest.raises(UserError, match=r"dataset\.splits\.test=dev"):
        own(path)
    assert own(path, "dataset.splits.test=dev").counts == {"train": 12, "test": 6}
    with pytest.raises(UserError, match="is_test"):
        own(npz(**part(12), is_test=np.arange(12) > 8))
    assert "the array is_test" in own(path, "dataset.splits.ignore=is_test").inventory[-1]


def test_forms_of_labels(project):
    x, y = part(12).values()
    plain = own(npz(x=x, y=y)).fingerprint
    for arrays in ({"y": np.eye(3)[y]}, {"y": y[:, None].astype(np.uint8)}, {"y": y, "classes": 3}):
        assert own(npz(x=x, **arrays)).fingerprint == plain
    assert own(npz(x=x, y=np.array(CLASSES, "S")[y])).classes == tuple(CLASSES)
    for labels, cause in (
        (y.astype(object), "Python objects"),
        (np.ones((12, 3)), "not one-hot"),
        (y / 2, "not a class"),
    ):
        with pytest.raises(UserError, match=cause):
            own(npz(x=x, y=labels))


def test_split_columns(project):
    listing(project, "file,label,partition", lambda n: f"p/{n}.png,{n % 3},{'train' if n < 18 else 'test'}")
    assert own("own.csv").counts == {"train": 18, "test": 12}
    listing(project, "file,label,is_valid", lambda n: f"p/{n}.png,{n % 3},{n >= 18}")
    with pytest.raises(UserError, match=r"dataset\.columns\.split=is_valid"):
        own("own.csv")
    named = ["dataset.columns.split=is_valid", "dataset.splits.train=False", "dataset.splits.test=True"]
    assert own("own.csv", *named).counts == {"train": 18, "test": 12}
    assert own("own.csv", "dataset.columns.split=none").counts == {"train": 24, "test": 6}


def test_ids_and_other_column_names(project):
    listing(project, "id,Finding Label", lambda n: f"{n},{CLASSES[n % 3]}")
    with pytest.raises(UserError, match=r"dataset\.columns\.file="):
        own("own.csv")
    columns = ["dataset.columns.file=id", "dataset.columns.label=Finding Label"]
    with pytest.raises(UserError, match=r"line 2: no file '0'.*dataset\.pictures="):
        own("own.csv", *columns)
    assert own("own.csv", *columns, "dataset.pictures=p").counts == {"train": 24, "test": 6}


@pytest.mark.parametrize(
    "labels", [("1", "5", "1,000", "5,000"), ("²", "2"), ("1.1", "1.10"), ("a", "A"), ("a\u200cb", "ab")]
)
def test_labels_are_text(project, labels):
    listing(project, "file,label", lambda n: f'p/{n}.png,"{labels[n % len(labels)]}"')
    assert own("own.csv").classes == tuple(sorted(labels))


@pytest.mark.parametrize(
    ("ends", "cause"),
    [
        ({20: 'a,"see the other sheet'}, "line 22: a quote is never closed"),
        ({20: 'a,"5 inch', 25: 'b,6"'}, "line 22: a quote is never closed"),
        ({4: "#N/A,"}, "line 6: the label is empty"),
        ({4: "\uff41,"}, "line 6: .* differ only in"),
        ({4: ""}, "line 6: the label is empty"),
    ],
)
def test_a_broken_or_unlabelled_row_is_named(project, ends, cause):
    listing(project, "file,label,note", lambda n: f"p/{n}.png,{ends.get(n, 'ab'[n % 2] + ',')}")
    with pytest.raises(UserError, match=cause):
        own("own.csv")


def test_a_note_may_have_several_lines(project):
    listing(project, "file,label,note", lambda n: f'p/{n}.png,{n % 2},"first\nsecond, third"')
    assert sum(own("own.csv").counts.values()) == 30


@pytest.mark.parametrize("setting", ["dataset.columns.label=x", "dataset.pictures=p"])
def test_settings_for_a_csv_are_refused_elsewhere(project, setting):
    for path in (write_patterns(project / "photos"), npz(**part(12))):
        with pytest.raises(UserError, match="are for a CSV"):
            own(path, setting)


@pytest.mark.parametrize(("name", "text"), [("test_list.txt", "bars/0.png"), ("labels.csv", "file;label;Split")])
def test_a_list_beside_class_folders_that_could_give_the_split_is_refused(project, name, text):
    write_patterns(project / "photos")
    (project / "photos/train.py").write_text("")
    (project / "photos/notes.csv").write_text("file,camera")
    (project / "photos" / name).write_text(text)
    with pytest.raises(UserError, match=f"dataset.splits.ignore={name}"):
        own()
    assert own("photos", f"dataset.splits.ignore={name}").counts == {"train": 24, "test": 6}


def test_the_advice_on_index_arrays_works(project):
    images = np.stack([grey(number) for number in range(30)])
    np.savez("own.npz", x=images, y=np.arange(30) % 3, train_idx=np.arange(20), test_idx=np.arange(20, 30))
    with pytest.raises(UserError, match="x_test and y_test") as refusal:
        own("own.npz")
    assert sum(own("own.npz", str(refusal.value).split()[-1]).counts.values()) == 30
