"""k-reciprocal re-ranking (Zhong et al., 2017), with no matrix of all images by all images."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from reidkit.metrics.distances import UNRELATED, Distances, Embedded

K1, K2, LAMBDA = 20, 6, 0.3


class Sparse(NamedTuple):
    """A matrix as its entries, in row order."""

    rows: Tensor
    columns: Tensor
    values: Tensor

    def starts(self, count: int) -> Tensor:
        """[count + 1]: where each row's entries begin."""
        return torch.searchsorted(self.rows, torch.arange(count + 1, device=self.rows.device))


def reranked_blocks(query: Embedded, gallery: Embedded) -> Iterator[Tensor]:
    """Blocks [queries, G] of the Jaccard distance, mixed with the scaled original one."""
    features = torch.cat([query.features, gallery.features])
    visibility = None
    if query.visibility is not None and gallery.visibility is not None:
        visibility = torch.cat([query.visibility, gallery.visibility])
    count, distances = len(features), Distances(features, visibility)
    neighbours, scales = _nearest(distances.blocks(features, visibility), min(K1 + 1, count))
    encoded = _average(_encode(neighbours, features, visibility, scales), neighbours[:, :K2])
    del features
    in_gallery = encoded.rows >= len(query)
    order = encoded.columns[in_gallery].argsort(stable=True)
    rows, columns, values = (part[in_gallery][order] for part in encoded)
    by_column = Sparse(columns, rows - len(query), values)
    row_starts, column_starts = encoded.starts(count), by_column.starts(count)
    done = 0
    for block in distances.blocks(query.features, query.visibility):
        overlap = block.new_zeros(len(block), len(gallery))
        own = slice(int(row_starts[done]), int(row_starts[done + len(block)]))
        for asked, found in _joined(encoded.columns[own], column_starts):
            cells = (encoded.rows[own][asked] - done) * len(gallery) + by_column.columns[found]
            shared = torch.minimum(encoded.values[own][asked], by_column.values[found])
            overlap.view(-1).index_add_(0, cells, shared)
        jaccard = 1 - overlap / (2 - overlap)
        yield jaccard.lerp_(block[:, len(query) :] / scales[done : done + len(block), None], LAMBDA)
        done += len(block)


def _nearest(blocks: Iterator[Tensor], k: int) -> tuple[Tensor, Tensor]:
    """Each image's k nearest [N, k], itself first, and its largest distance [N]."""
    neighbours, scales, done = [], [], 0
    for block in blocks:
        farthest = block.amax(1)
        if (farthest >= UNRELATED).any():
            farthest = block.masked_fill(block >= UNRELATED, 0).amax(1)
        scales.append(farthest.clamp(min=1e-30))
        block.diagonal(done).fill_(-1)  # A copy of an image must not take its place.
        neighbours.append(block.topk(k, largest=False).indices)
        done += len(block)
    return torch.cat(neighbours), torch.cat(scales)


def _reciprocal(neighbours: Tensor) -> Tensor:
    """[N, k]: the neighbours that have the image among their own, and -1 for the others."""
    images = torch.arange(len(neighbours), device=neighbours.device)
    mutual = [(neighbours[column] == images[:, None]).any(1) for column in neighbours.T]
    return torch.where(torch.stack(mutual, 1), neighbours, -1)


def _encode(
    neighbours: Tensor, features: Tensor, visibility: Tensor | None, scales: Tensor
) -> Sparse:
    """Eq. 4 and 7: each image as weights, summing to 1, on its expanded reciprocal neighbours."""
    full, half = _reciprocal(neighbours), _reciprocal(neighbours[:, : round(K1 / 2) + 1])
    pieces, step = [], max(16, 2**17 // features.shape[1])
    for start in range(0, len(full), step):
        own = full[start : start + step]
        offered = torch.where(own[..., None] >= 0, half[own], -1)
        known = (offered[..., None] == own[:, None, None]).any(3) & (offered >= 0)
        accepted = 3 * known.sum(2) > 2 * (offered >= 0).sum(2)
        members = torch.cat([own, torch.where(accepted[..., None], offered, -1).flatten(1)], 1)
        members = members.sort(1).values
        distinct = members.diff(dim=1, prepend=torch.full_like(members[:, :1], -1)) > 0
        rows, columns = distinct.nonzero()[:, 0] + start, members[distinct]
        gaps = (features[rows] - features[columns]).square_()
        if visibility is not None:
            shared = visibility[rows] * visibility[columns]
            gaps = gaps.unflatten(1, (shared.shape[1], -1)).sum(2) * shared
            gaps /= shared.mean(1, keepdim=True).clamp(min=1e-30)
        pieces.append((rows, columns, (-gaps.sum(1) / scales[rows]).exp()))
    rows, columns, weights = (torch.cat(part) for part in zip(*pieces, strict=True))
    return Sparse(
        rows, columns, weights / torch.zeros_like(scales).index_add_(0, rows, weights)[rows]
    )


def _average(encoded: Sparse, neighbours: Tensor) -> Sparse:
    """Eq. 11: each row becomes the mean of its nearest images' rows."""
    (count, k), pieces, step = neighbours.shape, [], 4_096
    starts = encoded.starts(count)
    for start in range(0, count, step):
        pairs = zip(*_joined(neighbours[start : start + step].flatten(), starts), strict=True)
        asked, found = map(torch.cat, pairs)
        cells = (asked // k + start) * count + encoded.columns[found]
        cells, places = cells.unique(return_inverse=True)
        sums = encoded.values.new_zeros(len(cells)).index_add_(0, places, encoded.values[found])
        pieces.append((cells // count, cells % count, sums / k))
    return Sparse(*(torch.cat(part) for part in zip(*pieces, strict=True)))


def _joined(wanted: Tensor, starts: Tensor, limit: int = 2**22) -> Iterator[tuple[Tensor, Tensor]]:
    """Pairs each of the `wanted` rows with each of its entries, about `limit` pairs at a time.

    Yields places in `wanted` and places among the entries.
    """
    first, lengths = starts[wanted], starts[wanted + 1] - starts[wanted]
    sizes = (lengths.cumsum(0) // limit).unique_consecutive(return_counts=True)[1].tolist()
    for places in torch.arange(len(wanted), device=wanted.device).split(sizes):
        counts = lengths[places]
        which = torch.repeat_interleave(counts)
        shifts = first[places] - (counts.cumsum(0) - counts)
        yield places[which], torch.arange(len(which), device=which.device) + shifts[which]
