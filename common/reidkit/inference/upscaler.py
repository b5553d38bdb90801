"""A super-resolution network, and the plain interpolation that it is compared with."""

import torch.nn.functional as F
from torch import Tensor

from reidkit.inference.pipeline import Pipeline
from reidkit.models.config import UpscalerModelConfig

SCALE = UpscalerModelConfig.scale


class Upscaler(Pipeline):
    def __init__(self, model: UpscalerModelConfig) -> None:
        super().__init__()
        self.network = model.build()

    def forward(self, images: Tensor) -> Tensor:
        """[B, 3, H, W] to [B, 3, 4H, 4W], both from 0 to 1."""
        enlarged: Tensor = self.network(images)
        return enlarged.float().clamp(0, 1)


def bicubic(images: Tensor, factor: float) -> Tensor:
    """Pillow's and MATLAB's kernel, which torch uses only with `antialias`."""
    size = [round(side * factor) for side in images.shape[2:]]
    return F.interpolate(images, size, mode="bicubic", antialias=True).clamp(0, 1)
