"""Batch-norm folded into the convolutions before it, for a network that is done training."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
from timm.layers.conv2d_same import Conv2dSame
from timm.layers.norm_act import BatchNormAct2d
from torch import fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from reidkit.devices import device_of
from reidkit.fused.dilation import undilate
from reidkit.fused.for_inference import fuse_for_inference
from reidkit.fused.rewriting import copy_to_trace
from reidkit.models.contracts import ReidModel
from reidkit.models.trunk import trunks_of

# Other subclasses may compute something else, such as standardised weights.
_CONVOLUTIONS, _NORMS = (nn.Conv2d, Conv2dSame), (nn.BatchNorm2d, BatchNormAct2d)


def finalise(network: nn.Module) -> None:
    """The quickest form of `network` on the device where it is."""
    fold_batch_norm(network)
    if device_of(network).type == "cpu":
        undilate(network)
    elif torch.version.cuda:  # ROCm has no cuDNN.
        fuse_for_inference(network)


def fold_batch_norm(network: nn.Module) -> None:
    """Saves a pass over each feature map. The network can no longer be trained or saved."""
    # A trace follows `forward`, but a re-ID model's `embed` may use its own layers otherwise.
    parts = trunks_of(network).values() if isinstance(network, ReidModel) else [network]
    for part in parts:
        _fold(part)
    network.eval()


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        """A module with nothing to fold need not be traceable."""
        has_weights = any(isinstance(each, nn.Conv2d | nn.BatchNorm2d) for each in module.modules())
        return type(module) in _CONVOLUTIONS + _NORMS or not has_weights


def _fold(module: nn.Module) -> None:
    """The trace only finds the pairs. The module keeps its own code and hooks."""
    if not any(type(layer) in _NORMS for child in module.children() for layer in child.modules()):
        return
    try:
        graph = _Tracer().trace(copy_to_trace(module).eval())
    except Exception:  # Its code depends on values, but its parts' may not.
        for child in module.children():
            _fold(child)
        return
    for convolution, name, norm in _pairs(module, graph):
        convolution.weight, convolution.bias = fuse_conv_bn_weights(
            convolution.weight,
            convolution.bias,
            norm.running_mean,
            norm.running_var,
            norm.eps,
            norm.weight,
            norm.bias,
        )
        module.set_submodule(name, norm.act if isinstance(norm, BatchNormAct2d) else nn.Identity())


def _pairs(module: nn.Module, graph: fx.Graph) -> Iterator[tuple[Any, str, Any]]:
    """A convolution, and the name and layer of the batch-norm that alone reads its output."""
    layers = {n: module.get_submodule(str(n.target)) for n in graph.nodes if n.op == "call_module"}
    calls = Counter(layers.values())
    private = {
        n: each for n, each in layers.items() if calls[each] == 1 and not each._forward_hooks
    }
    for node, norm in private.items():
        if type(norm) in _NORMS and norm.track_running_stats:
            (source,) = node.all_input_nodes
            if type(private.get(source)) in _CONVOLUTIONS and len(source.users) == 1:
                yield private[source], str(node.target), norm
