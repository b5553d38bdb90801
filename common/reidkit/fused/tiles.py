"""How the Triton kernels walk a channels-last map, which is a table of [pixels, channels].

A program takes one block of channels, and every n-th tile of pixels. No size is a constant, so one
compilation serves every layer. Channels are counted in eights, which tells the compiler that it
may load 16 bytes at once.
"""

from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

PIXELS, CHANNELS = tl.constexpr(32), tl.constexpr(64)
_PROGRAMS_PER_PROCESSOR, MOST_STRIPS = 4, 1024
_SIZES = ("pixels", "eights", "strips", "height", "width", "other_height", "other_width")

kernel: Callable[[Any], Any] = triton.jit(do_not_specialize=_SIZES)
inlined: Callable[[Any], Any] = triton.jit


def launch(kernel: Any, grid: tuple[int, ...], *arguments: object, **constants: object) -> None:
    """Triton warns unless it is told whether to fuse multiplications with additions."""
    kernel[grid](*arguments, **constants, enable_fp_fusion=True)


def dense(maps: Any) -> Any:
    return None if maps is None else maps.contiguous(memory_format=torch.channels_last)


class Tiling:
    """Shares a map out among enough programs to fill the GPU."""

    def __init__(self, maps: Tensor) -> None:
        self.maps, self.channels = maps, maps.shape[1]
        self.pixels = maps.numel() // self.channels
        # Triton's interpreter runs the kernels on a CPU too, for the tests.
        card = torch.cuda.get_device_properties(maps.device) if maps.is_cuda else None
        programs = _PROGRAMS_PER_PROCESSOR * (card.multi_processor_count if card else 2)
        self.blocks = triton.cdiv(self.channels, CHANNELS.value)
        filled = self.pixels // (2 * PIXELS.value)
        self.strips = max(1, min(MOST_STRIPS, programs // self.blocks, filled))

    def run(self, kernel: Any, *arguments: object, **constants: object) -> None:
        sizes = (self.pixels, self.channels // 8)
        launch(kernel, (self.blocks, self.strips), self.maps, *arguments, *sizes, **constants)

    def table(self, rows: int) -> Tensor:
        return self.maps.new_empty(rows, self.channels, dtype=torch.float32)


@inlined
def channels(eights: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """[1, CHANNELS]: this program's, and which of them exist."""
    channel = tl.program_id(0) * CHANNELS + tl.arange(0, CHANNELS)
    return channel[None, :], channel[None, :] < eights * 8


@inlined
def tile(index: tl.tensor, pixels: tl.tensor, eights: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """[PIXELS, CHANNELS]: the offsets, and which of them lie inside the map."""
    channel, is_channel = channels(eights)
    pixel, start = tl.arange(0, PIXELS)[:, None], tl.cast(index, tl.int64) * PIXELS * (eights * 8)
    return start + (pixel * (eights * 8) + channel), (pixel < pixels - index * PIXELS) & is_channel


@inlined
def load(values: tl.tensor, offsets: tl.tensor, inside: tl.tensor) -> tl.tensor:
    return tl.load(values + offsets, inside, other=0).to(tl.float32)


@inlined
def row(table: tl.tensor, index: tl.tensor, eights: tl.tensor) -> tl.tensor:
    channel, is_channel = channels(eights)
    return load(table, index * (eights * 8) + channel, is_channel)


@inlined
def set_row(table: tl.tensor, index: tl.tensor, values: tl.tensor, eights: tl.tensor) -> None:
    channel, is_channel = channels(eights)
    tl.store(table + index * (eights * 8) + channel, values, is_channel)
