"""Section 3.2: the human parsing model, DeepLabv3+ without its last upsampling."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bmpp.config import DeepLabConfig
from reidkit.models.trunk import Trunk

RATES = (6, 12, 18)
"""Of the atrous convolutions, at an output stride of 16."""


def pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def separable(inputs: int, outputs: int, rate: int = 1) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=rate, dilation=rate, groups=inputs, bias=False)
    return nn.Sequential(depthwise, nn.BatchNorm2d(inputs), nn.ReLU(), pointwise(inputs, outputs))


class Pyramid(nn.Module):
    """Atrous spatial pyramid pooling: a 1×1 branch, three atrous ones, and the image's mean."""

    def __init__(self, inputs: int, width: int, rates: list[int]) -> None:
        super().__init__()
        atrous = (separable(inputs, width, rate) for rate in rates)
        self.branches = nn.ModuleList([pointwise(inputs, width), *atrous])
        self.image = pointwise(inputs, width)
        self.project = nn.Sequential(pointwise((len(rates) + 2) * width, width), nn.Dropout(0.1))

    def forward(self, features: Tensor) -> Tensor:
        maps = [branch(features) for branch in self.branches]
        maps.append(self.image(features.mean((2, 3), keepdim=True)).expand_as(maps[0]))
        projected: Tensor = self.project(torch.cat(maps, 1))
        return projected


class DeepLab(nn.Module):
    def __init__(self, config: DeepLabConfig, classes: int) -> None:
        super().__init__()
        self.trunk = Trunk(config, config.size, output_stride=config.output_stride)
        fine, coarse = self.trunk.widths
        width, detail = config.width, config.width * 3 // 16
        self.pyramid = Pyramid(coarse, width, [rate * 16 // config.output_stride for rate in RATES])
        self.detail = pointwise(fine, detail)
        self.decoder = nn.Sequential(separable(width + detail, width), separable(width, width))
        self.classifier = nn.Conv2d(width, classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        """Logits [B, classes, H / 4, W / 4]."""
        fine, coarse = self.trunk.maps(images)
        context = F.interpolate(self.pyramid(coarse), fine.shape[2:], mode="bilinear")
        logits: Tensor = self.classifier(self.decoder(torch.cat([context, self.detail(fine)], 1)))
        return logits
