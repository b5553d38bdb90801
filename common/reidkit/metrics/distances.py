"""Squared Euclidean distances, a bounded block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from reidkit.errors import UserError

JUNK = -1
# The distance of two images that show no part in common: beyond any other, yet finite.
UNRELATED = 1e30


@dataclass(frozen=True)
class Embedded:
    """Features [N, D] with their identities and cameras [N]."""

    features: Tensor
    ids: Tensor
    cameras: Tensor
    visibility: Tensor | None = None
    """[N, K]: how far each image shows each of its feature's K equal slices."""

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Tensor | slice) -> "Embedded":
        values = (self.features, self.ids, self.cameras)
        seen = None if self.visibility is None else self.visibility[rows]
        return replace(Embedded(*(value[rows] for value in values)), visibility=seen)

    def without_junk(self) -> "Embedded":
        return self[self.ids != JUNK] if (self.ids == JUNK).any() else self


def refuse_degenerate(features: Tensor, name: str) -> None:
    if len(features) == 0:
        raise UserError(f"There are no {name} features to score.")
    lowest, highest = features.aminmax(dim=0)
    if not (lowest.isfinite().all() and highest.isfinite().all()):
        raise UserError(f"The {name} features are not all finite, so they cannot be scored.")
    if len(features) > 1 and torch.equal(lowest, highest):
        raise UserError(f"The {name} features are all the same, so a ranking would mean nothing.")


def block_rows(columns: int, device: torch.device) -> int:
    """Rows in a block of distances: enough for a fast product, few enough for little memory."""
    elements = 2**26 if device.type == "cuda" else 2**22
    return max(elements // columns, min(128, 2**25 // columns), 1)


class Distances:
    """From any features to a fixed set, in fp32.

    With visibilities, only the slices that both images show are compared, and their mean is
    scaled to the whole feature's length.
    """

    def __init__(self, features: Tensor, visibility: Tensor | None = None) -> None:
        # Far from the origin, |a|² + |b|² - 2ab would lose the difference in rounding.
        self._centre = features.mean(0)
        self._visibility = visibility
        self._features, self._squares = self._prepare(features, visibility)

    def __call__(self, features: Tensor, visibility: Tensor | None = None) -> Tensor:
        """[len(features), the fixed set]."""
        features, squares = self._prepare(features, visibility)
        if visibility is None or self._visibility is None:
            products = torch.addmm(self._squares.T, features, self._features.T, alpha=-2)
            return products.add_(squares).clamp_(min=0)
        total = (squares @ self._visibility.T).addmm_(visibility, self._squares.T)
        total.addmm_(features, self._features.T, alpha=-2).clamp_(min=0)
        shared = visibility @ self._visibility.T / visibility.shape[1]
        return total.div_(shared).masked_fill_(shared == 0, UNRELATED)

    def blocks(self, features: Tensor, visibility: Tensor | None = None) -> Iterator[Tensor]:
        step = block_rows(len(self._features), features.device)
        for start in range(0, len(features), step):
            rows = slice(start, start + step)
            yield self(features[rows], None if visibility is None else visibility[rows])

    def _prepare(self, features: Tensor, visibility: Tensor | None) -> tuple[Tensor, Tensor]:
        slices = 1 if visibility is None else visibility.shape[1]
        features = (features - self._centre).unflatten(1, (slices, -1))
        squares = torch.linalg.vector_norm(features, dim=2).square_()
        if visibility is not None:
            features, squares = features.mul_(visibility[..., None]), squares * visibility
        return features.flatten(1), squares
