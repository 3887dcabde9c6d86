"""Image folders, CSV files and ImageNet's layouts."""

import io
import shutil
import tarfile
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.io import savemat

from shufflenode.data import pixel_store
from shufflenode.data.batches import Images, _ahead
from shufflenode.data.contents import Picture
from shufflenode.data.pictures import decode, opened
from shufflenode.data.prepared import Decoding, Rows
from shufflenode.errors import UserError
from tests.helpers import own, prepared, write_photos, write_picture


def split_of(data, name):
    rows = Rows(*np.load(f"{data.folder}/splits.npz")[name])
    return next(Images(data, rows, torch.device("cpu")).in_order(1000))


def decoded(image, file_format, **options):
    image.save(content := io.BytesIO(), file_format, **options)
    with opened(picture := Picture("x.JPEG"), content.getvalue()) as saved:
        return decode(picture, saved, (3, 8, 8), Decoding((0, 65535))).astype(int)


@pytest.mark.parametrize(
    ("mode", "file_format"),
    [("CMYK", "JPEG"), ("P", "PNG"), ("P", "GIF"), ("RGBA", "PNG"), ("RGB", "WEBP"), ("RGB", "TIFF"), ("RGB", "BMP")],
)
def test_colour_modes_are_decoded_by_content(mode, file_format):
    assert np.abs(decoded(Image.new("RGB", (30, 20), (204, 51, 0)).convert(mode), file_format) - (204, 51, 0)).max() < 6


def test_grey_16_bit_and_transparent_pictures():
    assert (decoded(Image.new("L", (9, 9), 77), "PNG") == 77).all()
    assert (decoded(Image.fromarray(np.full((9, 9), 77 * 257, np.uint16)), "PNG") == 77).all()
    assert (decoded(Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG") == 255).all()


def test_exif_rotation_is_undone():
    upright = Image.new("RGB", (40, 60))
    upright.paste("white", (0, 0, 40, 30))
    exif = Image.Exif()
    exif[0x0112] = 6
    pixels = decoded(upright.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)
    assert pixels[:3].min() > 240 > 15 > pixels[5:].max()


def test_a_folder_with_no_splits_gets_a_stratified_one_and_litter_is_ignored(project):
    clean = own(write_photos(project / "photos"))
    assert (clean.classes, clean.shape, clean.counts) == (("blue", "red"), (3, 20, 20), {"train": 16, "test": 4})
    assert split_of(clean, "test").labels.bincount().tolist() == [2, 2]
    shutil.copytree("photos", "littered ü, (1)")
    root = project / "littered ü, (1)"
    for litter in (".DS_Store", "red/Thumbs.db", "red/._x.jpg", "red/notes.txt", "README"):
        (root / litter).write_text("x")
    write_picture(root / ".ipynb_checkpoints/a.png", (0, 0, 0))
    write_picture(root / "__MACOSX/red/a.png", (0, 0, 0))
    (root / "red/red1.png").rename(root / "red/red1.JPEG")
    assert own(root).fingerprint == clean.fingerprint


def test_splits_in_any_case_and_a_class_named_train(project):
    for count, split in enumerate(("Train", "VALID", "test"), start=2):
        write_photos(project / "photos" / split, count, prefix=split)
    assert own().counts == {"train": 4, "val": 6, "test": 8}
    shutil.rmtree("photos/test")
    assert own().counts == {"train": 4, "test": 6}
    assert own(write_photos(project / "vehicles", classes=("bus", "train"))).classes == ("bus", "train")


def test_channels_come_from_the_data_and_sizes_may_be_mixed(project):
    for number in range(8):
        (folder := project / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.new("L", (30 * number + 5, 9), number).save(folder / f"{number}.png")
    assert own().shape == (1, 64, 64)
    assert own("photos", "dataset.size=12").shape == (1, 12, 12)


def test_bad_folders_are_refused_with_the_cause(project):
    write_photos(project / "outer/photos/train")
    write_photos(project / "outer/photos/val", classes=("blue", "green"))
    with pytest.raises(UserError, match="only photos/"):
        own("outer")
    with pytest.raises(UserError, match="val has classes that train lacks: green"):
        own("outer/photos")
    with pytest.raises(UserError, match="no class folders"):
        own("outer/photos/train/red")
    write_picture(broken := project / "outer/photos/train/red/z.jpg", (9, 9, 9), (200, 200))
    broken.write_bytes(broken.read_bytes()[:-900])
    with pytest.raises(UserError, match=r"z\.jpg: image file is truncated"):
        own("outer/photos/train")


def test_decoding_resumes_and_notices_changed_files(project, monkeypatch):
    write_photos(project / "photos")
    seen, real = [], pixel_store.decode
    monkeypatch.setattr(pixel_store, "CHUNK_BYTES", 1)
    monkeypatch.setattr(pixel_store, "usable_cores", lambda physical: 1)
    monkeypatch.setattr(pixel_store, "decode", lambda picture, *rest: seen.append(picture) or real(picture, *rest))
    (project / "photos/red/red8.png").write_bytes((project / "photos/red/red8.png").read_bytes()[:300])
    with pytest.raises(UserError, match="red8"):
        own()
    write_picture(project / "photos/red/red8.png", (200, 0, 0))
    seen.clear()
    resumed = own()
    assert len(seen) == 2
    fresh = own(write_photos(project / "copy"))
    assert resumed.fingerprint == fresh.fingerprint
    assert torch.equal(split_of(resumed, "train").images, split_of(fresh, "train").images)
    seen.clear()
    write_picture(project / "photos/red/red0.png", (0, 200, 0))
    assert own().fingerprint != resumed.fingerprint
    assert len(seen) == 1


def test_large_pictures_are_read_from_the_file_with_their_labels(project):
    data = own(write_photos(project / "photos"), "dataset.size=100")
    batch = split_of(data, "train")
    assert Images(data, Rows(np.arange(2), np.arange(2)), torch.device("cpu")).resident is None
    assert torch.equal(batch.images[:, 0, 0, 0] > 100, batch.labels == 1)


def test_reading_ahead_keeps_the_order():
    assert list(_ahead(str, range(9), depth=4)) == list("012345678")


def test_too_little_disk_is_refused_before_decoding(project, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(UserError, match="set cache_dir"):
        own(write_photos(project / "photos"))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "sep=;\n" + text.replace(",", ";"),
        lambda text: "My labels,\n,\n" + text.replace("file,label", "File Name , Class") + ",\n\n",
        lambda text: text.replace(",", "\t").replace("/", "\\"),
        lambda text: text.partition("\n")[2],
        lambda text: "\n".join(
            f'{n},"{b}", "{a}",' for n, line in enumerate(text.split()) for a, b in [line.split(",")]
        ),
    ],
)
def test_a_csv_as_spreadsheets_save_it_equals_the_folder(project, save):
    files = sorted(write_photos(project / "photos").glob("*/*"))
    text = "file,label\n" + "".join(f"{path.relative_to(project)},{path.parent.name}\n" for path in files)
    (project / "labels.csv").write_bytes(save(text).encode())
    assert (own("labels.csv").fingerprint, own("labels.csv").classes) == (own().fingerprint, own().classes)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (b"photos/red/gone.png,red", "line 3: no file"),
        (b"photos/red/red1.png,", "line 3: the label is empty"),
        (b"photos/red/red1.png,Red", "differ only in case"),
        (b"photos/red/red1.png,red.", "case or punctuation"),
        (b"photos/red/red0.png,blue", "another label"),
        (b"photos/red/red1.png,red,dark", "too many columns"),
        (b"photos/red/red1.png,r\xe9d", "not UTF-8"),
    ],
)
def test_a_bad_csv_is_refused_with_its_line(project, rows, cause):
    write_photos(project / "photos")
    (project / "labels.csv").write_bytes(b"file,label\nphotos/red/red0.png,red\n" + rows)
    with pytest.raises(UserError, match=cause):
        own("labels.csv")


