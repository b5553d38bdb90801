"""Section 3.3: from the parser's classes to the foreground and the element-wise maximum."""

import torch
from torch import Tensor


def region_masks(probabilities: Tensor) -> Tensor:
    """Background and four parts [B, 5, h, w] to foreground and four parts [B, 5, h, w]."""
    return torch.cat([(1 - probabilities[:, :1]).clamp(min=0), probabilities[:, 1:]], 1)


def elementwise_maximum(parts: Tensor, filled: Tensor) -> Tensor:
    """[B, 4, C] to [B, C], over the parts whose mask is `filled` [B, 4]. Zero if none is.

    An empty mask pools to zeros, which would otherwise beat every negative feature.
    """
    highest = torch.where(filled[..., None], parts, -torch.inf).amax(1)
    return torch.where(filled.any(1, keepdim=True), highest, 0.0)
