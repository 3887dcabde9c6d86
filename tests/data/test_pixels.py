"""One scale for a whole data set, and no picture that turns blank."""

import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image

from shufflenode.data.batches import Images
from shufflenode.data.prepared import Rows
from shufflenode.errors import UserError
from tests.helpers import CLASSES, only_run, own, pattern, restart_noise, results, save

restart_noise()
PATTERNS = np.stack([pattern(number) for number in range(30)])
PATTERNS[0, 0, :2] = 0, 1


def in_file_order(data):
    rows = np.arange(sum(data.counts.values()))
    return next(Images(data, Rows(rows, rows), torch.device("cpu")).in_order(1000)).images[:, 0].numpy()


def write(root, arrays, suffix="tif"):
    for number, pixels in enumerate(arrays):
        save(root / CLASSES[number // 10] / f"{number:02}.{suffix}", pixels)
    return root


DEEP = {
    "to 255": (PATTERNS * 255).astype(np.uint16),
    "to 1023": (PATTERNS * 1023).astype(np.uint16),
    "to 4095": (PATTERNS * 4095).astype(np.uint16),
    "to 65535": (PATTERNS * 65535).astype(np.uint16),
    "on an offset": (30_000 + PATTERNS * 255).astype(np.uint16),
    "signed": (PATTERNS * 3000 - 1000).astype(np.int32),
    "unit floats": PATTERNS.astype(np.float32),
    "floats to 255": (PATTERNS * 255).astype(np.float32),
    "standardised floats": (PATTERNS * 4 - 2).astype(np.float32),
    "tiny floats": (PATTERNS * 1e-4).astype(np.float32),
}


@pytest.mark.parametrize("kind", DEEP)
def test_deep_pixels_read_as_their_8_bit_copy(project, kind):
    np.savez("own.npz", x=DEEP[kind], y=np.arange(30) // 10)
    for data in (own(write(project / "photos", DEEP[kind])), own("own.npz")):
        assert np.abs(in_file_order(data) - PATTERNS * 255).max() <= 1.5


def test_one_hot_pixel_does_not_blacken_the_set(project):
    arrays = DEEP["to 255"].copy()
    arrays[7, 3, 3] = 65535
    assert np.abs(in_file_order(own(write(project / "photos", arrays))) - PATTERNS * 255).mean() < 2


def test_rounding_noise_changes_nothing(project):
    x, y = (PATTERNS * 0.4).astype(np.float32), np.arange(30) % 3
    fingerprints = []
    for top in (np.float32(1), np.nextafter(np.float32(1), np.float32(2))):
        x[25, 0, 0] = top
        np.savez("own.npz", x_train=x[:20], y_train=y[:20], x_test=x[20:], y_test=y[20:])
        fingerprints.append((data := own("own.npz")).fingerprint)
        assert np.abs(in_file_order(data) - x * 255).max() <= 0.51
    assert fingerprints[0] == fingerprints[1]


def test_predict_uses_the_scale_that_is_stored_with_the_run(cli, project):
    for number in range(30):
        save(
            project / f"photos/{('dark', 'light')[number % 2]}/{number}.tif",
            (PATTERNS[number] * (900, 4000)[number % 2]).astype(np.uint16),
        )
    output = cli("train", "dataset=custom", "dataset.path=photos", "arch=GAP - FC(classes)", "batch_size=8")
    assert "0..4095 scaled to 0..255" in output
    assert results()[0]["data"]["decoding"]["span"] == [0, 4095]
    assert ",dark," in cli("predict", only_run(), "photos/dark/0.tif")  # alone, it would be stretched to light


@pytest.mark.parametrize(
    ("train", "test"), [("to 65535", "to 4095"), ("unit floats", "to 255"), ("unit floats", "standardised floats")]
)
def test_splits_on_different_scales_are_refused(project, train, test):
    write(project / "photos/train", DEEP[train]), write(project / "photos/test", DEEP[test])
    labels = np.arange(30) // 10
    np.savez("own.npz", x_train=DEEP[train], y_train=labels, x_test=DEEP[test], y_test=labels)
    for path in ("photos", "own.npz"):
        with pytest.raises(UserError, match="different scales"):
            own(path)


def test_an_8_bit_split_goes_with_unit_floats_but_not_with_standardised_ones(project):
    def read(kind):
        train, labels = DEEP["to 255"].astype(np.uint8)[:, ::-1], np.arange(30) // 10
        np.savez("own.npz", x_train=train, y_train=labels, x_test=DEEP[kind], y_test=labels)
        return own("own.npz")

    assert np.abs(in_file_order(read("unit floats"))[30:] - PATTERNS * 255).max() <= 1
    with pytest.raises(UserError, match="different scales"):
        read("standardised floats")
    write(project / "photos/train", DEEP["to 255"].astype(np.uint8))
    write(project / "photos/test", DEEP["standardised floats"])
    with pytest.raises(UserError, match="8-bit, and signed"):
        own("photos")


@pytest.mark.parametrize(
    ("trained_on", "other"),
    [("unit floats", "floats to 255"), ("unit floats", "standardised floats"), ("to 65535", "unit floats")],
)
def test_a_run_refuses_images_that_its_scale_would_clip_or_blacken(cli, project, trained_on, other):
    write(project / "photos", DEEP[trained_on])
    cli("train", "dataset=custom", "dataset.path=photos", "arch=FC(classes)", "budget=smoke")
    write(project / "same", DEEP[trained_on][:, ::-1]), write(project / "other", DEEP[other][:, ::-1])
    np.savez("other.npz", x=DEEP[other][:, ::-1], y=np.array(CLASSES).repeat(10))
    assert "on 30 images" in cli("evaluate", only_run(), "dataset.path=same")
    for command, path in (("predict", "other"), *(("evaluate", f"dataset.path={p}") for p in ("other", "other.npz"))):
        with pytest.raises(UserError, match=r"but the run read 0\.\."):
            cli(command, only_run(), path)


@pytest.mark.parametrize(("inks", "ground"), [((0,), 255), ((255,), 0), ((0, 255), 128)])
def test_strokes_on_a_transparent_ground_survive(project, inks, ground):
    strokes = [np.dstack([np.full((16, 16), inks[n % len(inks)]), 255 * (p > 0.5)]) for n, p in enumerate(PATTERNS)]
    data = own(write(project / "photos", np.array(strokes, np.uint8), "png"))
    assert data.decoding.ground == ground
    assert np.array_equal(in_file_order(data) != ground, PATTERNS > 0.5)


def test_a_picture_of_several_pages_is_named(project):
    write(project / "photos", DEEP["to 255"].astype(np.uint8))
    first, second = (Image.fromarray(pixels.astype(np.uint8)) for pixels in DEEP["to 255"][:2])
    first.save("photos/bars/stack.tif", save_all=True, append_images=[second])
    with pytest.raises(UserError, match=r"stack\.tif has several pages"):
        own()


def test_dark_16_bit_colour_is_named(project):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    write(project / "photos", DEEP["to 255"].astype(np.uint8))
    rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in DEEP["to 255"][0])
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", 16, 16, 16, 2, 0, 0, 0)),
        (b"IDAT", zlib.compress(rows)),
        (b"IEND", b""),
    ]
    (project / "photos/bars/deep.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*c) for c in chunks))
    with pytest.raises(UserError, match=r"deep\.png is dark 16-bit colour"):
        own()
