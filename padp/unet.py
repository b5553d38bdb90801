"""Section 3.2: the modified U-Net, and the standard one that Table 2 compares it with."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from padp.config import UNetConfig


def convolution(inputs: int, outputs: int, padded: bool = True) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, padding=int(padded), bias=False), nn.BatchNorm2d(outputs)]


def double_convolution(inputs: int, outputs: int, padded: bool) -> nn.Sequential:
    first, second = convolution(inputs, outputs, padded), convolution(outputs, outputs, padded)
    return nn.Sequential(*first, nn.ReLU(inplace=True), *second, nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *convolution(width, width), nn.ReLU(inplace=True), *convolution(width, width)
        )

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(features + self.body(features))


class UNet(nn.Module):
    def __init__(self, config: UNetConfig, classes: int) -> None:
        super().__init__()
        self.config = config
        widths = [config.width * 2**level for level in range(config.poolings + 1)]
        self.down = nn.ModuleList(
            double_convolution(inputs, outputs, config.padded)
            for inputs, outputs in zip([3, *widths], widths, strict=False)
        )
        self.residual = nn.Sequential(
            *(Residual(widths[-1]) for _ in range(config.residual_blocks))
        )
        rising = widths[-2::-1]
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(2 * width, width, 2, stride=2) for width in rising
        )
        self.merge = nn.ModuleList(double_convolution(2 * w, w, config.padded) for w in rising)
        self.classifier = nn.Conv2d(config.width, classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        """Logits [B, classes, H, W] for images [B, 3, H, W] from 0 to 1."""
        features = (images - 0.5) * 4
        if not self.config.padded:
            features = mirror_border(features, self.config.poolings)
        skips = []
        for level, block in enumerate(self.down):
            features = block(F.max_pool2d(features, 2) if level else features)
            skips.append(features)
        features = self.residual(skips.pop())
        for up, merge in zip(self.up, self.merge, strict=True):
            features = up(features)
            features = merge(torch.cat([centre(skips.pop(), features), features], 1))
        return centre(self.classifier(features), images)


def centre(features: Tensor, like: Tensor) -> Tensor:
    """The middle of `features`, as large as `like`."""
    (height, width), (h, w) = features.shape[2:], like.shape[2:]
    return features[..., (height - h) // 2 : (height + h) // 2, (width - w) // 2 : (width + w) // 2]


def mirror_border(images: Tensor, poolings: int) -> Tensor:
    """Extends images so that unpadded convolutions still label every pixel: 388 becomes 572."""
    stride = 2**poolings
    lost = 4 * (stride - 1)
    for axis in (2, 3):
        side = images.shape[axis]
        extended = (math.ceil((side + lost) / stride) + 4) * stride + lost
        places = (torch.arange(extended, device=images.device) - (extended - side) // 2) % (
            2 * side
        )
        images = images.index_select(axis, places.minimum(2 * side - 1 - places))
    return images
