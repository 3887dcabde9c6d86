"""A finished run in formats that need no shufflenode."""

import json
import logging
import warnings
from pathlib import Path

import torch
from safetensors.torch import save

from shufflenode.errors import UserError, import_extra
from shufflenode.files import write_atomically
from shufflenode.training.model import ImageClassifier

ONNX_TOLERANCE = 1e-3


def _metadata(model: ImageClassifier) -> dict[str, str]:
    return {
        "network": model.description,
        "classes": json.dumps(model.classes),
        "image_shape": json.dumps(model.image_shape),
    }


def export_safetensors(model: ImageClassifier, path: Path) -> None:
    # Copies, since the format has no tied weights.
    tensors = {
        name: tensor.contiguous().clone() for name, tensor in model.state_dict().items() if torch.is_tensor(tensor)
    }
    write_atomically(path, save(tensors, _metadata(model)))


def export_onnx(model: ImageClassifier, path: Path) -> float:
    """Write the eval graph, in which shuffles are absent, once onnxruntime agrees; give the largest difference."""
    import_extra("onnxscript", "onnx")
    runtime = import_extra("onnxruntime", "onnx")
    images = torch.rand(3, *model.image_shape, generator=torch.Generator().manual_seed(0))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            model,
            (images[:2],),
            input_names=["images"],
            output_names=["scores"],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
            verbose=False,
        )
    assert program
    graph = program.model_proto
    for node in graph.graph.node:  # these hold stack traces, with the paths of this machine
        node.ClearField("metadata_props")
    for key, value in _metadata(model).items():
        graph.metadata_props.add(key=key, value=value)
    content = graph.SerializeToString()
    (scores,) = runtime.InferenceSession(content, providers=["CPUExecutionProvider"]).run(
        None, {"images": images.numpy()}
    )
    with torch.no_grad():
        expected = model(images)
    difference = float((torch.from_numpy(scores) - expected).abs().max())
    if not difference <= ONNX_TOLERANCE * max(1.0, float(expected.abs().max())):
        raise UserError(f"onnxruntime's scores differ from torch's by {difference:.2g}; nothing was written")
    write_atomically(path, content)
    return difference
