"""CMC, mAP and mINP. Only the matches' ranks matter, so the gallery is never sorted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reidkit.data.datasets import rows_by_identity
from reidkit.errors import UserError
from reidkit.metrics.distances import Distances, Embedded, refuse_degenerate
from reidkit.metrics.reranking import reranked_blocks

Scores = dict[str, Any]

CMC_RANKS = 20
SINGLE_SHOT_DRAWS = 100
CROSS_CAMERA = "matches from the query's own camera are left out"
ANY_CAMERA = "no cameras to tell apart: any other image of the person is a match"


def has_cameras(query: Embedded, gallery: Embedded) -> bool:
    return len(torch.cat([query.cameras, gallery.cameras]).unique()) > 1


def score(
    query: Embedded,
    gallery: Embedded,
    *,
    rerank: bool = False,
    single_shot: bool = False,
    images: Tensor | None = None,
) -> Scores:
    """Without cameras, `images` [Q + G] numbers the distinct images, so that none matches
    itself. By default, equal features are the same image."""
    return summarise(*rank(query, gallery, rerank=rerank, single_shot=single_shot, images=images))


def rank(
    query: Embedded, gallery: Embedded, *, rerank: bool, single_shot: bool, images: Tensor | None
) -> tuple[Tensor, str]:
    """Each query's outcome [Q, 4, draws] (see `_outcomes`), and the rule that found its matches."""
    refuse_degenerate(query.features, "query")
    refuse_degenerate(gallery.features, "gallery")
    rule = CROSS_CAMERA if has_cameras(query, gallery) else ANY_CAMERA
    if rule == ANY_CAMERA:
        if images is None:
            images = torch.cat([query.features, gallery.features]).unique(
                dim=0, return_inverse=True
            )[1]
        query = replace(query, cameras=images[: len(query)])
        gallery = replace(gallery, cameras=images[len(query) :])
    query, gallery = query.without_junk(), gallery.without_junk()
    if not len(query) or not len(gallery):
        raise UserError("Nothing is left to score once the junk (identity -1) is taken out.")
    if rerank:
        blocks = reranked_blocks(query, gallery)
    else:
        blocks = Distances(gallery.features, gallery.visibility).blocks(
            query.features, query.visibility
        )
    if not single_shot:
        return _outcomes(blocks, query, gallery)[..., None], rule
    distances = torch.cat(list(blocks))
    draws = [_outcomes(iter([distances[:, d]]), query, gallery[d]) for d in _one_of_each(gallery)]
    return torch.stack(draws, 2), rule


def summarise(outcomes: Tensor, rule: str) -> Scores:
    first, step, trapezoid, inverse_penalty = outcomes.double().unbind(1)
    scored = first > 0
    if not scored.any():
        raise UserError(f"No query has a match in the gallery ({rule}).")
    cmc = [(first[scored] <= k).double().mean().item() for k in range(1, CMC_RANKS + 1)]
    return {
        **{f"rank{k}": cmc[k - 1] for k in (1, 5, 10)},
        "mAP": step[scored].mean().item(),
        "mAP_trapezoid": trapezoid[scored].mean().item(),
        "mINP": inverse_penalty[scored].mean().item(),
        "queries_scored": int(scored.any(1).sum()),
        "queries_skipped": int((~scored.any(1)).sum()),
        "rule": rule,
        "cmc": cmc,
    }


class SameIdentity:
    """Finds each query's own images in a gallery."""

    def __init__(self, gallery: Embedded) -> None:
        self._ids, self._order = gallery.ids.sort(stable=True)
        self._cameras = gallery.cameras

    def __call__(self, ids: Tensor, cameras: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Gallery columns [Q, M], padded, and which of them are good and which are junk."""
        start, end = (torch.searchsorted(self._ids, ids, right=right) for right in (False, True))
        most = max(1, int((end - start).max()))
        places = start[:, None] + torch.arange(most, device=ids.device)
        own = places < end[:, None]
        columns = self._order[places.clamp(max=len(self._order) - 1)]
        same_camera = self._cameras[columns] == cameras[:, None]
        return columns, own & ~same_camera, own & same_camera


def _outcomes(blocks: Iterator[Tensor], query: Embedded, gallery: Embedded) -> Tensor:
    """[Q, 4]: the first match's rank (0 with no match), step AP, trapezoid AP and INP."""
    same_identity, outcomes, done = SameIdentity(gallery), [], 0
    for distances in blocks:
        asking = query[done : done + len(distances)]
        done += len(distances)
        columns, good, junk = same_identity(asking.ids, asking.cameras)
        ranks = _match_ranks(distances, columns, good, junk).double()
        found = torch.arange(1, ranks.shape[1] + 1, device=ranks.device)
        matches = good.sum(1, keepdim=True)
        share = (found <= matches).double() / matches.clamp(min=1)
        precision = found / ranks
        before = torch.where(ranks == 1, 1.0, (found - 1) / (ranks - 1).clamp(min=1))
        measures = (
            ranks[:, 0] * (matches[:, 0] > 0),
            (precision * share).sum(1),
            ((precision + before) / 2 * share).sum(1),
            (precision * (found == matches)).sum(1),
        )
        outcomes.append(torch.stack(measures, 1))
    return torch.cat(outcomes)


def _match_ranks(distances: Tensor, columns: Tensor, good: Tensor, junk: Tensor) -> Tensor:
    """[Q, M]: the i-th match's rank, from 1. In a tie the match comes last, whatever the order."""
    own = distances.gather(1, columns)
    matches = own.masked_fill(~good, torch.inf).sort(1).values

    def as_near(values: Tensor) -> Tensor:
        """How many `values` are no farther than each match."""
        bins = torch.searchsorted(matches, values)
        counts = bins.new_zeros(len(bins), matches.shape[1] + 1)
        return counts.scatter_add_(1, bins, bins.new_ones(()).expand_as(bins))[:, :-1].cumsum(1)

    others = as_near(distances) - as_near(own.masked_fill(~(good | junk), torch.inf))
    return others.clamp(min=0) + torch.arange(1, matches.shape[1] + 1, device=others.device)


def _one_of_each(gallery: Embedded) -> Iterator[Tensor]:
    rng, people = np.random.default_rng(0), rows_by_identity(gallery.ids.tolist())
    for _ in range(SINGLE_SHOT_DRAWS):
        drawn = [rows[rng.integers(len(rows))] for rows in people]
        yield torch.tensor(drawn, device=gallery.ids.device)
