"""Losses on a model's heads. An absent part has a weight of zero, so that shapes stay fixed."""

import torch
import torch.nn.functional as F
from torch import Tensor

from reidkit.devices import full_precision

UNCOVERED = -1


def _mean_where(values: Tensor, counted: Tensor | None) -> Tensor:
    if counted is None:
        return values.mean()
    return torch.where(counted, values, 0.0).sum() / counted.sum().clamp(min=1)


def softmax_loss(
    logits: Tensor, identities: Tensor, present: Tensor | None, smoothing: float
) -> Tensor:
    each = F.cross_entropy(logits.float(), identities, reduction="none", label_smoothing=smoothing)
    return _mean_where(each, present)


def triplet_loss(
    features: Tensor, identities: Tensor, present: Tensor | None, covers: Tensor | None = None
) -> Tensor:
    """Soft-margin batch-hard: softplus of the farthest match less the nearest other person."""
    with full_precision(features.device):
        features = features.float()
        squares = features.square().sum(1)
        distances = (squares[:, None] + squares - 2 * features @ features.T).clamp(min=1e-12).sqrt()
    matches, others = pairs(identities, present, covers)
    farthest = torch.where(matches, distances, 0.0).amax(1)
    nearest = torch.where(others, distances, 1e6).amin(1)
    return _mean_where(F.softplus(farthest - nearest), matches.any(1) & others.any(1))


def contrastive_loss(
    features: Tensor,
    identities: Tensor,
    present: Tensor | None,
    temperature: float,
    covers: Tensor | None = None,
) -> Tensor:
    """For each pair of one person's images: a softmax over cosines, against all other people."""
    with full_precision(features.device):
        directions = F.normalize(features.float())
        likeness = directions @ directions.T / temperature
    matches, others = pairs(identities, present, covers)
    rivals = torch.where(others, likeness, -1e4).logsumexp(1, keepdim=True)
    return _mean_where(F.softplus(rivals - likeness), matches)


def pairs(
    identities: Tensor, present: Tensor | None, covers: Tensor | None
) -> tuple[Tensor, Tensor]:
    """[B, B]: for each anchor, its matches and the other people, among the images present.

    `covers` [B] is the identity that hides part of each image, or `UNCOVERED`.
    """
    same = identities[:, None] == identities
    both = ~torch.eye(len(same), dtype=torch.bool, device=same.device)
    if present is not None:
        both = both & present & present[:, None]
    if covers is not None:
        # Like an occluded query, a covered image only looks among clear ones. As a candidate it
        # would be the hardest match, and its cover's person the nearest stranger: the triplet
        # loss could then only shrink the features.
        both = both & (covers == UNCOVERED) & (same | (covers[:, None] != identities))
    return same & both, ~same & both
