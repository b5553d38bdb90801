"""Dilated depthwise convolutions for a CPU, where oneDNN's take up to 15 times as long.

Such a layer only mixes pixels that are a whole number of dilations apart. With each set of those
packed into a tile, and zeros between the tiles, an undilated convolution gives the same sums.
"""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def undilate(network: nn.Module) -> None:
    layers: list[Any] = [layer for layer in network.modules() if type(layer) is nn.Conv2d]
    for layer in layers:
        is_dilated_depthwise = max(layer.dilation) > 1 and layer.groups == layer.in_channels
        geometry = layer.kernel_size, layer.stride, layer.padding, layer.padding_mode
        if is_dilated_depthwise and geometry == ((3, 3), (1, 1), layer.dilation, "zeros"):
            layer._conv_forward = partial(_on_tiles, layer.dilation)


def _on_tiles(
    dilation: tuple[int, int], maps: Tensor, weight: Tensor, bias: Tensor | None
) -> Tensor:
    images, channels, *size = maps.shape
    if torch.compiler.is_exporting():  # Other runtimes have kernels of their own.
        return F.conv2d(maps, weight, bias, padding=dilation, dilation=dilation, groups=channels)
    (rows, height), (columns, width) = map(partial(_tiled, maps.device), size, dilation)
    places = (rows[:, None] * width + columns).flatten()
    tiles = maps.new_zeros(images, height * width, channels).index_copy_(1, places, _pixels(maps))
    sums = F.conv2d(_maps(tiles, height), weight, bias, padding=1, groups=channels)
    return _maps(_pixels(sums).index_select(1, places), size[0])


def _tiled(device: torch.device, length: int, dilation: int) -> tuple[Tensor, int]:
    """Where each pixel of one axis goes, and the axis's new length."""
    pixel = torch.arange(length, device=device)
    tile, (shortest, longer_tiles) = pixel % dilation, divmod(length, dilation)
    start = tile * (shortest + 1) + tile.clamp(max=longer_tiles)
    return start + pixel // dilation, length + min(length, dilation) - 1


def _pixels(maps: Tensor) -> Tensor:
    return maps.movedim(1, -1).flatten(1, 2)


def _maps(pixels: Tensor, height: int) -> Tensor:
    return torch.unflatten(pixels, 1, (height, -1)).movedim(-1, 1)
