"""Print a network's layers, shapes, parameters and multiply-adds, or draw it.

shufflenode show "conv(32,5) - MP - CMS(0.3) - FC(10)" --input 3x32x32
shufflenode show googlenet cross_level=0.5 --draw googlenet.png
shufflenode show experiment=table4/cms_dropout
shufflenode show model=resnet18 dataset=cifar10        the module names that sites= can match
"""

import re
from collections.abc import Sequence
from pathlib import Path

from shufflenode.cli.arguments import new_parser, parse_with_overrides
from shufflenode.errors import UserError
from shufflenode.runner.showing import describe
from shufflenode.settings.compose import Composer
from shufflenode.settings.locations import model_names
from shufflenode.settings.overrides import quote


def main(arguments: Sequence[str]) -> None:
    parser = new_parser("show [ARCH | MODEL | TABLE/CELL]", __doc__)
    parser.add_argument("--input", metavar="CxHxW", help="by default the data set's, the model's, or 3x32x32")
    parser.add_argument("--draw", type=Path, metavar="FILE", help="write a .png, .svg or .pdf")
    options = parse_with_overrides(parser, arguments)
    if options.draw and options.draw.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"{options.draw} must end in .png, .svg or .pdf")
    request = Composer(options.config_dir).compose([_as_override(text) for text in options.overrides], placeholder=True)
    text, layout = describe(request, _shape(options.input) if options.input else None)
    print(text)
    if options.draw:
        from shufflenode.report.drawing import draw_network

        if not layout:
            raise UserError("--draw needs a network of the notation's own layers")
        draw_network(layout).savefig(options.draw)


def _as_override(text: str) -> str:
    if re.match(r"[+~]*[\w./@]+=", text):
        return text
    if text in model_names() or re.fullmatch(r"(timm|torchvision)/[\w.]+|[a-z]\w*\d\w*|\w+(\.\w+)+", text):
        return f"model={text}"
    return f"experiment={text}" if re.fullmatch(r"\w+/\w+", text) else quote(f"arch={text}")


def _shape(text: str) -> tuple[int, int, int]:
    if not (match := re.fullmatch(r"(\d{1,5})[x,](\d{1,5})[x,](\d{1,5})", text)):
        raise UserError(f"--input must look like 3x32x32, not {text!r}")
    return int(match[1]), int(match[2]), int(match[3])
