"""torchvision's and timm's networks, with the row's regularisers put in."""

from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor, nn

from shufflenode.architecture import modules
from shufflenode.architecture.kinds import KINDS
from shufflenode.architecture.notation import parse
from shufflenode.errors import UserError, import_extra, near_names
from shufflenode.layers.insertion import insert
from shufflenode.settings.experiment import Library
from shufflenode.settings.locations import model_names

TIMM_PREFIX = "timm/"


class LibraryNetwork(nn.Module):
    """Feeds grey images to a colour model. `statistics` is the mean and deviation it was pretrained with."""

    def __init__(self, library: Library, layers: str, classes: int, fetch_weights: bool) -> None:
        super().__init__()
        create = _timm_model if library.name.startswith(TIMM_PREFIX) else _torchvision_model
        self.model, statistics = create(library, classes, library.pretrained and fetch_weights)
        self.statistics = 255 * torch.tensor(statistics) if statistics else None
        for layer in parse(layers) if library.sites else ():
            make = KINDS[layer.kind].module
            assert make and library.sites
            insert(self.model, library.sites, make(modules, layer, ()))
        if library.dropout is not None:
            _switch_dropout(self.model, library.dropout)

    def forward(self, x: Tensor) -> Tensor:
        scores = self.model(x.expand(-1, 3, -1, -1))
        return scores[0] if isinstance(scores, tuple) else scores  # Inception's own auxiliary head


def _timm_model(library: Library, classes: int, download: bool) -> tuple[nn.Module, Any]:
    timm = import_extra("timm", "timm")
    name = library.name.removeprefix(TIMM_PREFIX)
    if not timm.is_model(name):
        raise UserError(f"timm has no model {name!r}; {near_names(name, timm.list_models())}")
    model = timm.create_model(name, pretrained=download, num_classes=classes)
    return model, (model.pretrained_cfg["mean"], model.pretrained_cfg["std"]) if download else None


def _torchvision_model(library: Library, classes: int, download: bool) -> tuple[nn.Module, Any]:
    from torchvision import models

    name = library.name.removeprefix("torchvision/")
    if name not in (known := models.list_models(models)):
        raise UserError(f"no model {name!r}; {near_names(name, [*model_names(), *known])}")
    weights = models.get_model_weights(name)["DEFAULT"] if download else None
    options = {"init_weights": not download, "aux_logits": download, "transform_input": library.pretrained}
    model = models.get_model(name, weights=weights, **(options if name in ("googlenet", "inception_v3") else {}))
    for head in ("aux1", "aux2", "AuxLogits"):
        if hasattr(model, head):
            model.aux_logits = False
            setattr(model, head, None)
    place, old = _classifier(model)
    new = nn.Linear(old.in_features, classes) if isinstance(old, nn.Linear) else nn.Conv2d(old.in_channels, classes, 1)
    model.set_submodule(place, new)
    return model, (weights.transforms().mean, weights.transforms().std) if weights else None


def _classifier(model: nn.Module) -> tuple[str, Any]:
    return [(name, module) for name, module in model.named_modules() if isinstance(module, nn.Linear | nn.Conv2d)][-1]


def _switch_dropout(model: nn.Module, ratio: bool | float) -> None:
    own = [m for name, m in model.named_modules() if isinstance(m, nn.Dropout) and m.p and "inserted" not in name]
    if ratio is not True:
        for module in own:
            module.p = float(ratio)
    if ratio and not own:
        place, classifier = _classifier(model)
        dropout = nn.Dropout(0.5 if ratio is True else ratio)
        model.set_submodule(place, nn.Sequential(OrderedDict(dropout=dropout, scores=classifier)))
