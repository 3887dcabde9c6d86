"""Print a network's layers, shapes, parameters and multiply-adds, or draw it.

shufflenode show "conv(32,5) - MP - CMS(0.3) - FC(10)" --input 3x32x32
shufflenode show googlenet cross_level=0.5 --draw googlenet.png
shufflenode show experiment=table4/cms_dropout
"""

import re
from collections.abc import Sequence
from pathlib import Path

from shufflenode.architecture.layout import lay_out
from shufflenode.architecture.notation import parse
from shufflenode.architecture.resolve import fill_defaults
from shufflenode.architecture.summary import spell_trace, summarise
from shufflenode.cli.arguments import new_parser, parse_with_overrides
from shufflenode.cli.planning import check_overrides_are_read
from shufflenode.errors import UserError
from shufflenode.records.identity import check_network, experiment_of
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import model_names
from shufflenode.settings.overrides import key_of, quote

DEFAULT_INPUT = (3, 32, 32)
DEFAULT_CLASSES = 10


def show(arguments: Sequence[str]) -> None:
    parser = new_parser("show [ARCH | MODEL | TABLE/CELL]", __doc__)
    parser.add_argument("--input", metavar="CxHxW", help="by default the data set's, the model's, or 3x32x32")
    parser.add_argument("--draw", type=Path, metavar="FILE", help="write a .png, .svg or .pdf")
    options = parse_with_overrides(parser, arguments)
    overrides = [_as_override(text) for text in options.overrides]
    no_data = [] if {"dataset", "experiment"} & set(map(key_of, overrides)) else ["dataset=custom"]
    request = Composer(options.config_dir).compose([*no_data, *overrides])
    config, experiment = request.config, experiment_of(request.config)
    check_overrides_are_read([request], overrides)
    if config.model.library:
        raise UserError("show needs a network in the notation, not a torchvision or timm model")
    if config.dataset.shape and config.dataset.classes and not options.input:
        steps = check_network(experiment, config.dataset.shape, config.dataset.classes)
    else:
        chain = fill_defaults(parse(experiment.network.arch), config.model, config.model.classes or DEFAULT_CLASSES)
        shape = _shape(options.input) if options.input else config.model.input_shape or DEFAULT_INPUT
        steps = lay_out(chain, shape, config.cross_level, config.widen)
    assert steps
    print(f"{spell_trace(steps)}\n\n{summarise(steps)}")
    if options.draw:
        from shufflenode.report.drawing import draw_network

        if options.draw.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise UserError(f"{options.draw} must end in .png, .svg or .pdf")
        draw_network(steps).savefig(options.draw)


def _as_override(text: str) -> str:
    if re.match(r"[+~]*[\w./@]+=", text):
        return text
    if re.fullmatch(r"\w+/\w+", text):
        return f"experiment={text}"
    return f"model={text}" if text in model_names() else quote(f"arch={text}")


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,5}([x,]\d{1,5}){2}", text):
        raise UserError(f"--input must look like 3x32x32, not {text!r}")
    return tuple(map(int, re.split("[x,]", text)))
