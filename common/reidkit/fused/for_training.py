"""The training pass: batch-norm with its residual and ReLU, max-pooling, and weight casts."""

import operator
from functools import partial
from typing import Any

import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import Tensor, fx, nn

from reidkit.fused.batch_norm import batch_norm
from reidkit.fused.max_pool import max_pool
from reidkit.fused.rewriting import Chain, layer_of, override, rewrite


def fuse_for_training(network: nn.Module) -> None:
    rewrite(network, _edit)
    for layer in network.modules():  # These serve where no trace reaches.
        if _is_norm(layer):
            override(layer, partial(_norm_alone, layer))
        elif _is_pool(layer):
            override(layer, partial(max_pool, layer))


def is_covered(network: nn.Module) -> bool:
    """Whether it has batch-norms, all of a kind that is fused. Compiling then adds little."""
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    return bool(norms) and all(map(_is_norm, norms))


def _is_norm(layer: Any) -> bool:
    if type(layer) is BatchNormAct2d:
        if type(layer.drop) is not nn.Identity or type(layer.act) not in (nn.ReLU, nn.Identity):
            return False
    elif type(layer) is not nn.BatchNorm2d:
        return False
    usual = layer.training and layer.affine and layer.track_running_stats and layer.momentum
    return bool(usual) and layer.num_features % 8 == 0


def _is_pool(layer: Any) -> bool:
    if type(layer) is not nn.MaxPool2d or layer.ceil_mode or layer.return_indices:
        return False
    is_square = all(type(each) is int for each in (layer.stride, layer.padding))
    return is_square and layer.kernel_size in (2, 3) and layer.dilation == 1


def _has_relu(norm: nn.Module) -> bool:
    return type(getattr(norm, "act", None)) is nn.ReLU


def _norm_alone(norm: Any, maps: Tensor) -> Tensor:
    return batch_norm(norm, maps, None, _has_relu(norm))[0]


def _edit(graph: fx.Graph) -> bool:
    fused = []
    for node in [node for node in graph.nodes if _is_norm(layer_of(node))]:
        chain = Chain.after(node, _has_relu(layer_of(node)))
        fused.append(twins := chain.replace(batch_norm, chain.relu))
        with graph.inserting_after(twins):
            first = graph.call_function(operator.getitem, (twins, 0))
        twins.replace_all_uses_with(first, partial(operator.is_not, first))
    convolutions = [node for node in graph.nodes if type(layer_of(node)) is nn.Conv2d]
    for twins in fused:
        _give_each_reader_a_twin(twins, {*fused, *convolutions})
    if learning := [node for node in convolutions if layer_of(node).weight.requires_grad]:
        _cast_together(graph, learning)
    return bool(fused)


def _give_each_reader_a_twin(twins: fx.Node, harmless: set[fx.Node]) -> None:
    """The twins share their memory, so neither reader may work in place."""
    (first,) = twins.users
    if len(first.users) == 2 and harmless.issuperset(first.users):
        with twins.graph.inserting_after(first):
            second = twins.graph.call_function(operator.getitem, (twins, 1))
        next(iter(first.users)).replace_input_with(first, second)


def _cast_together(graph: fx.Graph, convolutions: list[fx.Node]) -> None:
    """Autocast would launch two small kernels for each weight."""
    with graph.inserting_before(convolutions[0]):
        layers = [graph.get_attr(str(node.target)) for node in convolutions]
        weights = graph.call_function(_autocast_weights, tuple(layers))
    for index, (node, layer) in enumerate(zip(convolutions, layers, strict=True)):
        with graph.inserting_before(node):
            arguments: Any = (layer, *node.all_input_nodes, weights, index)
            node.replace_all_uses_with(graph.call_function(_convolve, arguments))
        graph.erase_node(node)


def _convolve(layer: nn.Conv2d, maps: Tensor, weights: list[Tensor], index: int) -> Any:
    return layer._conv_forward(maps, weights[index], layer.bias)


def _autocast_weights(*layers: nn.Conv2d) -> Any:
    weights, device = [layer.weight for layer in layers], layers[0].weight.device.type
    if not torch.is_autocast_enabled(device):
        return weights
    return _Cast.apply(torch.get_autocast_dtype(device), *weights)


def _cast(tensors: list[Tensor], dtype: torch.dtype) -> list[Tensor]:
    casts = [torch.empty_like(each, dtype=dtype) for each in tensors]
    torch._foreach_copy_(casts, tensors)
    return casts


class _Cast(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, dtype: torch.dtype, *weights: Tensor) -> Any:
        context.set_materialize_grads(False)
        return tuple(_cast(list(weights), dtype))

    @staticmethod
    def backward(context: Any, *gradients: Tensor | None) -> Any:
        casts = iter(_cast([each for each in gradients if each is not None], torch.float32))
        return None, *(None if each is None else next(casts) for each in gradients)
