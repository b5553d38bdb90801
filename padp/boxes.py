"""Section 3.2: from a segmentation map to the boxes of head, torso and lower body."""

import torch
from torch import Tensor, nn

from padp.config import PADPConfig
from reidkit.data.boxes import Boxes, enclosing_boxes

ASPECT_RANGES = ((0.75, 1.33), (1.0, 3.0), (1.0, 3.0))
"""Height over width."""
USUAL_PLACES = ((-0.4, -1.0, 0.4, -0.6), (-0.7, -0.7, 0.7, 0.1), (-0.6, -0.1, 0.6, 1.0))


class PartBoxes(nn.Module):
    ranges: Tensor
    usual: Tensor

    def __init__(self, config: PADPConfig) -> None:
        super().__init__()
        self.config = config
        height, width = config.input_size
        # Corners run from -1 to 1 along both sides, so a ratio of pixels is scaled to match.
        self.register_buffer(
            "ranges", torch.tensor(ASPECT_RANGES) * width / height, persistent=False
        )
        self.register_buffer("usual", torch.tensor(USUAL_PLACES), persistent=False)

    def forward(self, masks: Tensor) -> Boxes:
        """Boxes [B, 3, 4], and PA of Eq. 1 [B, 3], from class probabilities [B, 4, H, W].

        An absent part gets its usual place, so that its branch's batch-norm sees a real image.
        """
        corners, present = enclosing_boxes(masks.max(1).indices, 3, self.config.min_area)
        lowest, highest = self.ranges.unbind(1)
        if self.config.aspect == "drop":
            present = present & within_range(corners, lowest, highest)
        else:
            corners = grown(corners, lowest, highest)
        return Boxes(torch.where(present[..., None], corners, self.usual), present)


def within_range(corners: Tensor, lowest: Tensor, highest: Tensor) -> Tensor:
    """The aspect rule as printed: boxes [B, 3, 4] to [B, 3]. The ends of a range belong to it."""
    width, height = (corners[..., 2:] - corners[..., :2]).unbind(2)
    return (height >= lowest * width - 1e-5) & (height <= highest * width + 1e-5)


def grown(corners: Tensor, lowest: Tensor, highest: Tensor) -> Tensor:
    """Boxes [B, 3, 4], grown about their centres into the range, and moved inside the image."""
    width, height = (corners[..., 2:] - corners[..., :2]).unbind(2)
    sides = torch.stack([width.maximum(height / highest), height.maximum(width * lowest)], 2)
    half = sides.clamp(max=2) / 2
    centre = ((corners[..., 2:] + corners[..., :2]) / 2).maximum(half - 1).minimum(1 - half)
    return torch.cat([centre - half, centre + half], 2)
