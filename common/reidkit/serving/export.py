"""The whole embedder as ONNX, written only if onnxruntime agrees with PyTorch."""

import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from reidkit.data.cache import Array
from reidkit.data.generated import generated_root
from reidkit.data.images import list_images, pixels, read_image
from reidkit.errors import UserError, blaming
from reidkit.files import atomic
from reidkit.inference.embedder import Embedder

TOLERANCE = 0.01
"""Of a feature's length. Enlarged images and masks are 8-bit, and a few values round otherwise."""


class _Exported(nn.Module):
    def __init__(self, embedder: Embedder) -> None:
        super().__init__()
        self.embedder = embedder

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        outputs = self.embedder(images)
        return {name: outputs[name] for name in ("features", "visibility") if name in outputs}


def export_onnx(embedder: Embedder, out: Path) -> float:
    """Returns the largest relative error, on batches of other sizes than the traced one."""
    if out.suffix != ".onnx":
        raise UserError(f"--out must end in .onnx, not {out}.")
    if not (find_spec("onnxruntime") and find_spec("onnxscript")):
        raise UserError("Export needs the `onnx` extra. In the checkout: pip install '.[onnx]'.")
    people = list_images(generated_root("generated:4") / "query")[:6]
    images = np.stack([pixels(read_image(path), embedder.stored) for path in people])
    network = _Exported(embedder).eval()
    contents = _trace(network, torch.from_numpy(images[:2]).contiguous())
    errors = [
        _error(network, contents, np.ascontiguousarray(each)) for each in (images[2:3], images[3:])
    ]
    if not (error := float(np.max(errors))) <= TOLERANCE:
        raise UserError(
            f"onnxruntime's result differs from PyTorch's by {error:.1%}, so {out} was not written."
        )
    with atomic(out) as file:
        file.write(contents)
    return error


@torch.no_grad()
def _trace(network: _Exported, example: Tensor) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with blaming("The model cannot be exported"), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["images"],
            output_names=list(network(example)),
            dynamic_shapes=({0: "batch"},),
            dynamo=True,
            verbose=False,
        )
        assert program is not None
        model = program.model_proto
        for node in model.graph.node:  # The exporter notes this machine's paths on each.
            del node.metadata_props[:]
        return bytes(model.SerializeToString())


@torch.no_grad()
def _error(network: _Exported, contents: bytes, images: Array) -> float:
    from onnxruntime import InferenceSession

    expected = network(torch.from_numpy(images))
    with blaming("onnxruntime cannot run the exported model"):
        session = InferenceSession(contents, providers=["CPUExecutionProvider"])
        found = session.run(list(expected), {"images": images})
    pairs = zip(map(torch.from_numpy, found), expected.values(), strict=True)
    return float(
        torch.cat([(got - want).norm(dim=1) / want.norm(dim=1) for got, want in pairs]).max()
    )
