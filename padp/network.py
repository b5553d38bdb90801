"""Table 1: the four-branch network."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from padp.boxes import PartBoxes
from padp.config import PADPConfig
from padp.dropparts import concatenate, drop_parts, part_weights
from reidkit.data.boxes import Boxes
from reidkit.data.view import View
from reidkit.models.contracts import Descriptor, Head, ReidModel
from reidkit.models.pooling import pool
from reidkit.models.streams import side_by_side
from reidkit.models.trunk import Trunk

BRANCHES = ("global", "head", "torso", "lower body")


def branch_sizes(height: int, width: int) -> list[tuple[int, int]]:
    """Section 4.1: the inputs of the whole image, the head, the torso and the lower body."""
    return [(height, width), (width // 2, width // 2), *[(height // 2, width // 2)] * 2]


class PADP(ReidModel):
    def __init__(self, config: PADPConfig, identities: int) -> None:
        super().__init__()
        self.config = config
        self.sizes = branch_sizes(*config.input_size)[: 1 if config.variant == "base" else None]
        self.find_boxes = PartBoxes(config)
        self.trunk = Trunk(config, self.sizes[0])
        part_trunks = [Trunk(config, size, drop_last_stage=True) for size in self.sizes[1:]]
        self.part_trunks = nn.ModuleList(part_trunks)
        widths = [trunk.width for trunk in (self.trunk, *part_trunks)]
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in widths)
        self.fuse = nn.Linear(sum(widths), config.fused_width)
        self.classifier = nn.Linear(config.fused_width, identities)
        self.heads = nn.ModuleList(nn.Linear(w, identities) for w in widths if config.branch_heads)

    def forward(self, view: View) -> dict[str, Head]:
        pooled, present = self.branches(view)
        features = self.normalise(pooled)
        dropping = self.training and self.config.variant == "align+drop"
        kept = drop_parts(present, self.config.keep) if dropping else present
        fused = self.fuse(concatenate(features, self.weights(kept)))  # Eq. 18
        heads = {"fused": Head(self.classifier(fused))}
        for branch, head in enumerate(self.heads):
            seen = present[:, branch - 1] if branch else None
            heads[BRANCHES[branch]] = Head(
                head(features[branch]), pooled[branch], seen, features[branch]
            )
        return heads

    def embed(self, view: View) -> Descriptor:
        """F_concate of Eq. 14, not the fused layer."""
        pooled, present = self.branches(view)
        features, weight = self.normalise(pooled), self.config.part_weight
        if not self.part_trunks:
            return Descriptor(features)
        if self.config.by_part:
            visible = F.pad(present * weight, (1, 0), value=1) / max(1, weight)
            return Descriptor(features, present, visible)
        return Descriptor([concatenate(features, self.weights(present) * weight)], present)

    def boxes(self, view: View) -> Boxes:
        boxes: Boxes = self.find_boxes(view.masks)
        return boxes

    def patches(self, view: View) -> tuple[list[Tensor], Tensor]:
        """Each branch's input [B, 3, *size], and PA of Eq. 1 [B, 3]."""
        patches = [view.images(self.sizes[0])]
        if not self.part_trunks:
            return patches, torch.zeros_like(view.offset[:, :0], dtype=torch.bool)
        corners, present = self.boxes(view)
        for part, size in enumerate(self.sizes[1:]):
            patch = view.within(corners[:, part]).images(size)
            zeroed = self.config.variant == "align"
            patches.append(patch * present[:, part, None, None, None] if zeroed else patch)
        return patches, present

    def branches(self, view: View) -> tuple[list[Tensor], Tensor]:
        """pool5 of each branch [B, di], and PA."""
        patches, present = self.patches(view)
        pool5 = [partial(self._pool5, trunk) for trunk in (self.trunk, *self.part_trunks)]
        return side_by_side(pool5, patches), present

    def normalise(self, pooled: list[Tensor]) -> list[Tensor]:
        """Normalize(·) of Eq. 3."""
        return [norm(features) for norm, features in zip(self.norms, pooled, strict=True)]

    def weights(self, present: Tensor) -> Tensor:
        if self.config.variant == "align":  # Eq. 5: a zero patch's features count like any others.
            return torch.ones_like(present, dtype=torch.float)
        return part_weights(present, self.config.norm)

    def _pool5(self, trunk: nn.Module, patch: Tensor) -> Tensor:
        return pool(trunk(patch), self.config.gem)
