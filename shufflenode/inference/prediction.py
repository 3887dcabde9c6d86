"""Labelling picture files with a finished run."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import torch

from shufflenode.data.contents import Picture
from shufflenode.data.listing import image_files
from shufflenode.data.pictures import NeedsSurvey, decode, opened, survey
from shufflenode.data.prepared import Decoding
from shufflenode.data.scale import RunScale
from shufflenode.errors import UserError, some_of
from shufflenode.inference.loading import FinishedRun
from shufflenode.machine import usable_cores
from shufflenode.training.evaluation import batch_size_for, scores_of
from shufflenode.training.hardware import configure_process, has_native_bf16, usable_gpus

MOST_CRUSHING = 128  # a few pictures may well be dark, but these would be blank


def predict_files(run: FinishedRun, paths: Sequence[str], accelerator: str) -> Iterator[tuple[str, str, float]]:
    """Yield each picture's file, label and probability. Folders are searched."""
    pictures = [Picture(file) for path in paths for file in (image_files(path) if Path(path).is_dir() else [path])]
    if not pictures:
        raise UserError(f"no images in {', '.join(paths)}")
    device = torch.device(next(iter(usable_gpus(accelerator)), "cpu"))
    precision = run.record.provenance.precision if has_native_bf16(device) else "fp32"
    size, cores = batch_size_for(run.record.data.shape, device), usable_cores()
    batches = [pictures[start : start + size] for start in range(0, len(pictures), size)]
    configure_process(device, 1)
    model = run.as_trained(device, precision)

    @cache
    def for_deep_pictures() -> Decoding:
        """If the run saw only 8-bit pictures, deeper ones get one scale among themselves, as a data set would."""
        scale = RunScale(span, MOST_CRUSHING) if (span := model.decoding.span) else None
        return Decoding(survey({"": pictures}, some_of(paths, 3), scale).span, model.decoding.ground)

    # A run with a scale expects deep pictures, so they are checked once, before the threads start.
    decoding = for_deep_pictures() if model.decoding.span else model.decoding

    def pixels_of(picture: Picture) -> np.ndarray:
        try:
            with opened(picture) as image:
                return decode(picture, image, model.image_shape, decoding)
        except NeedsSurvey:
            with opened(picture) as image:
                return decode(picture, image, model.image_shape, for_deep_pictures())

    def label(batch: list[Picture]) -> list[tuple[str, str, float]]:
        torch.set_num_threads(max(1, cores // len(batches)))
        images = torch.from_numpy(np.stack([pixels_of(picture) for picture in batch])).to(device).permute(0, 3, 1, 2)
        with torch.no_grad():
            best = scores_of(model, images, precision).softmax(1).max(1)
        found = zip(batch, best.indices.tolist(), best.values.tolist(), strict=True)
        return [(picture.path, model.classes[index], probability) for picture, index, probability in found]

    # A batch to a core: decoding and the network then overlap, and neither waits at a barrier.
    threads = ThreadPoolExecutor(1 if run.record.settings.network.code else cores)  # own code may keep state
    try:
        for rows in threads.map(label, batches):
            yield from rows
    finally:
        threads.shutdown(cancel_futures=True)
