"""A batch of stored images, seen through one warp for each image."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from reidkit.data.labels import IGNORED

Size = tuple[int, int]

# Scaled sides are multiples of this, so that networks can halve them evenly.
STRIDE = 16


@dataclass(frozen=True)
class View:
    """Rotation, shift, flip, crop and resize compose, so that pixels are resampled only once.

    Coordinates are (x, y), from -1 at an image's left and top edge to 1 at its right and bottom.
    """

    pixels: Tensor
    """[B, 3, H, W], from 0 to 1, not warped."""
    masks: Tensor | None
    """[B, classes, h, w], the parser's probabilities, not warped."""
    linear: Tensor
    """[B, 2, 2]. A point `p` of the view shows the stored point `linear @ p + offset`."""
    offset: Tensor
    """[B, 2]."""
    scale: float = 1
    """Below 1 early in a run that grows its resolution. `images` are then smaller than asked."""
    covered: Tensor | None = None
    """[B, 1, H, W]: the stored pixels that augmentation hid, which count as background."""

    @classmethod
    def of(cls, images: Tensor, masks: Tensor | None = None, scale: float = 1) -> "View":
        """The plain view of uint8 images and masks."""
        pixels = images / 255
        identity = torch.eye(2, device=images.device).expand(images.shape[0], 2, 2)
        offset = pixels.new_zeros(images.shape[0], 2)
        return cls(pixels, None if masks is None else masks / 255, identity, offset, scale)

    @property
    def is_mirrored(self) -> Tensor:
        """[B]."""
        (a, b), (c, d) = (row.unbind(1) for row in self.linear.unbind(1))
        return a * d < b * c

    @property
    def is_covered(self) -> Tensor:
        """[B]."""
        if self.covered is None:
            return torch.zeros_like(self.offset[:, 0], dtype=torch.bool)
        return self.covered.flatten(1).any(1)

    def flipped(self) -> "View":
        return replace(self, linear=torch.stack([-self.linear[..., 0], self.linear[..., 1]], 2))

    def within(self, boxes: Tensor) -> "View":
        """The view of boxes [B, 4] (left, top, right, bottom) on the stored images.

        A box is turned, flipped and shifted about its own centre, as its image is.
        """
        centre, half = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
        return replace(self, linear=self.linear * half[:, None], offset=centre + self.offset * half)

    def images(self, size: Size) -> Tensor:
        """[B, 3, *size], black outside the stored image."""
        if self.scale < 1:
            height, width = (min(n, max(1, round(n * self.scale / STRIDE)) * STRIDE) for n in size)
            size = height, width
        values, inside = self._sample(self.pixels, size, "bilinear")
        return values * inside

    def part_masks(self, size: Size) -> Tensor:
        """[B, classes, *size], background outside the stored image."""
        assert self.masks is not None, "The model's config must name its `parts`."
        values, inside = self._sample(self.masks, size, "bilinear")
        return background_outside(values, inside)

    def labels(self, labels: Tensor, size: Size) -> Tensor:
        """[B, *size]: label maps [B, H, W] under the same warp, ignored outside."""
        shown = labels[:, None] if self.covered is None else labels[:, None] * ~self.covered
        values, inside = self._sample(shown.float(), size, "nearest")
        return torch.where(inside, values, IGNORED)[:, 0].long()

    def _sample(self, source: Tensor, size: Size, mode: str) -> tuple[Tensor, Tensor]:
        # Written out, since autocast would round the matrix product in `affine_grid`.
        y, x = ((torch.arange(n, device=source.device) * 2 + 1) / n - 1 for n in size)
        across = self.linear[:, None, None, :, 0] * x[:, None] + self.offset[:, None, None]
        grid = across + self.linear[:, None, None, :, 1] * y[:, None, None]
        within = grid.abs() <= 1
        inside = (within[..., 0] & within[..., 1])[:, None]
        return F.grid_sample(source, grid, mode, "border", align_corners=False), inside


def background_outside(masks: Tensor, kept: Tensor) -> Tensor:
    """Masks [B, classes, h, w], all background except where `kept` [B, 1, h, w]."""
    return torch.cat([torch.where(kept, masks[:, :1], 1.0), masks[:, 1:] * kept], 1)
