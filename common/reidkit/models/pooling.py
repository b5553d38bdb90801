"""From a feature map to vectors."""

import torch
import torch.nn.functional as F
from torch import Tensor

from reidkit.devices import full_precision

EPSILON = 1e-6


def pool(features: Tensor, exponent: float = 1) -> Tensor:
    """The generalised mean [B, C] of a map [B, C, h, w], in fp32."""
    powers = _power(features, exponent)
    return _root(powers.sum(1, dtype=torch.float) / powers.shape[1], exponent)


def pool_under(features: Tensor, masks: Tensor, exponent: float = 1) -> Tensor:
    """[B, masks, C]: a map [B, C, h, w] under masks [B, masks, h, w], each divided by its sum.

    An empty mask gives zeros.
    """
    with full_precision(features.device):
        weights = masks.flatten(2) / (masks.sum((2, 3))[..., None] + EPSILON)
        return _root(weights @ _power(features, exponent).float(), exponent)


def _power(features: Tensor, exponent: float) -> Tensor:
    """[B, pixels, C], which keeps the gradient channels-last. bf16 has the range for any power."""
    features = features.flatten(2).mT
    if exponent == 1:
        return features
    wide = features if features.dtype == torch.bfloat16 else features.float()
    with full_precision(features.device):  # Autocast would widen the power.
        return F.threshold(wide, EPSILON, EPSILON) ** exponent


def _root(means: Tensor, exponent: float) -> Tensor:
    # At zero the root's slope is infinite.
    return means if exponent == 1 else means.clamp(min=1e-20) ** (1 / exponent) * (means > 0)
