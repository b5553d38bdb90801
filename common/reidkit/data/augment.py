"""Augmentation on the device, drawn for each image. It never waits for the host."""

import math
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from reidkit.data.config import AugmentConfig
from reidkit.data.view import View, background_outside
from reidkit.devices import full_precision


def augment(view: View, config: AugmentConfig) -> View:
    pixels = view.pixels

    def uniform(*shape: int) -> Tensor:
        return torch.rand(len(pixels), *shape, device=pixels.device)

    def signed(limit: float, *shape: int) -> Tensor:
        return (uniform(*shape) * 2 - 1) * limit

    with full_precision(pixels.device):
        if config.occlude:
            view = cover(view, uniform() < config.occlude, uniform(2))
            pixels = view.pixels
        if config.tint:
            pixels = (pixels * (1 + signed(config.tint, 3, 1, 1))).clamp(0, 1)
        if config.colour:
            pixels = jitter(pixels, *(1 + signed(config.colour, 3)).unbind(1))
        if config.blur:
            pixels = blur(pixels, (1 + (uniform() * 3).floor()) * (uniform() < config.blur))
        if config.erase:
            pixels = erase(pixels, uniform() < config.erase, uniform(4))
        linear = turn(
            degrees=signed(config.rotation),
            zoom=signed(math.log(config.zoom)).exp(),
            flip=uniform() < config.flip,
            aspect=pixels.shape[2] / pixels.shape[3],
        )
        return replace(view, pixels=pixels, linear=linear, offset=signed(2 * config.shift, 2))


def turn(degrees: Tensor, zoom: Tensor, flip: Tensor, aspect: float) -> Tensor:
    """[B, 2, 2]: a view's linear part, for images `aspect` times as high as wide."""
    cos, sin = degrees.deg2rad().cos() / zoom, degrees.deg2rad().sin() / zoom
    side = 1 - 2 * flip.float()
    return torch.stack([cos * side, -sin * aspect, sin * side / aspect, cos], 1).view(-1, 2, 2)


def jitter(pixels: Tensor, brightness: Tensor, contrast: Tensor, saturation: Tensor) -> Tensor:
    """Scales the three by factors [B], in this order."""

    def grey(rgb: Tensor) -> Tensor:
        return (0.2989 * rgb[:, :1]).add(rgb[:, 1:2], alpha=0.587).add(rgb[:, 2:], alpha=0.114)

    pixels = (pixels * brightness.view(-1, 1, 1, 1)).clamp(0, 1)
    mean = grey(pixels).mean((2, 3), keepdim=True)
    pixels = mean.lerp(pixels, contrast.view(-1, 1, 1, 1)).clamp(0, 1)
    return grey(pixels).lerp(pixels, saturation.view(-1, 1, 1, 1)).clamp(0, 1)


def blur(pixels: Tensor, radius: Tensor) -> Tensor:
    """Gaussian kernels of radius [B] from 0 to 3, with OpenCV's deviation for their size."""
    taps = torch.arange(-3, 4, device=pixels.device)
    deviation = 0.3 * radius[:, None] + 0.5
    kernels = (-0.5 * (taps / deviation) ** 2).exp() * (taps.abs() <= radius[:, None])
    kernels = (kernels / kernels.sum(1, keepdim=True))[:, None].expand(-1, 3, -1).flatten(0, 1)
    planes = F.pad(pixels, (3, 3, 3, 3), "reflect").flatten(0, 1)[None]
    planes = F.conv2d(planes, kernels[:, None, None, :], groups=len(kernels))
    planes = F.conv2d(planes, kernels[:, None, :, None], groups=len(kernels))
    return planes.reshape(pixels.shape)


def cover(view: View, chosen: Tensor, draws: Tensor) -> View:
    """Hides one side of the `chosen` [B] behind another image. `draws` [B, 2]: side and share."""
    side, share = (draws[:, 0, None, None] * 4).floor(), 0.3 + 0.2 * draws[:, 1, None, None]

    def hidden(like: Tensor) -> Tensor:
        y, x = ((torch.arange(n, device=like.device) + 0.5) / n for n in like.shape[2:])
        place = torch.where(side < 2, y[:, None], x)
        return ((torch.where(side % 2 == 0, place, 1 - place) < share) & chosen[:, None, None])[
            :, None
        ]

    covered = hidden(view.pixels)
    pixels = torch.where(covered, of_covers(view.pixels), view.pixels)
    masks = None if view.masks is None else background_outside(view.masks, ~hidden(view.masks))
    return replace(view, pixels=pixels, masks=masks, covered=covered)


def of_covers(values: Tensor) -> Tensor:
    """For each image, the `values` [B, …] of the one that would cover it."""
    # Half a batch away is another person, also where identities come in runs.
    return values.roll(len(values) // 2, 0)


def erase(pixels: Tensor, chosen: Tensor, draws: Tensor) -> Tensor:
    """Random erasing of the `chosen` [B]. `draws` [B, 4] give area, shape and place."""
    height, width = pixels.shape[2:]
    area = (0.02 + 0.38 * draws[:, 0]) * height * width
    aspect = ((2 * draws[:, 1] - 1) * math.log(3.3)).exp()

    def span(length: int, extent: Tensor, place: Tensor) -> Tensor:
        extent = extent.clamp(max=length)[:, None]
        position = torch.arange(length, device=pixels.device) - place[:, None] * (length - extent)
        return (position >= 0) & (position < extent)

    rows = span(height, (area * aspect).sqrt(), draws[:, 2]) & chosen[:, None]
    columns = span(width, (area / aspect).sqrt(), draws[:, 3])
    return torch.where(
        rows[:, None, :, None] & columns[:, None, None], torch.rand_like(pixels), pixels
    )
