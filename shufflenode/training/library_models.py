"""Networks from outside the notation (torchvision's, timm's, the user's), with the row's regularisers put in."""

import json
from collections import OrderedDict
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from shufflenode.architecture.builder import build_layer
from shufflenode.architecture.description import Shape
from shufflenode.architecture.notation import parse
from shufflenode.errors import UserError, import_extra, near_names
from shufflenode.kernels.choice import Kernels
from shufflenode.kernels.fast_conv import use_fast_convolutions
from shufflenode.layers.insertion import INSERTED, insert
from shufflenode.settings.experiment import Library, NetworkSpec
from shufflenode.settings.locations import model_names
from shufflenode.settings.own_code import blaming, call, is_import_path

TIMM_PREFIX = "timm/"


class LibraryNetwork(nn.Module):
    """Feeds grey images to a colour model. `statistics` is the mean and deviation it was pretrained with."""

    def __init__(self, spec: NetworkSpec, shape: Shape, classes: int, fetch_weights: bool, kernels: Kernels) -> None:
        super().__init__()
        library, self.channels, statistics = spec.library, 3, None
        assert library
        if is_import_path(library.name):
            self.model = _own_model(library, classes)
            with suppress(Exception), torch.no_grad():  # if it takes neither grey nor colour, the dry run says why
                self.model.eval()(torch.zeros(2, *shape))
                self.channels = shape[0]
        else:
            create = _timm_model if library.name.startswith(TIMM_PREFIX) else _torchvision_model
            with blaming(f"{library.name} for {shape[1]}x{shape[2]} images (see dataset.size)"):
                self.model, statistics = create(library, shape, classes, library.pretrained and fetch_weights)
            if kernels.fourier:
                use_fast_convolutions(self.model)
        self.statistics = 255 * torch.tensor(statistics) if statistics else None
        for layer in parse(spec.arch) if library.sites else ():
            insert(self.model, str(library.sites), build_layer(layer, ()))
        if library.dropout is not None:
            _switch_dropout(self.model, library.dropout)

    def forward(self, x: Tensor) -> Tensor:
        scores = self.model(x.expand(-1, self.channels, -1, -1))
        return scores[0] if isinstance(scores, tuple) else scores  # Inception's own auxiliary head


def weights_size(name: str) -> int:
    """Give the side of the images that a model's pretrained weights were made for."""
    if name.startswith(TIMM_PREFIX):
        config = _timm(name).models.get_pretrained_cfg(name.removeprefix(TIMM_PREFIX))
        if config is None or not config.has_weights:
            raise UserError(f"{name} has no pretrained weights")
        return config.input_size[-1]
    return _torchvision(name).get_model_weights(name.removeprefix("torchvision/"))["DEFAULT"].transforms().crop_size[0]


def _own_model(library: Library, classes: int) -> nn.Module:
    model = call(library.name, **json.loads(library.options), num_classes=classes)
    if not isinstance(model, nn.Module):
        raise UserError(f"{library.name} gives a {type(model).__name__}; a network must be a torch.nn.Module")
    return model


def _timm(name: str) -> Any:
    timm = import_extra("timm", "timm")
    if not timm.is_model(name := name.removeprefix(TIMM_PREFIX)):
        raise UserError(f"timm has no model {name!r}; {near_names(name, timm.list_models())}")
    return timm


def _torchvision(name: str) -> Any:
    from torchvision import models

    if (name := name.removeprefix("torchvision/")) not in (known := models.list_models(models)):
        raise UserError(f"no model {name!r}; {near_names(name, [*model_names(), *known])}")
    return models


def check_name(name: str) -> None:
    if not is_import_path(name):
        _timm(name) if name.startswith(TIMM_PREFIX) else _torchvision(name)


def _timm_model(library: Library, shape: Shape, classes: int, download: bool) -> tuple[nn.Module, Any]:
    timm, name = _timm(library.name), library.name.removeprefix(TIMM_PREFIX)
    config = timm.models.get_pretrained_cfg(name)
    resized = config and config.fixed_input_size and tuple(config.input_size[1:]) != shape[1:]
    model = timm.create_model(name, download, num_classes=classes, **({"img_size": shape[1:]} if resized else {}))
    return model, (model.pretrained_cfg["mean"], model.pretrained_cfg["std"]) if download else None


def _torchvision_model(library: Library, shape: Shape, classes: int, download: bool) -> tuple[nn.Module, Any]:
    models, name = _torchvision(library.name), library.name.removeprefix("torchvision/")
    weights = models.get_model_weights(name)["DEFAULT"] if download else None
    if name.startswith("vit_"):  # given weights, torchvision would build it for their size and no other
        model = models.get_model(name, image_size=shape[1])
        if weights:
            state = weights.get_state_dict(check_hash=True)
            model.load_state_dict(models.vision_transformer.interpolate_embeddings(shape[1], model.patch_size, state))
    else:
        options = {"init_weights": not download, "aux_logits": download, "transform_input": library.pretrained}
        model = models.get_model(name, weights=weights, **(options if name in ("googlenet", "inception_v3") else {}))
    for head in ("aux1", "aux2", "AuxLogits"):
        if hasattr(model, head):
            model.aux_logits = False
            setattr(model, head, None)
    place, old = classifier_of(model)
    new = nn.Linear(old.in_features, classes) if isinstance(old, nn.Linear) else nn.Conv2d(old.in_channels, classes, 1)
    model.set_submodule(place, new)
    return model, (weights.transforms().mean, weights.transforms().std) if weights else None


def classifier_of(model: nn.Module) -> tuple[str, Any]:
    weighted = [(name, m) for name, m in model.named_modules() if isinstance(m, nn.Linear | nn.Conv2d)]
    if not (own := [(name, module) for name, module in weighted if f".{INSERTED}" not in name]):
        raise UserError("the network has no Linear or Conv2d to take for its classifier")
    return own[-1]


def _switch_dropout(model: nn.Module, ratio: bool | float) -> None:
    own = [m for name, m in model.named_modules() if isinstance(m, nn.Dropout) and m.p and f".{INSERTED}" not in name]
    if ratio is not True:
        for module in own:
            module.p = float(ratio)
    if ratio and not own:
        place, classifier = classifier_of(model)
        dropout = nn.Dropout(0.5 if ratio is True else ratio)
        model.set_submodule(place, nn.Sequential(OrderedDict(dropout=dropout, scores=classifier)))
