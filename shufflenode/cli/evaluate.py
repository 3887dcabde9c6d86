"""Score finished runs, averaging their probabilities.

shufflenode evaluate RUN evaluate_on=test
shufflenode evaluate RUN dataset.path=other_photos        any labelled data with the run's classes
"""

from collections.abc import Sequence
from pathlib import Path

from shufflenode.cli.arguments import add_trust_option, new_parser, parse_with_overrides
from shufflenode.process import importing_torch
from shufflenode.settings.compose import Composer


def main(arguments: Sequence[str]) -> None:
    parser = new_parser("evaluate RUN [RUN ...]", __doc__)
    parser.add_argument("--ten-crop", action="store_true", help="also average the centre, corners and mirrors")
    add_trust_option(parser)
    options = parse_with_overrides(parser, arguments)
    if not (folders := [text for text in options.overrides if "=" not in text or Path(text).is_dir()]):
        parser.error("give at least one run's folder")
    with importing_torch():
        from shufflenode.inference.loading import FinishedRun
        from shufflenode.inference.scoring import data_settings, evaluate_runs

    runs = [FinishedRun(folder, options.trust_code) for folder in folders]
    overrides = [text for text in options.overrides if text not in folders]
    asked = data_settings(Composer(options.config_dir), runs[0].record, overrides)
    evaluation = evaluate_runs(runs, asked, options.ten_crop)
    print(f"{len(runs)} model(s), {'ten crops' if options.ten_crop else 'centre crop'}: {evaluation}")
