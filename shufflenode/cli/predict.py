"""Label image files with a finished run; prints CSV."""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

from shufflenode.cli.arguments import add_trust_option, new_parser
from shufflenode.process import importing_torch
from shufflenode.report.escaping import inert


def main(arguments: Sequence[str]) -> None:
    parser = new_parser("predict", __doc__)
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("images", nargs="+", help="image files, or folders of them")
    parser.add_argument("--accelerator", choices=("auto", "cpu", "gpu", "mps"), default="auto")
    add_trust_option(parser)
    options = parser.parse_intermixed_args(arguments)
    with importing_torch():
        from shufflenode.inference.loading import FinishedRun
        from shufflenode.inference.prediction import predict_files

        run = FinishedRun(options.run, options.trust_code)
    output = csv.writer(sys.stdout, lineterminator="\n")
    for number, (file, label, probability) in enumerate(predict_files(run, options.images, options.accelerator)):
        if number == 0:
            output.writerow(("file", "label", "probability"))
        output.writerow((inert(file), inert(label), f"{probability:.4f}"))
