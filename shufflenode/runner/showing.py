"""What a request would train, described without training it."""

from msgspec.structs import replace
from tabulate import tabulate

from shufflenode.architecture.layout import lay_out
from shufflenode.architecture.notation import parse
from shufflenode.architecture.resolve import fill_defaults
from shufflenode.architecture.shapes import Trace, spell_shape
from shufflenode.architecture.summary import describe_network, summarise
from shufflenode.records.identity import check_network, experiment_of, input_shape, is_opaque
from shufflenode.records.record import Data
from shufflenode.records.unread import check_overrides_are_read
from shufflenode.report.sweep import spell_value
from shufflenode.runner.planning import Planner
from shufflenode.settings.experiment import Experiment, flat_settings, hash_of
from shufflenode.settings.overrides import key_of
from shufflenode.settings.schema import Config, Request

DEFAULT_INPUT = (3, 32, 32)
DEFAULT_CLASSES = 10
READING = ("dataset.reader", "dataset.splits", "dataset.columns", "dataset.pictures")
SHOWN_WITHOUT_DATA = ("model.input_shape", "model.classes")


def describe(request: Request, shape: tuple[int, int, int] | None) -> tuple[str, Trace | None]:
    config, experiment, planner = request.config, experiment_of(request.config), Planner()
    dataset = config.dataset
    reads_data = dataset.path or dataset.factory or any(key_of(text).startswith(READING) for text in request.overrides)
    has_data = bool(reads_data or (dataset.shape and dataset.classes))
    checked = [text for text in request.overrides if has_data or key_of(text) not in SHOWN_WITHOUT_DATA]
    check_overrides_are_read([request], checked)
    if has_data:
        data = planner.job(request).data if reads_data else planner.promised_data(config, experiment)
    else:
        data = _assumed_data(config, experiment, planner)
    shown = experiment
    if shape:
        data, shown = (
            replace(data, shape=shape),
            replace(experiment, inputs=replace(experiment.inputs, size=None, crop=None)),
        )
    layout = None
    if is_opaque(experiment.network):
        size, modules = planner.rehearsal(config, shown, data)
        rows = [
            ("input", "", spell_shape(input_shape(shown, data.shape))),
            *((n, k, spell_shape(s)) for n, k, s in modules),
        ]
        body = tabulate(rows, ("Module", "Kind", "Output"), colalign=("left", "left", "right"), disable_numparse=True)
        body += f"\n\n{size.parameters:,} parameters, {size.multiply_adds:,} multiply-adds"
    else:
        if has_data:
            layout = check_network(shown, data.shape, len(data.classes))
        else:  # with no data to answer to, a network may end anywhere
            chain = fill_defaults(parse(experiment.network.arch), config.model, len(data.classes))
            layout = lay_out(chain, input_shape(shown, data.shape), config.cross_level, config.widen)
        body = summarise(layout or ())
    settings = " ".join(f"{key}={spell_value(value)}" for key, value in flat_settings(experiment).items() if value)
    run = f"Settings {hash_of(experiment)[:8]}, budget {config.budget.name}, seed {config.seed}"
    training = run + f", data {data.label} {data.fingerprint[:8]}".rstrip() * has_data + f": {settings}"
    return f"{describe_network(experiment.network, layout)}\n\n{body}\n\n{training}", layout


def _assumed_data(config: Config, experiment: Experiment, planner: Planner) -> Data:
    shape, side = config.model.input_shape or DEFAULT_INPUT, planner.image_size(config, experiment)
    classes = config.dataset.classes or config.model.classes or DEFAULT_CLASSES
    return Data("", "", False, (shape[0], side, side) if side else shape, tuple(map(str, range(classes))))
