"""A detour around oneDNN's weight gradient, for processors with AVX2 and no more.

There, with the channels last, it takes up to five times as long as the forward pass.
"""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidkit.fused.rewriting import is_ordinary_convolution

_ELEMENTS_AT_ONCE = 2**22


def is_avx2(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"


def avoid_slow_kernels(network: nn.Module) -> None:
    layers: list[Any] = [layer for layer in network.modules() if type(layer) is nn.Conv2d]
    for layer in layers:
        if is_ordinary_convolution(layer) and layer.in_channels >= 16:
            layer._conv_forward = partial(_with_cheaper_gradient, layer)


def _with_cheaper_gradient(
    layer: nn.Conv2d, maps: Tensor, weight: Tensor, bias: Tensor | None
) -> Tensor:
    """In a narrow layer, copying the patches repays only on maps too large for oneDNN's kernel."""
    width = layer.in_channels if _narrows(weight, layer.stride) else layer.out_channels
    if width < (64 if maps.shape[2] * maps.shape[3] >= 2**14 else 128):
        return F.conv2d(maps, weight, bias, layer.stride, layer.padding)
    output: Tensor = _MatrixGradient.apply(layer.stride, layer.padding, maps, weight, bias)
    return output


def _narrows(weight: Tensor, stride: Any) -> bool:
    """Whether the output's patches can stand in for the input's, and are less to copy."""
    outputs, inputs, height, width = weight.shape
    return tuple(stride) == (1, 1) and height * width > 1 and outputs < inputs


class _MatrixGradient(torch.autograd.Function):
    """A convolution whose weight gradient is a matrix product."""

    @staticmethod
    def forward(
        context: Any, stride: Any, padding: Any, maps: Tensor, weight: Tensor, bias: Tensor | None
    ) -> Tensor:
        context.save_for_backward(maps, weight)
        context.geometry = stride, padding
        return F.conv2d(maps, weight, bias, stride, padding)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (maps, weight), (stride, padding) = context.saved_tensors, context.geometry
        *_, wants_maps, wants_weight, wants_bias = context.needs_input_grad
        gradient, maps, weight = gradient.float(), maps.float(), weight.float()
        wanted = (wants_maps, False, False)
        of_maps = torch.ops.aten.convolution_backward(
            gradient, maps, weight, None, stride, padding, (1, 1), False, (0, 0), 1, wanted
        )[0]
        of_weight = _of_weight(gradient, maps, weight, stride, padding) if wants_weight else None
        return None, None, of_maps, of_weight, gradient.sum((0, 2, 3)) if wants_bias else None


def _of_weight(gradient: Tensor, maps: Tensor, weight: Tensor, stride: Any, padding: Any) -> Tensor:
    """The sum, over all places, of the output's gradient times the patch that gave it."""
    outputs, inputs, height, width = weight.shape
    if _narrows(weight, stride):  # The transposed convolution has the same weights, mirrored.
        opposite = (height - 1 - padding[0], width - 1 - padding[1])
        mirrored = _of_weight(maps, gradient, weight.movedim(0, 1), stride, opposite)
        return mirrored.movedim(0, 1).flip(2, 3)
    if any(padding):
        maps = F.pad(maps, (padding[1], padding[1], padding[0], padding[0]))
    patches = maps.unfold(2, height, stride[0]).unfold(3, width, stride[1]).movedim(1, -1)
    gradient, total = gradient.movedim(1, -1), weight.new_zeros(outputs, height * width * inputs)
    rows = max(1, _ELEMENTS_AT_ONCE // patches[0, 0].numel())
    images = max(1, rows // patches.shape[1])
    for image in range(0, len(patches), images):
        for row in range(0, patches.shape[1], rows):
            some = slice(image, image + images), slice(row, row + rows)
            total.addmm_(gradient[some].flatten(0, 2).T, patches[some].reshape(-1, total.shape[1]))
    return total.view(outputs, height, width, inputs).movedim(-1, 1)
