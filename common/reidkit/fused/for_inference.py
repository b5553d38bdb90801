"""The inference pass: a convolution with its bias, residual and ReLU as one call of cuDNN."""

from typing import Any

import torch
from torch import Tensor, fx, nn

from reidkit.fused.rewriting import Chain, is_ordinary_convolution, layer_of, rewrite


def fuse_for_inference(network: nn.Module) -> None:
    """For a network whose batch-norm is folded."""
    rewrite(network, _edit)


def _edit(graph: fx.Graph) -> bool:
    before = len(graph.find_nodes(op="call_module"))
    for node in [node for node in graph.nodes if _is_plain(layer_of(node))]:
        if (chain := Chain.after(node)).relu:
            chain.replace(_convolve_and_rectify)
    return len(graph.find_nodes(op="call_module")) < before


def _is_plain(layer: Any) -> bool:
    """The kinds for which cuDNN has quick fused kernels."""
    if not is_ordinary_convolution(layer) or layer.bias is None:
        return False
    return bool(layer.in_channels % 8 == layer.out_channels % 8 == 0)


def _convolve_and_rectify(layer: Any, maps: Tensor, residual: Tensor | None) -> Tensor:
    # cuDNN's call has no gradient, follows no autocast, and broadcasts no residual.
    is_narrow = maps.is_cuda and maps.element_size() == 2 and not torch.is_grad_enabled()
    if not is_narrow or (residual is not None and not _fits(layer, maps, residual)):
        out: Tensor = layer(maps)
        return (out if residual is None else out + residual).relu()
    maps = maps.contiguous(memory_format=torch.channels_last)
    weight, bias = layer.weight.to(maps.dtype), layer.bias.to(maps.dtype)
    geometry = (layer.stride, layer.padding, layer.dilation, 1)
    if residual is None:
        return torch.cudnn_convolution_relu(maps, weight, bias, *geometry)
    return torch.cudnn_convolution_add_relu(maps, weight, residual, 1, bias, *geometry)


def _fits(layer: Any, maps: Tensor, residual: Tensor) -> bool:
    axes = zip(maps.shape[2:], layer.padding, layer.kernel_size, layer.stride, strict=True)
    size = [(length + 2 * padding - side) // stride + 1 for length, padding, side, stride in axes]
    return (residual.dtype, *residual.shape) == (maps.dtype, len(maps), layer.out_channels, *size)
