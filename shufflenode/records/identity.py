"""A config -> the settings that define its experiment."""

from math import prod

from msgspec.structs import replace

from shufflenode.architecture.description import Shape, walk
from shufflenode.architecture.kinds import KINDS
from shufflenode.architecture.layout import lay_out_stored, unmarked
from shufflenode.architecture.notation import parse, spell
from shufflenode.architecture.resolve import fill_defaults, fill_sites, switch_dropout
from shufflenode.architecture.shapes import Trace
from shufflenode.errors import UserError
from shufflenode.settings.experiment import Experiment, Inputs, Library, Network
from shufflenode.settings.schema import Config, Recipe, Request

PRETRAINED_SIZE = 224
MAX_WHITENED_VALUES = 12_288


def experiment_of(config: Config) -> Experiment:
    return Experiment(_inputs(config), network_of(config), _recipe(config), config.evaluate_on)


def _inputs(config: Config) -> Inputs:
    dataset, budget = config.dataset, config.budget
    size = dataset.size
    if size is None and dataset.shape is None:
        size = config.model.image_size or (PRETRAINED_SIZE if config.pretrained else None)
    return Inputs(
        dataset=dataset.name,
        size=size,
        crop=config.model.crop,
        augment=config.augment,
        pad=dataset.pad,
        mirror=dataset.mirror,
        train_images=budget.train_images,
        eval_images=budget.eval_images,
    )


def _recipe(config: Config) -> Recipe:
    recipe, budget = config.recipe, config.budget
    return replace(
        recipe,
        epochs=config.epochs or max(1.0, round(recipe.epochs * budget.share_of_epochs, 6)),
        batch_size=config.batch_size or budget.batch_size or recipe.batch_size,
        lr=config.lr or recipe.lr,
    )


def network_of(config: Config) -> Network:
    if config.model.library:
        return _library_network(config, config.model.library)
    if config.sites or config.pretrained:
        raise UserError("sites= and pretrained= need a torchvision or timm model, such as model=resnet18")
    if config.arch is None:
        raise UserError('give a network: arch="conv(32,5) - MP - FC(classes)", model= or experiment=')
    model, dropout = config.model, config.dropout
    if isinstance(dropout, float):
        model, dropout = replace(model, dropout_ratio=dropout), dropout > 0
    chain = fill_sites(switch_dropout(parse(config.arch), dropout), config.method, config.rate, config.per_sample)
    if not chain:
        raise UserError("the architecture has no layers left")
    chain = fill_defaults(chain, model, config.dataset.classes)
    if not (config.cross_level or config.widen):
        chain = unmarked(chain)
    return Network(spell(chain), config.cross_level, config.widen)


def _library_network(config: Config, name: str) -> Network:
    if config.arch or config.cross_level or config.widen:
        raise UserError(f"arch=, cross_level= and widen= need a network in the notation, not model={name}")
    if config.sites is None and config.method not in (None, "none"):
        raise UserError(f"say where Q goes in {name} with a module pattern, such as sites='layer3.*.conv2'")
    layers = fill_sites(parse("Q"), config.method, config.rate, config.per_sample) if config.sites else ()
    return Network(
        spell(layers),
        library=Library(name, config.pretrained, config.sites if layers else None, config.dropout),
    )


def reads(request: Request, key: str) -> bool:
    """Say whether `rate`, `method` or `per_sample` has any effect on this run."""
    config = request.config
    layers = list(walk(parse(config.arch))) if config.arch else list(parse("Q")) if config.sites else []
    if key == "method":
        return any(layer.kind == "Q" for layer in layers)
    if key == "rate" and request.interpolates_rate:
        return True
    kept = [layer for layer in layers if KINDS[layer.kind].regulariser or config.method != "none"]
    return any(layer.options.get(key, "absent") is None for layer in kept)


def check_network(experiment: Experiment, image: Shape, classes: int) -> Trace | None:
    """Check the network against the images; a library model has no description to give."""
    size, crop = experiment.inputs.size, experiment.inputs.crop
    image = (image[0], size, size) if size else image
    if crop and crop > min(image[1:]):
        raise UserError(f"the model crops {crop}x{crop}, but the images are {image[1]}x{image[2]}: set dataset.size")
    if experiment.recipe.input == "whiten" and prod(image) > MAX_WHITENED_VALUES:
        raise UserError("images above 3x64x64 are too large to whiten: set recipe.input=standardise")
    if experiment.network.library:
        return None
    return lay_out_stored(experiment.network, (image[0], crop, crop) if crop else image, classes)
