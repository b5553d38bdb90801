"""What every trained stage has in common."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidkit.devices import device_of


class Pipeline(nn.Module):
    """A network that a run trains, with the frozen steps around it."""

    network: nn.Module
    digest: str = ""
    """A hash of the model file that this came from. It keys whatever the pipeline computes."""

    @property
    def device(self) -> torch.device:
        return device_of(self)


def resize(images: Tensor, size: tuple[int, int]) -> Tensor:
    if tuple(images.shape[2:]) == size:
        return images
    shrinks = size[0] < images.shape[2] or size[1] < images.shape[3]
    return F.interpolate(images.float(), size, mode="bilinear", antialias=bool(shrinks))


def quantise(values: Tensor) -> Tensor:
    """From 0 to 1, as uint8."""
    return (values.float().clamp(0, 1) * 255).round().to(torch.uint8)