def pack(source, target, mode="w"):
    with tarfile.open(target, mode) as tar:
        for path in sorted(source.iterdir()):
            tar.add(path, path.name)
    shutil.rmtree(source)


@pytest.mark.parametrize("layout", ["kaggle", "devkit", "tars"])
def test_imagenet_layouts_give_the_labels_of_class_folders(project, layout):
    colours = {"n01": (200, 0, 0), "n02": (0, 200, 0), "n03": (0, 0, 200)}
    val = {f"ILSVRC2012_val_{n:08d}": wnid for n, wnid in enumerate(["n02", "n01", "n03", "n02"], start=1)}
    root = project / "other"
    images = root / "ILSVRC/Data/CLS-LOC" if layout == "kaggle" else root
    for base in (project / "data/imagenet", images):
        for wnid, colour in colours.items():
            write_picture(base / "train" / wnid / f"{wnid}_1.JPEG", colour)
        for name, wnid in val.items():
            write_picture(base / "val" / (wnid if base != images else "") / f"{name}.JPEG", colours[wnid])
    if layout == "kaggle":
        rows = "".join(f"{name},{wnid} 1 2 3 4 \n" for name, wnid in val.items())
        (root / "LOC_val_solution.csv").write_text(f"ImageId,PredictionString\n{rows}")
    else:
        (devkit := root / "ILSVRC2012_devkit_t12/data").mkdir(parents=True)
        ids = {"n03": 1, "n01": 2, "n02": 3}
        synsets = np.array([(i, wnid) for wnid, i in ids.items()], [("ILSVRC2012_ID", object), ("WNID", object)])
        savemat(devkit / "meta.mat", {"synsets": synsets})
        (devkit / "ILSVRC2012_validation_ground_truth.txt").write_text("".join(f"{ids[w]}\n" for w in val.values()))
    if layout == "tars":
        for wnid in colours:
            pack(root / "train" / wnid, root / f"train/{wnid}.tar")
        for split in ("train", "val"):
            pack(root / split, root / f"ILSVRC2012_img_{split}.tar")
        pack(root / "ILSVRC2012_devkit_t12", root / "ILSVRC2012_devkit_t12.tar.gz", "w:gz")
    data = prepared("dataset=imagenet", "dataset.classes=3", f"dataset.path={root}")
    assert data.fingerprint == prepared("dataset=imagenet", "dataset.classes=3").fingerprint
    batch = split_of(data, "test")
    assert torch.equal(batch.images[:, :, 9, 9].argmax(1), batch.labels)
    with pytest.raises(UserError, match="imagenet has 1000"):
        prepared("dataset=imagenet")
