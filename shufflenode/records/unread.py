"""Settings that would have no effect on a run, which is an error to give."""

from collections.abc import Callable, Sequence

from shufflenode.architecture.description import MODEL_RATIO, Layer, walk
from shufflenode.architecture.notation import parse
from shufflenode.architecture.resolve import follow_sites, open_rates
from shufflenode.errors import UserError
from shufflenode.settings.overrides import key_of
from shufflenode.settings.schema import Config, Request

SHUFFLES = ("cms", "wms", "wms_cms", "dropnode")


def _layers(config: Config) -> list[Layer]:
    return list(walk(follow_sites(parse(config.arch or "Q"), config.also))) if config.arch or config.sites else []


def _has(config: Config, *kinds: str) -> bool:
    return any(layer.kind in kinds for layer in _layers(config))


def _leaves_open(config: Config, option: str, *kinds: str) -> bool:
    return any(layer.kind in kinds and layer[option] is None for layer in _layers(config))


def _reads_rate(config: Config) -> bool:
    return any(open_rates(layer) for layer in _layers(config) if layer.kind != "Q" or config.method != "none")


def _reads_per_sample(config: Config) -> bool:
    sites = ["Q"] * (config.method in SHUFFLES)
    return _leaves_open(config, "per_sample", "CMS", "WMS", "DropNode", *sites)


def has_dropout(config: Config) -> bool:
    """Say whether the network has Dropout, other than at its Q."""
    return _has(config, "DP") if config.dropout is None else bool(config.dropout)


def _reads_dropout_ratio(config: Config) -> bool:
    ratios = [layer["rate"] for layer in _layers(config) if layer.kind == "DP"]
    return bool(config.arch) and has_dropout(config) and (not ratios or MODEL_RATIO in ratios)


def _reads_dropout(config: Config) -> bool:
    return not (isinstance(config.dropout, float) and config.dropout and config.arch) or _reads_dropout_ratio(config)


def _ends_in_class_maps(config: Config) -> bool:
    weighted = [layer for layer in parse(config.arch or "Q") if layer.kind in ("conv", "FC")]
    return any(layer.kind == "conv" and layer["relu"] is None for layer in weighted[-1:])


def _has_hidden_fc(config: Config) -> bool:
    return any(
        layer["relu"] is None for layer in [part for part in parse(config.arch or "Q") if part.kind == "FC"][:-1]
    )


def _steps_down(config: Config) -> bool:
    return config.recipe.schedule == "steps"


NO_POOL = "the architecture has no pool that leaves it open"
# Each setting that only some runs read: whether a run does, and why one would not.
CONDITIONAL: dict[str, tuple[Callable[[Config], bool], str]] = {
    "rate": (_reads_rate, "the architecture has no Q or Q(${rate}), and a literal such as CMS(0.3) stays as written"),
    "method": (lambda config: _has(config, "Q") or config.method == "none", "the architecture has no Q"),
    "per_sample": (_reads_per_sample, "the architecture has no shuffle that leaves it open"),
    "also": (lambda config: _has(config, "Q"), "the architecture has no Q"),
    "dropout": (_reads_dropout, "a literal such as DP(0.4) stays as written"),
    "model.dropout_ratio": (
        lambda config: _reads_dropout_ratio(config) and not isinstance(config.dropout, float),
        "the architecture has no DP that leaves it open",
    ),
    "model.pad": (lambda config: _leaves_open(config, "pad", "conv"), "no convolution leaves it open"),
    "model.pool_size": (lambda config: _leaves_open(config, "size", "MP", "AP", "SP"), NO_POOL),
    "model.pool_stride": (lambda config: _leaves_open(config, "stride", "MP", "AP", "SP"), NO_POOL),
    "model.pooling": (lambda config: _has(config, "MP"), "the architecture has no MP"),
    "model.class_relu": (_ends_in_class_maps, "the architecture does not end in one map per class"),
    "model.fc_relu": (_has_hidden_fc, "the architecture has no hidden FC"),
    "model.image_size": (lambda config: not (config.dataset.shape or config.dataset.size), "set dataset.size"),
    "model.input_shape": (lambda config: False, "the data decides; set dataset.size"),
    "model.classes": (lambda config: False, "the data decides"),
    "model.options": (lambda config: False, "an own network takes model.NAME=VALUE"),
    "recipe.epochs": (lambda config: config.epochs is None, "epochs= goes before it"),
    "recipe.lr": (lambda config: config.lr is None, "lr= goes before it"),
    "recipe.batch_size": (
        lambda config: not (config.batch_size or config.budget.batch_size),
        "batch_size= and the budget's go before it",
    ),
    "recipe.drops": (_steps_down, "it needs recipe.schedule=steps"),
    "recipe.drop_factor": (lambda config: _steps_down(config) and bool(config.recipe.drops), "it needs recipe.drops"),
    "recipe.fillers": (lambda config: not config.model.library, "a library model fills its own weights"),
    "recipe.input": (lambda config: not config.pretrained, "pretrained weights bring their own normalisation"),
    "budget.share_of_epochs": (lambda config: config.epochs is None, "epochs= goes before it"),
    "budget.batch_size": (lambda config: config.batch_size is None, "batch_size= goes before it"),
}


def reads(request: Request, key: str) -> bool:
    return key in request.interpolated or CONDITIONAL[key][0](request.config)


def check_overrides_are_read(requests: Sequence[Request], overrides: Sequence[str]) -> None:
    given = {".".join(key_of(text).split(".")[:2]) for text in overrides if not text.endswith("=null")}
    for key in sorted(given & CONDITIONAL.keys()):
        if requests and not any(reads(request, key) for request in requests):
            raise UserError(f"nothing reads {key}=: {CONDITIONAL[key][1]}")
