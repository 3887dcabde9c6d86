"""A config -> the settings that define its experiment."""

import json
from math import prod

from msgspec.structs import replace

from shufflenode.architecture.description import Chain, Shape
from shufflenode.architecture.layout import lay_out_stored, own_paths, unmarked
from shufflenode.architecture.notation import parse, spell
from shufflenode.architecture.resolve import fill_defaults, fill_sites, follow_sites, switch_dropout
from shufflenode.architecture.shapes import Trace
from shufflenode.errors import UserError
from shufflenode.hashing import digest
from shufflenode.settings.code_hash import hash_code
from shufflenode.settings.experiment import Experiment, Inputs, Library, NetworkSpec
from shufflenode.settings.own_code import is_import_path, paths_in
from shufflenode.settings.schema import Config, Recipe, reading_of

MAX_WHITENED_VALUES = 12_288


def experiment_of(config: Config) -> Experiment:
    return Experiment(_inputs(config), network_of(config), _recipe(config), config.evaluate_on)


def _inputs(config: Config) -> Inputs:
    dataset, budget = config.dataset, config.budget
    size = dataset.size
    if size is None and dataset.shape is None:
        size = config.model.image_size
    return Inputs(
        dataset=dataset.name,
        size="weights" if size is None and config.pretrained else size,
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


def network_of(config: Config) -> NetworkSpec:
    if config.model.library:
        return _library_network(config, config.model.library)
    if config.sites or config.pretrained:
        raise UserError("sites= and pretrained= need a torchvision, timm or own model, such as model=resnet18")
    if config.arch is None:
        raise UserError('give a network: arch="conv(32,5) - MP - FC(classes)", model= or experiment=')
    model, dropout = config.model, config.dropout
    if isinstance(dropout, float):
        model, dropout = replace(model, dropout_ratio=dropout), dropout > 0
    chain = _filled(switch_dropout(parse(config.arch), dropout), config)
    if not chain:
        raise UserError("the architecture has no layers left")
    chain = fill_defaults(chain, model, config.dataset.classes)
    if not (config.cross_level or config.widen):
        chain = unmarked(chain)
    return NetworkSpec(spell(chain), config.cross_level, config.widen, None, _hashed(own_paths(chain)))


def _library_network(config: Config, name: str) -> NetworkSpec:
    if config.arch or config.cross_level or config.widen:
        raise UserError(f"arch=, cross_level= and widen= need a network in the notation, not model={name}")
    if config.sites and config.method is None:
        raise UserError("say what goes after the sites, such as method=cms rate=0.2")
    if config.sites is None and config.method not in (None, "none"):
        raise UserError(f"say where Q goes in {name} with a module pattern, such as sites='layer3.*.conv2'")
    layers = _filled(parse("Q"), config) if config.sites else ()
    own = [name, *paths_in(config.model.options)] if is_import_path(name) else []
    if own and config.pretrained:
        raise UserError(f"pretrained= is for torchvision and timm models; {name} can load weights by itself")
    sites, options = config.sites if layers else None, json.dumps(config.model.options, sort_keys=True)
    library = Library(name, config.pretrained, sites, False if config.dropout == 0 else config.dropout, options)
    return NetworkSpec(spell(layers), 0.0, 0.0, library, _hashed([*own, *own_paths(layers)]))


def _filled(chain: Chain, config: Config) -> Chain:
    return fill_sites(follow_sites(chain, config.also), config.method, config.rate, config.per_sample)


def _hashed(paths: list[str]) -> tuple[tuple[str, str], ...]:
    return tuple((path, hash_code(path)) for path in sorted(set(paths)))


def source_of(config: Config) -> str:
    """Name the data that a config asks for. Which images that is, only reading it tells."""
    return digest(reading_of(config.dataset), _inputs(config).size, config.evaluate_on)


def input_shape(experiment: Experiment, image: Shape) -> Shape:
    size, crop = experiment.inputs.size, experiment.inputs.crop
    image = (image[0], size, size) if isinstance(size, int) else image
    if crop and crop > min(image[1:]):
        raise UserError(f"the model crops {crop}x{crop}, but the images are {image[1]}x{image[2]}: set dataset.size")
    if experiment.recipe.input == "whiten" and prod(image) > MAX_WHITENED_VALUES:
        raise UserError("images above 3x64x64 are too large to whiten: set recipe.input=standardise")
    return (image[0], crop, crop) if crop else image


def is_opaque(network: NetworkSpec) -> bool:
    """Say whether shapes and counts need a dry run, and so torch and perhaps the user's code."""
    return bool(network.library or network.code)


def check_network(experiment: Experiment, image: Shape, classes: int) -> Trace | None:
    shape = input_shape(experiment, image)
    return None if is_opaque(experiment.network) else lay_out_stored(experiment.network, shape, classes)


def code_named_by(network: NetworkSpec) -> list[str]:
    """List all that building the network would import. A stored `code` is not trusted to be complete."""
    paths = own_paths(parse(network.arch)) if network.arch else []
    if network.library and is_import_path(network.library.name):
        paths += [network.library.name, *paths_in(json.loads(network.library.options))]
    return sorted({*paths, *(path for path, _ in network.code)})
