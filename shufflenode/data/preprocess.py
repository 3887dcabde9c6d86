"""Pixels -> network input: normalise, then crop and mirror the whole batch at once."""

from math import prod
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from shufflenode.data.batches import Images
from shufflenode.files import locked, write_atomically
from shufflenode.settings.experiment import Inputs

# Caffe's GoogLeNet subtracts BGR 104, 117, 123.
MEAN_PIXEL = (123.0, 117.0, 104.0)
CONTRAST_NORM = 55.0
ZCA_EPSILON = 0.1


def _contrast_normalised(rows: Tensor) -> Tensor:
    centred = rows - rows.mean(dim=1, keepdim=True)
    return centred * (CONTRAST_NORM / centred.norm(dim=1, keepdim=True).clamp_min(1e-8))


class Preprocess(nn.Module):
    """Takes (N, C, H, W) pixels in 0..255. Its statistics are buffers, so they travel with the weights."""

    mean: Tensor
    scale: Tensor
    whitening: Tensor | None

    def __init__(self, shape: tuple[int, int, int], inputs: Inputs, whiten: bool) -> None:
        super().__init__()
        channels, height, width = shape
        self.output = (inputs.crop or height, inputs.crop or width)
        self.augment, self.mirror = inputs.augment, inputs.mirror
        self.pad = (0 if inputs.crop else min(height, width) // 8) if inputs.pad is None else inputs.pad
        # Stored per pixel: broadcasting over three channels would not vectorise.
        self.register_buffer("mean", torch.zeros(height, width, channels))
        self.register_buffer("scale", torch.ones(height, width, channels))
        self.register_buffer("whitening", torch.zeros(prod(shape), prod(shape)) if whiten else None)

    def forward(self, images: Tensor, draws: Tensor | None = None) -> Tensor:
        pixels = self.normalise(images)
        if draws is not None and self.augment:
            return self.crop_and_mirror(pixels, draws)
        top, left = ((have - want) // 2 for have, want in zip(pixels.shape[1:3], self.output, strict=True))
        return pixels[:, top : top + self.output[0], left : left + self.output[1]].permute(0, 3, 1, 2)

    def normalise(self, images: Tensor) -> Tensor:
        """Give (N, H, W, C) floats. As in Caffe, the mean is taken off before any crop."""
        pixels = images.permute(0, 2, 3, 1).to(torch.float32, copy=True)
        if self.whitening is None:
            return pixels.sub_(self.mean).mul_(self.scale)
        rows = _contrast_normalised(pixels.flatten(1)) - self.mean.flatten()
        return (rows @ self.whitening).view(pixels.shape)

    def crop_and_mirror(self, pixels: Tensor, draws: Tensor) -> Tensor:
        if self.pad:
            pixels = nn.functional.pad(pixels, (0, 0, *[self.pad] * 4))
        samples, height, width, channels = pixels.shape
        rows, columns = (torch.arange(side, device=pixels.device) for side in self.output)
        top = (draws[:, 0:1] * (height - self.output[0] + 1)).long()
        left = (draws[:, 1:2] * (width - self.output[1] + 1)).long()
        if self.mirror:
            columns = torch.where(draws[:, 2:3] < 0.5, columns.flip(0), columns)
        first_row = torch.arange(samples, device=pixels.device)[:, None] * height
        strips = pixels.reshape(-1, width * channels).index_select(0, (first_row + top + rows).flatten())
        values = ((left + columns)[:, :, None] * channels + torch.arange(channels, device=pixels.device)).flatten(1)
        cropped = strips.view(samples, len(rows), -1).gather(2, values[:, None].expand(-1, len(rows), -1))
        return cropped.view(samples, *self.output, channels).permute(0, 3, 1, 2)

    def ten_crops(self, images: Tensor) -> list[Tensor]:
        """The centre and four corners, each also mirrored; with no crop, corners of the padded image."""
        pixels = self.normalise(images)
        corners = [(top, left, 1.0) for top in (0.0, 0.9999) for left in (0.0, 0.9999)]
        views = [self.crop_and_mirror(pixels, pixels.new_tensor([draw]).expand(len(pixels), 3)) for draw in corners]
        views.append(self(images))
        return views + [view.flip(3) for view in views if self.mirror]

    def set_channel_statistics(self, mean: Tensor, deviation: Tensor) -> None:
        grey = self.mean.shape[2] == 1
        self.mean.copy_(mean.mean() if grey else mean)
        self.scale.copy_(1 / (deviation.mean() if grey else deviation))

    def fit(self, kind: str, train: Images, folder: Path, split_name: str) -> None:
        """Measure the training images once; later runs read the same numbers from the cache."""
        if kind == "mean_pixel":
            return self.set_channel_statistics(torch.tensor(MEAN_PIXEL), torch.ones(3))
        path = folder / f"{kind}-{split_name}-{len(train)}.safetensors"
        with locked(path.with_suffix(".lock")):
            if not path.exists():
                self._measure(kind, train)
                write_atomically(path, save(self.state_dict()))
        self.load_state_dict(load(path.read_bytes()))

    def _measure(self, kind: str, train: Images) -> None:
        size = self.mean.numel()
        device = train.device if train.device.type == "cuda" else torch.device("cpu")  # Apple's GPUs have no fp64
        total = torch.zeros(size, dtype=torch.float64, device=device)
        squares = total.new_zeros((size, size) if kind == "whiten" else size)
        # Sums over 256 uint8 images are exact in fp32, so they do not depend on threads or device.
        for batch in train.in_order(min(256, max(1, 2**23 // size))):
            rows = batch.images.permute(0, 2, 3, 1).flatten(1).float()
            if kind == "whiten":
                rows = _contrast_normalised(rows)
            total += rows.sum(0).to(device)
            squares += (rows.T @ rows if kind == "whiten" else rows.square().sum(0)).to(device)
        mean, squares = total / len(train), squares / len(train)
        self.mean.copy_(mean.view_as(self.mean))
        if self.whitening is not None:
            variances, axes = torch.linalg.eigh(squares - mean.outer(mean))
            self.whitening.copy_((axes * (variances + ZCA_EPSILON).rsqrt()) @ axes.T)
        elif kind == "standardise":
            mean, squares = (values.view(-1, self.mean.shape[2]).mean(0) for values in (mean, squares))
            self.set_channel_statistics(mean, (squares - mean**2).clamp_min(1).sqrt())
