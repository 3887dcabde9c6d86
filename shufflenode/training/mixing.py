"""The regularisers that act on a batch's images and labels."""

import torch
from torch import Tensor
from torchvision.transforms import v2

from shufflenode.settings.schema import Recipe


def cutout(images: Tensor, side: int) -> Tensor:
    """Zero a square of each image, centred anywhere in it (DeVries and Taylor, 2017)."""
    inside = []
    for length in images.shape[2:]:
        starts = torch.randint(length, (len(images), 1), device=images.device) - side // 2
        places = torch.arange(length, device=images.device)
        inside.append((places >= starts) & (places < starts + side))
    return torch.where((inside[0][:, :, None] & inside[1][:, None, :])[:, None], 0.0, images)


def disturb_labels(labels: Tensor, share: float, classes: int) -> Tensor:
    """Draw a share of the labels anew from all classes, the right one included (Xie and others, CVPR 2016)."""
    chosen = torch.rand(labels.shape, device=labels.device) < share
    return torch.where(chosen, torch.randint_like(labels, classes), labels)


class Mixing:
    def __init__(self, recipe: Recipe, classes: int) -> None:
        self.recipe, self.classes = recipe, classes
        kinds = ((v2.MixUp, recipe.mixup), (v2.CutMix, recipe.cutmix))
        blends = [kind(alpha=alpha, num_classes=classes) for kind, alpha in kinds if alpha]
        # torchvision draws on the host, so a step with a blend can be neither captured nor compiled whole.
        self.blend = v2.RandomChoice(blends) if blends else None

    def __call__(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        if self.recipe.cutout:
            images = cutout(images, self.recipe.cutout)
        if self.recipe.disturb_label:
            labels = disturb_labels(labels, self.recipe.disturb_label, self.classes)
        if self.blend:
            blended, labels = self.blend(images, labels)
            images = blended.contiguous(memory_format=torch.channels_last)
        return images, labels
