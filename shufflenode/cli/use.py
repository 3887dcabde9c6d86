"""`shufflenode predict`, `evaluate` and `export`. Each imports torch only once its arguments are read."""

import csv
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shufflenode.cli.arguments import new_parser, parse_with_overrides
from shufflenode.errors import UserError


def predict(arguments: Sequence[str]) -> None:
    parser = new_parser("predict", "Label image files with a finished run; prints CSV.")
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("images", nargs="+", help="image files, or folders of them")
    options = parser.parse_args(arguments)
    import numpy as np
    import torch

    from shufflenode.data.contents import Picture
    from shufflenode.data.folders import image_files
    from shufflenode.data.pictures import decode
    from shufflenode.report.formats import inert
    from shufflenode.training.evaluation import batch_size_for
    from shufflenode.training.finished import load_run

    model = load_run(options.run)
    device = torch.device("cpu")
    model.use_fast_layers(device, "fp32")
    pictures = [
        Picture(file) for path in options.images for file in (image_files(path) if Path(path).is_dir() else [path])
    ]
    if not pictures:
        raise UserError(f"no images in {', '.join(options.images)}")
    output, batch_size = csv.writer(sys.stdout, lineterminator="\n"), batch_size_for(model.image_shape, device)
    with ThreadPoolExecutor(torch.get_num_threads()) as threads, torch.no_grad():
        for start in range(0, len(pictures), batch_size):
            batch = pictures[start : start + batch_size]
            pixels = np.stack(list(threads.map(lambda p: decode(p, p.read(), model.image_shape), batch)))
            best = model(torch.from_numpy(pixels).permute(0, 3, 1, 2)).softmax(1).max(1)
            if start == 0:
                output.writerow(("file", "label", "probability"))
            for picture, probability, index in zip(batch, best.values.tolist(), best.indices.tolist(), strict=True):
                output.writerow((inert(picture.path), inert(model.classes[index]), f"{probability:.4f}"))


def evaluate(arguments: Sequence[str]) -> None:
    parser = new_parser("evaluate RUN [RUN ...]", "Score finished runs, averaging their probabilities.")
    parser.add_argument("--ten-crop", action="store_true", help="also average the centre, corners and mirrors")
    options = parse_with_overrides(parser, arguments)
    runs = [text for text in options.overrides if "=" not in text or Path(text).is_dir()]
    if not runs:
        parser.error("give at least one run's folder")
    from shufflenode.data.cache import prepare
    from shufflenode.settings.compose import Composer
    from shufflenode.training.ensemble import score_together
    from shufflenode.training.finished import finished_record, load_run

    first, *others = records = [finished_record(run) for run in runs]
    if len({(r.data.fingerprint, r.settings.evaluate_on, r.settings.inputs.eval_images) for r in records}) > 1:
        raise UserError("these runs differ in their data or split, so they cannot be averaged")
    inputs = first.settings.inputs
    overrides = [f"dataset={inputs.dataset}", *(text for text in options.overrides if text not in runs)]
    config = Composer(options.config_dir).compose(overrides).config
    data = prepare(config.dataset, inputs.size, config.data_dir, config.cache_dir)
    if data.fingerprint != first.data.fingerprint:
        raise UserError(f"{data.source} is not the data that these runs saw")
    scores = score_together([load_run(run) for run in runs], data, first.settings, options.ten_crop)
    print(
        f"{1 + len(others)} model(s), {'ten crops' if options.ten_crop else 'centre crop'}: "
        f"{first.settings.evaluate_on} error {scores.error:.2f}%, top-5 error {scores.top5_error:.2f}%, "
        f"loss {scores.loss:.4f}, on {scores.images:,} images"
    )


def export(arguments: Sequence[str]) -> None:
    parser = new_parser("export", "Write a finished run as model.safetensors and, if asked, model.onnx.")
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("--onnx", action="store_true", help="needs the [onnx] extra")
    parser.add_argument("--output", "-o", type=Path, metavar="FOLDER", help="by default the run's folder")
    options = parser.parse_args(arguments)
    from shufflenode.training.export import export_onnx, export_safetensors
    from shufflenode.training.finished import load_run

    model, folder = load_run(options.run), options.output or options.run
    export_safetensors(model, folder / "model.safetensors")
    print(folder / "model.safetensors")
    if options.onnx:
        difference = export_onnx(model, folder / "model.onnx")
        print(f"{folder / 'model.onnx'} (onnxruntime agrees to {difference:.1e})")
