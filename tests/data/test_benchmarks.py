"""The standard data sets: downloads (from a loopback mock), archives, layouts, .npz and augmentation."""

import gzip
import hashlib
import struct
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from shufflenode.data.batches import Images
from shufflenode.data.cache import prepare
from shufflenode.data.prepared import select_splits
from shufflenode.data.preprocess import Preprocess
from shufflenode.errors import UserError
from shufflenode.records.identity import experiment_of
from shufflenode.settings.schema import Archive
from tests.helpers import SMALL, compose, plan, prepared, write_digits

CPU = torch.device("cpu")


def idx(array):
    return gzip.compress(struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes())


PIXELS = np.random.default_rng(0).integers(0, 256, (2, 12, 28, 28), dtype=np.uint8)
FILES = {
    f"{split}-{kind}-ubyte.gz": idx(array)
    for split, pixels in zip(("train", "t10k"), PIXELS, strict=True)
    for kind, array in (("images-idx3", pixels), ("labels-idx1", np.arange(12, dtype=np.uint8) % 10))
}


@pytest.fixture
def host():
    release = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, behaviour, name = self.path.split("/")
            if behaviour == "stall":
                release.wait(5)
                return
            content = FILES[name] if behaviour == "good" else b"<html>Sign in</html>"
            self.send_response(int(behaviour) if behaviour.isdigit() else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield lambda *behaviours: mock_mnist(*(f"http://127.0.0.1:{server.server_port}/{b}/" for b in behaviours))
        release.set()
        server.shutdown()


def mock_mnist(*mirrors):
    archives = tuple(Archive(name, hashlib.md5(content).hexdigest()) for name, content in FILES.items())
    return replace(compose("dataset=mnist").config.dataset, archives=archives, mirrors=mirrors, timeout=0.5)


def test_bad_mirrors_are_passed_over(host, tmp_path):
    data = prepare(host("403", "404", "html", "good"), None, str(tmp_path), None)
    assert data.counts == {"train": 12, "test": 12}


def test_when_every_mirror_fails_the_file_and_folder_are_named(host, tmp_path):
    with pytest.raises(UserError, match=f"train-images-idx3-ubyte.gz; put it in {tmp_path}/MNIST/raw") as caught:
        prepare(host("stall", "403", "html"), None, str(tmp_path), None)
    assert [line.rpartition(": ")[2] for line in str(caught.value).splitlines()[1:]] == [
        "ReadTimeout",
        "403",
        "wrong checksum",
    ]
    assert not list(tmp_path.glob("MNIST/raw/*"))


def test_two_first_runs_share_an_empty_folder(host, tmp_path):
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda dataset: prepare(dataset, None, str(tmp_path), None), [host("good")] * 2)
    assert first == second


def test_dropped_archives_are_used_offline_and_a_damaged_one_is_kept(tmp_path):
    folder = tmp_path / "MNIST/raw"
    folder.mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content[:-5])
    with pytest.raises(UserError, match="damaged or incomplete"):
        prepare(mock_mnist(), None, str(tmp_path), None)
    assert len(list(folder.iterdir())) == 4
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    assert prepare(mock_mnist(), None, str(tmp_path), None).shape == (1, 28, 28)


def test_stl10_comes_out_of_its_tar_upright_with_labels_from_zero(tmp_path):
    image = np.zeros((96, 96, 3), np.uint8)
    image[3, 90, 0] = 255  # red, near the top right
    source = tmp_path / "source/stl10_binary"
    source.mkdir(parents=True)
    for split, pixels in (("train", 255 - image), ("test", image)):
        (source / f"{split}_X.bin").write_bytes(pixels.transpose(2, 1, 0).tobytes() * 2)
        (source / f"{split}_y.bin").write_bytes(bytes([1, 10]))
    (source / "class_names.txt").write_text("\n".join("abcdefghij"))
    (source / "unlabeled_X.bin").write_bytes(b"large")
    with tarfile.open(archive := tmp_path / "stl10_binary.tar.gz", "w:gz") as tar:
        tar.add(source, "stl10_binary")
    archives = (Archive(archive.name, hashlib.md5(archive.read_bytes()).hexdigest()),)
    data = prepare(
        replace(compose("dataset=stl10").config.dataset, archives=archives, mirrors=()), None, str(tmp_path), None
    )
    (batch,) = Images(data, select_splits(data, plan_experiment())[1], CPU).in_order(2)
    assert batch.images[0].nonzero().tolist() == [[0, 3, 90]]
    assert batch.labels.tolist() == [0, 9]
    assert not (tmp_path / "stl10_binary/unlabeled_X.bin").exists()


def plan_experiment(*overrides):
    return experiment_of(compose(*SMALL, *overrides).config)


def test_svhn_and_fashion_mnist_read_torchvisions_layout(project, monkeypatch):
    from scipy.io import savemat
    from torchvision.datasets import SVHN

    monkeypatch.setattr(SVHN, "_check_integrity", lambda _: True)
    for level, split in enumerate(("train", "test")):
        savemat(f"data/{split}_32x32.mat", {"X": np.full((32, 32, 3, 2), level, np.uint8), "y": [[10], [3]]})
    assert select_splits(prepared("dataset=svhn"), plan_experiment())[0].labels.tolist() == [0, 3]
    (project / "data/FashionMNIST/raw").mkdir(parents=True)
    for name, content in FILES.items():
        (project / "data/FashionMNIST/raw" / name.removesuffix(".gz")).write_bytes(gzip.decompress(content))
    assert prepared("dataset=fashion_mnist").classes[1] == "Trouser"


