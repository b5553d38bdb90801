"""From a feature map to vectors."""

import torch
from torch import Tensor

from reidkit.devices import full_precision

EPSILON = 1e-6


def pool(features: Tensor, exponent: float = 1) -> Tensor:
    """The generalised mean [B, C] of a map [B, C, h, w], in fp32."""
    if exponent == 1:
        return features.mean((2, 3), dtype=torch.float)
    return _root(_power(features, exponent).mean((2, 3)), exponent)


def pool_under(features: Tensor, masks: Tensor, exponent: float = 1) -> Tensor:
    """[B, masks, C]: a map [B, C, h, w] under masks [B, masks, h, w], each divided by its sum.

    An empty mask gives zeros.
    """
    with full_precision(features.device):
        weights = masks.flatten(2) / (masks.sum((2, 3))[..., None] + EPSILON)
        return _root(weights @ _power(features, exponent).flatten(2).mT, exponent)


def _power(features: Tensor, exponent: float) -> Tensor:
    return features.float() if exponent == 1 else features.float().clamp(min=EPSILON) ** exponent


def _root(means: Tensor, exponent: float) -> Tensor:
    # At zero the root's slope is infinite.
    return means if exponent == 1 else means.clamp(min=1e-20) ** (1 / exponent) * (means > 0)
