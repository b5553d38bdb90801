"""What every trained stage has in common."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidkit.config.settings import Precision
from reidkit.devices import autocast, compute_dtype, device_of


class Pipeline(nn.Module):
    """A network that a run trains, with the frozen steps around it."""

    network: nn.Module
    digest: str = ""
    """A hash of the model file that this came from. It keys whatever the pipeline computes."""
    precision: Precision = "mixed"

    @property
    def device(self) -> torch.device:
        return device_of(self)

    @property
    def inference_dtype(self) -> torch.dtype:
        return compute_dtype(self.device, self.precision)

    @contextmanager
    def inferring(self) -> Iterator[None]:
        """Frozen statistics, `precision` and no gradients, for the frozen steps too."""
        modes = [(part, part.training) for part in self.modules()]
        self.eval()
        try:
            with torch.no_grad(), autocast(self.device, self.inference_dtype):
                yield
        finally:
            for part, training in modes:
                part.training = training


def resize(images: Tensor, size: tuple[int, int]) -> Tensor:
    if tuple(images.shape[2:]) == size:
        return images
    shrinks = size[0] < images.shape[2] or size[1] < images.shape[3]
    return F.interpolate(images.float(), size, mode="bilinear", antialias=bool(shrinks))


def quantise(values: Tensor) -> Tensor:
    """From 0 to 1, as uint8."""
    return (values.float().clamp(0, 1) * 255).round().to(torch.uint8)