def test_the_fingerprint_follows_content_not_order_or_layout(project):
    original = prepared("dataset=mnist").fingerprint
    arrays = {name: array[::-1] for name, array in np.load("data/mnist.npz").items()}
    np.savez("data/mnist.npz", **arrays | {"x_train": arrays["x_train"][:, None] / 255})
    assert prepared("dataset=mnist").fingerprint == original
    np.savez("data/mnist.npz", **arrays | {"y_test": np.roll(arrays["y_test"], 1)})
    assert prepared("dataset=mnist").fingerprint != original


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a: {k: v for k, v in a.items() if k != "y_test"}, "no y_test"),
        (lambda a: a | {"y_train": a["y_train"] + 1}, "label 10 is not one of the 10 classes"),
        (lambda a: a | {"y_train": a["y_train"][1:]}, "200 images, but labels"),
        (lambda a: a | {"x_train": a["x_train"] * np.nan}, "not finite"),
        (lambda a: a | {"x_train": a["x_train"] / 255, "x_test": a["x_test"] * 1.0}, "different scales"),
        (lambda a: a | {"x_train": a["x_train"][:, 1:], "x_test": a["x_test"][:, 1:]}, r"mnist's are \(1, 28, 28\)"),
        (lambda a: a | {"classes": np.array([{}], object)}, "plain arrays"),
    ],
)
def test_bad_npz_files_are_named(project, change, cause):
    np.savez("data/mnist.npz", **change(dict(np.load("data/mnist.npz"))))
    with pytest.raises(UserError, match=cause):
        prepared("dataset=mnist")


def test_validation_is_cut_from_the_training_set(project):
    data = prepared("dataset=mnist")
    whole, test = select_splits(data, plan_experiment())
    train, val = select_splits(data, plan_experiment("evaluate_on=val"))
    assert sorted([*train.rows, *val.rows]) == sorted(whole.rows)
    assert not set(val.rows) & set(test.rows)
    assert np.bincount(val.labels).tolist() == [2] * 10


def test_an_epoch_covers_every_image_and_ranks_split_each_batch(project):
    data = prepared("dataset=mnist")
    images = Images(data, select_splits(data, plan_experiment())[0], CPU)
    batches = list(images.shuffled(60, 0, range(8)))
    assert len(torch.cat([batch.images for batch in batches[:4]]).unique(dim=0)) == 200
    assert not torch.equal(batches[0].images, batches[4].images)
    resumed_rank = next(images.shuffled(60, 0, range(6, 8), rank=1, ranks=2))
    assert all(torch.equal(part, whole[1::2]) for part, whole in zip(resumed_rank, batches[6], strict=True))


@pytest.mark.parametrize(("pad", "crop"), [(2, None), (0, 5)])
def test_whole_batch_augmentation_equals_cropping_each_image(pad, crop):
    torch.manual_seed(0)
    preprocess = Preprocess(
        (3, 9, 7), replace(plan_experiment().inputs, augment=True, pad=pad, crop=crop, mirror=True), False
    )
    preprocess.mean.normal_()
    images, draws = torch.randint(256, (64, 3, 9, 7), dtype=torch.uint8), torch.rand(64, 3)
    height, width = preprocess.output
    for image, draw, result in zip(images, draws.tolist(), preprocess(images, draws), strict=True):
        padded = torch.nn.functional.pad(image - preprocess.mean.permute(2, 0, 1), [pad] * 4)
        top, left = int(draw[0] * (padded.shape[1] - height + 1)), int(draw[1] * (padded.shape[2] - width + 1))
        window = padded[:, top : top + height, left : left + width]
        assert torch.equal(result, window.flip(2) if draw[2] < 0.5 else window)
    assert len(torch.stack(preprocess.ten_crops(images[:1])).unique(dim=0)) == 10


@pytest.mark.parametrize("kind", ["standardise", "whiten", "mean_image"])
def test_input_statistics(project, kind):
    write_digits(project / "own.npz", train=2000, shape=(4, 4, 3))
    job = plan(*SMALL, "dataset=custom", "dataset.path=own.npz", f"recipe.input={kind}")
    train = Images(job.prepared, select_splits(job.prepared, job.experiment)[0], CPU)
    preprocess = Preprocess(job.prepared.shape, job.experiment.inputs, kind == "whiten")
    preprocess.fit(kind, train, project, "test")
    x = preprocess(next(train.in_order(2000)).images)
    assert x.mean(dim=(0, 2, 3)).abs().max() < 1e-3
    if kind == "standardise":
        assert x.std(dim=(0, 2, 3)).tolist() == pytest.approx([1] * 3, abs=1e-3)
    elif kind == "whiten":
        assert 0.95 < torch.linalg.eigvalsh(x.flatten(1).T.cov()).max() < 1.001
    else:
        assert x.mean(0).abs().max() < 1e-3 < 10 < x.std()


def test_archives_that_were_packed_anew_are_read_and_the_fingerprint_judges_them(project):
    (folder := project / "data/FashionMNIST/raw").mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    data = prepared("dataset=fashion_mnist", "dataset.mirrors=[]")
    assert (data.classes[1], data.official) == ("Trouser", False)


def test_a_damaged_svhn_file_is_named(project):
    for split in ("train", "test"):
        (project / f"data/{split}_32x32.mat").write_text("cut short")
    with pytest.raises(UserError, match=r"damaged: data/train_32x32\.mat"):
        prepared("dataset=svhn")
