import json
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import numpy as np
from msgspec.structs import replace
from PIL import Image

from shufflenode.data.cache import prepare
from shufflenode.records.folder import folder_name
from shufflenode.records.record import encode_record, read_record
from shufflenode.runner.layouts import Layouts
from shufflenode.runner.planning import Planner
from shufflenode.settings.compose import Composer
from shufflenode.settings.overrides import quote

ROOT = Path(__file__).parent.parent
STORED_RUN = Path(__file__).parent / "stored" / "format1"
SMALL_ARCH = "arch=conv(4,3) - Q - MP - DP(0.1) - FC(classes)"
SMALL = ["dataset=mnist", SMALL_ARCH, "method=cms", "rate=0.2", "batch_size=20", "epochs=2", "trainer.threads=1"]
CLASSES = ("bars", "dots", "rows")
_noise = np.random.default_rng(0)
COMPOSER = Composer(cached=True)


def write_digits(path, train=200, test=47, shape=(28, 28), classes=10, seed=0):
    """Noise with one bright row per class, so that a few steps learn it."""
    random = np.random.default_rng(seed)
    arrays = {}
    for split, count in (("train", train), ("test", test)):
        labels = np.arange(count) % classes
        images = random.integers(0, 60, (count, *shape), dtype=np.uint8)
        images[np.arange(count), (4 + 2 * labels) % shape[0]] = 255
        arrays |= {f"x_{split}": images, f"y_{split}": labels}
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, **arrays)


def write_picture(path, colour, size=(20, 16), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(list(path.name.encode())).integers(0, 30, (size[1], size[0], 3))
    Image.fromarray((np.array(colour) + noise).astype(np.uint8)).save(path, **options)


def write_photos(root, count=10, classes=("blue", "red"), prefix=""):
    for name in classes:
        for number in range(count):
            write_picture(root / name / f"{prefix}{name}{number}.png", (200, 0, 0) if name == "red" else (0, 0, 200))
    return root


def pattern(kind):
    """A noisy 16x16 picture in 0..1, which any small network classifies without error."""
    y, x = np.mgrid[:16, :16] // 2 % 2
    return np.clip(0.2 + 0.6 * [x, x * y, y][kind % 3] + _noise.normal(0, 0.08, x.shape), 0, 1)


def grey(kind):
    return (pattern(kind) * 255).astype(np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def write_patterns(root, count=10, classes=CLASSES):
    for kind, name in enumerate(classes):
        for number in range(count):
            save(root / name / f"{number}.png", grey(kind))
    return root


def restart_noise():
    _noise.bit_generator.state = np.random.default_rng(0).bit_generator.state


def own(path="photos", *overrides):
    return prepared("dataset=custom", f"dataset.path={path}", *overrides)


def compose(*overrides):
    return COMPOSER.compose([quote(str(override)) for override in overrides])


def plan(*overrides):
    return Planner().job(compose(*overrides))


def step_on(module, step, batch):
    return module.take_step(step, lambda: module.descend(batch))


def write_files(folder, **files):
    """Name `a/b.yaml` as a__b_yaml."""
    for name, text in files.items():
        path = Path(folder, ".".join(name.replace("__", "/").rsplit("_", 1)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")


def prepared(*overrides):
    config = compose(*overrides).config
    return prepare(config.dataset, config.dataset.size, config.data_dir, config.cache_dir)


def results(runs="runs"):
    return [json.loads(path.read_text()) for path in sorted(Path(runs).glob("*/result.json"))]


def only_run(runs="runs"):
    (folder,) = Path(runs).glob("*-seed*")
    return folder


def start(*arguments, **options):
    command = [sys.executable, "-m", "shufflenode", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def plant(overrides, error, seed=0, runs="runs", fingerprint="f" * 16, **fields):
    """Write the record that a run with these overrides would leave."""
    template = read_record(STORED_RUN / "result.json")
    cell = Layouts(COMPOSER).cell([quote(text) for text in overrides])
    config = cell.request.config
    choices = {"method": config.method, "rate": config.rate, "experiment": cell.request.cell}
    record = replace(
        template,
        settings=cell.experiment,
        seed=seed,
        data=replace(template.data, label=config.dataset.name, fingerprint=fingerprint, official=True),
        labels=replace(
            template.labels,
            cell=cell.request.cell,
            budget=config.budget.name,
            choices=choices,
            overrides=tuple(overrides),
        ),
        **{
            f"{config.evaluate_on}_{k}": v for k, v in (("error", error), ("top5_error", error / 2), ("images", 10_000))
        },
    )
    record = replace(record, **fields)
    path = Path(runs, folder_name(cell.request.cell or "run", record.key), "result.json")
    path.parent.mkdir(parents=True)
    path.write_bytes(encode_record(record))
    return path
