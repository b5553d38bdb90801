"""BMPP's flip fusion, which any re-ID model can use."""

import torch.nn.functional as F
from torch import Tensor


def l1_normalised(features: Tensor) -> Tensor:
    """[B, D] over its L1 norm: the paper's sum where no value is negative, and safe elsewhere."""
    return F.normalize(features.float(), p=1)


def fuse(original: Tensor, flipped: Tensor) -> Tensor:
    """BMPP Eq. 1 and 2: [B, D] and [B, D] to [B, D]."""
    return l1_normalised(l1_normalised(original) + l1_normalised(flipped))
