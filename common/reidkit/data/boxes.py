"""The rectangle around each part of a label map."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Boxes(NamedTuple):
    corners: Tensor
    """[B, parts, 4]: left, top, right and bottom, from -1 to 1."""
    present: Tensor
    """[B, parts]. The corners of an absent part mean nothing."""


def enclosing_boxes(
    labels: Tensor, parts: int, min_area: float = 0.005, stray: float = 0.2
) -> Boxes:
    """The boxes of classes 1 to `parts` in label maps [B, H, W].

    A part is absent below `min_area` of the image. Pixels are stray, and left out, where empty
    rows or columns part them from the rest and they weigh under `stray` of the largest piece.
    """
    classes = torch.arange(1, parts + 1, device=labels.device)
    masks = (labels[:, None] == classes[:, None, None]).float()
    masks = masks * _in_heavy_band(masks.sum(3), stray)[..., None]
    masks = masks * _in_heavy_band(masks.sum(2), stray)[:, :, None]
    (top, bottom), (left, right) = _extent(masks.sum(3)), _extent(masks.sum(2))
    area = masks.mean((2, 3))
    return Boxes(torch.stack([left, top, right, bottom], 2), (area >= min_area) & (area > 0))


def _in_heavy_band(counts: Tensor, stray: float) -> Tensor:
    """For pixel counts [..., lines]: is a line's unbroken band heavy enough to keep?"""
    band = (counts == 0).long().cumsum(-1)
    weights = F.pad(torch.zeros_like(counts), (0, 1)).scatter_add(-1, band, counts)
    return weights.gather(-1, band) >= stray * weights.amax(-1, keepdim=True)


def _extent(counts: Tensor) -> tuple[Tensor, Tensor]:
    lines = counts.shape[-1]
    starts = torch.arange(lines, device=counts.device) * (2 / lines) - 1
    first = torch.where(counts > 0, starts, 1.0).amin(-1)
    return first, torch.where(counts > 0, starts + 2 / lines, -1.0).amax(-1)
