"""The shapes that a network's layers take and give."""

import torch
from torch import Tensor, nn

from reidkit.data.labels import SCHEMES
from reidkit.data.view import View
from reidkit.errors import UserError
from reidkit.runs.config import ReidRun, RunConfig


def layer_shapes(config: RunConfig, identities: int, layers: dict[str, str]) -> dict[str, str]:
    """Runs the network on tensors that have shapes but no values."""
    if not isinstance(config, ReidRun) or config.model.size[1] is None:
        raise UserError("A table of shapes needs a re-ID config with both sides of model.size set.")
    seen: dict[str, object] = {}
    with torch.device("meta"):
        network: nn.Module = config.model.build(identities).eval()
        for name, module in network.named_modules():
            module.register_forward_hook(
                lambda _, given, out, name=name: seen.update({f"<{name}": given[0], name: out})
            )
        classes = len(SCHEMES[config.model.mask_classes() or "padp"])
        images, masks = (
            torch.empty(1, 3, *config.model.input_size),
            torch.empty(1, classes, *config.model.mask_size()),
        )
        network(View.of(images, masks))
    shapes = {}
    for column, layer in layers.items():
        if not isinstance(tensor := seen.get(layer), Tensor):
            raise UserError(f"{config.model.type} has no layer '{layer}'.")
        shapes[column] = " × ".join(map(str, (*tensor.shape[1:], 1, 1)[:3]))
    return shapes
