"""Embedding a query and a gallery, and scoring the one against the other."""

import hashlib
from typing import NamedTuple

import torch
from torch import Tensor

from reidkit.data.cache import Array, Cached
from reidkit.data.datasets import Sample, numbered
from reidkit.inference.embedder import Embedder
from reidkit.metrics.distances import Embedded
from reidkit.metrics.parsing import by_name
from reidkit.metrics.retrieval import Scores, rank, summarise
from reidkit.tasks.embedding import describe, prepare


class Side(NamedTuple):
    """Some rows of a split."""

    samples: list[Sample]
    images: Cached
    rows: Array


def retrieve(
    embedder: Embedder,
    query: Side,
    gallery: Side,
    *,
    covered: Cached | None = None,
    rerank: bool = False,
    single_shot: bool = False,
) -> Scores:
    """`covered` is shown in place of the query's rows."""

    def number(names: list[str]) -> Tensor:
        """Once for both sides together."""
        return torch.from_numpy(numbered(names)).to(embedder.device)

    shown, rows = (covered, None) if covered else (query.images, query.rows)
    asking = describe(embedder, prepare(embedder, shown), rows)
    offered = describe(embedder, prepare(embedder, gallery.images), gallery.rows)
    chosen = [(side, row) for side in (query, gallery) for row in side.rows]
    ids = number([side.samples[row].identity for side, row in chosen])
    cameras = number([side.samples[row].camera for side, row in chosen])
    images = None
    if not cameras.any():  # By its pixels, an image is known under any name.
        images = number([hashlib.sha256(s.images.array[row]).hexdigest() for s, row in chosen])
    count = len(query.rows)
    outcomes, rule = rank(
        Embedded(asking["features"], ids[:count], cameras[:count], asking.get("visibility")),
        Embedded(offered["features"], ids[count:], cameras[count:], offered.get("visibility")),
        rerank=rerank,
        single_shot=single_shot,
        images=images,
    )
    scores = summarise(outcomes, rule)
    if embedder.scheme and "present" in asking:  # PADP's Tables 6 and 7.
        missing = ~torch.cat([asking["present"], offered["present"]])
        scores["missing"] = by_name(list(embedder.scheme.classes)[1:], missing.double().mean(0))
        if (lacking := outcomes[missing[:count].any(1)])[:, 0].any():
            scores["with_missing_parts"] = summarise(lacking, rule)
    return scores
