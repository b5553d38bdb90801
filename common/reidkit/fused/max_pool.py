"""Max-pooling that notes each winner in one byte. torch's takes eight, and four times as long."""

from typing import Any

import torch
import triton.language as tl
from torch import Tensor, nn

from reidkit.fused.tiles import (
    CHANNELS,
    PIXELS,
    Tiling,
    channels,
    dense,
    inlined,
    kernel,
    load,
    tile,
)


def max_pool(layer: Any, maps: Tensor) -> Tensor:
    if maps.shape[1] % 8 or min(maps.shape[2:]) < layer.kernel_size:
        return nn.MaxPool2d.forward(layer, maps)  # type: ignore[no-any-return]
    window = {"SIDE": layer.kernel_size, "STRIDE": layer.stride, "PADDING": layer.padding}
    pooled: Tensor = _MaxPool.apply(dense(maps), window)
    return pooled


def _empty(like: Tensor, size: Any) -> Tensor:
    shape, layout = (*like.shape[:2], *size), torch.channels_last
    return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=layout)


class _MaxPool(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, window: dict[str, int]) -> Tensor:
        side, stride, padding = window.values()
        context.window, context.size = window, maps.shape[2:]
        out = _empty(maps, [(n + 2 * padding - side) // stride + 1 for n in context.size])
        context.save_for_backward(winners := torch.empty_like(out, dtype=torch.int8))
        Tiling(out).run(_pool, maps, winners, *out.shape[2:], *context.size, **window)
        return out

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        flow, (winners,) = dense(*gradients), context.saved_tensors
        out = _empty(flow, context.size)
        Tiling(out).run(_unpool, flow, winners, *context.size, *flow.shape[2:], **context.window)
        return out, None


@inlined
def _places(index: tl.tensor, height: tl.tensor, width: tl.tensor) -> tuple[tl.tensor, ...]:
    """[PIXELS, 1]: the image, y and x of a tile's pixels."""
    pixel = index * PIXELS + tl.arange(0, PIXELS)[:, None]
    return pixel // width // height, pixel // width % height, pixel % width


@inlined
def _at(
    image: tl.tensor,
    y: tl.tensor,
    x: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    eights: tl.tensor,
) -> tuple[tl.tensor, tl.tensor]:
    channel, _ = channels(eights)
    offsets = ((image * height + y) * width + x).to(tl.int64) * (eights * 8) + channel
    return offsets, (y >= 0) & (y < height) & (x >= 0) & (x < width)


@kernel
def _pool(
    out: tl.tensor,
    maps: tl.tensor,
    winners: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    other_height: tl.tensor,
    other_width: tl.tensor,
    pixels: tl.tensor,
    eights: tl.tensor,
    SIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    PADDING: tl.constexpr,
) -> None:
    for index in range(tl.program_id(1), tl.cdiv(pixels, PIXELS), tl.num_programs(1)):
        offsets, inside = tile(index, pixels, eights)
        image, y, x = _places(index, height, width)
        best = tl.full((PIXELS, CHANNELS), -float("inf"), tl.float32)
        winner = tl.zeros((PIXELS, CHANNELS), tl.int32)
        for tap in tl.static_range(SIDE * SIDE):
            down, across = y * STRIDE - PADDING + tap // SIDE, x * STRIDE - PADDING + tap % SIDE
            at, within = _at(image, down, across, other_height, other_width, eights)
            values = tl.load(maps + at, inside & within, other=-float("inf")).to(tl.float32)
            winner = tl.where(values > best, tap, winner)
            best = tl.maximum(best, values, propagate_nan=tl.PropagateNan.ALL)
        tl.store(out + offsets, best, inside)
        tl.store(winners + offsets, winner, inside)


@kernel
def _unpool(
    out: tl.tensor,
    gradient: tl.tensor,
    winners: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    other_height: tl.tensor,
    other_width: tl.tensor,
    pixels: tl.tensor,
    eights: tl.tensor,
    SIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    PADDING: tl.constexpr,
) -> None:
    """Each pixel collects from the windows that it lies in and won."""
    REACH: tl.constexpr = (SIDE + STRIDE - 1) // STRIDE
    for index in range(tl.program_id(1), tl.cdiv(pixels, PIXELS), tl.num_programs(1)):
        offsets, inside = tile(index, pixels, eights)
        image, y, x = _places(index, height, width)
        total = tl.zeros((PIXELS, CHANNELS), tl.float32)
        for window in tl.static_range(REACH * REACH):
            row = (y + PADDING) // STRIDE - window // REACH
            column = (x + PADDING) // STRIDE - window % REACH
            down, across = y + PADDING - row * STRIDE, x + PADDING - column * STRIDE
            at, within = _at(image, row, column, other_height, other_width, eights)
            within = inside & within & (down < SIDE) & (across < SIDE)
            won = tl.load(winners + at, within, other=0).to(tl.int32) == down * SIDE + across
            total += tl.where(won, load(gradient, at, within), 0)
        tl.store(out + offsets, total, inside)
