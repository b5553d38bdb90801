"""Section 3.3: DropParts."""

import torch
from torch import Tensor


def drop_parts(present: Tensor, keep: float) -> Tensor:
    """Eq. 16 and the numerator of Eq. 17: r * PA, [B, 3] to [B, 3]."""
    return present & (torch.rand(present.shape, device=present.device) < keep)


def part_weights(present: Tensor, norm: str = "l1") -> Tensor:
    """Eq. 14 and 17: PA over its norm, [B, 3] to [B, 3]. With no part left, all are zero."""
    count = present.float().sum(1, keepdim=True).clamp(min=1)
    return present.float() / (count if norm == "l1" else count.sqrt())


def concatenate(features: list[Tensor], weights: Tensor) -> Tensor:
    """Eq. 3: the global feature [B, d1] and the weighted parts' [B, di], as [B, d1 + … + d4]."""
    whole, *parts = features
    return torch.cat([whole, *(part * weights[:, i, None] for i, part in enumerate(parts))], 1)
