"""Write a finished run as model.safetensors and, if asked, model.onnx."""

from collections.abc import Sequence
from pathlib import Path

from shufflenode.cli.arguments import add_trust_option, new_parser
from shufflenode.process import importing_torch


def main(arguments: Sequence[str]) -> None:
    parser = new_parser("export", __doc__)
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("--onnx", action="store_true", help="needs the [onnx] extra")
    parser.add_argument("--output", "-o", type=Path, metavar="FOLDER", help="by default the run's folder")
    add_trust_option(parser)
    options = parser.parse_args(arguments)
    with importing_torch():
        from shufflenode.inference.export import export_onnx, export_safetensors
        from shufflenode.inference.loading import load_run

    model, folder = load_run(options.run, options.trust_code), options.output or options.run
    export_safetensors(model, folder / "model.safetensors")
    print(folder / "model.safetensors")
    if options.onnx:
        difference = export_onnx(model, folder / "model.onnx")
        print(f"{folder / 'model.onnx'} (onnxruntime agrees to {difference:.1e})")
