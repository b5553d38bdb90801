"""The nearest gallery images, with the gallery's features kept on disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reidkit.data.cache import Array, cached_array, files_digest
from reidkit.data.feeding import in_order
from reidkit.metrics.distances import Distances
from reidkit.serving.model import TrainedModel

_QUERIES_AT_ONCE, _GALLERY_AT_ONCE = 2_048, 8_192


def search(
    model: TrainedModel, queries: Sequence[Path], gallery: Sequence[Path], top: int
) -> list[dict[str, Any]]:
    """Each query with its matches. A query that lies in the gallery is not its own match."""
    offered, results = _gallery_features(model, gallery), []
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        paths = queries[start : start + _QUERIES_AT_ONCE]
        nearest = _nearest(model.describe(paths), offered, top + 1, model.embedder.device)
        for path, distances, rows in zip(paths, *(each.tolist() for each in nearest), strict=True):
            matches = [
                {"path": str(gallery[row]), "distance": distance}
                for distance, row in zip(distances, rows, strict=True)
                if not gallery[row].samefile(path)
            ]
            results.append({"query": str(path), "matches": matches[:top]})
    return results


def _gallery_features(model: TrainedModel, gallery: Sequence[Path]) -> Array:
    """[G, D + K]: each feature with its visibility, if any, behind it."""
    inputs = (
        files_digest(gallery),
        model.embedder.digest,
        str(model.embedder.inference_dtype),
    )
    chunks = (
        np.hstack([batch[name] for name in ("features", "visibility") if name in batch])
        for batch in model.batches(gallery)
    )
    return cached_array("gallery", inputs, len(gallery), chunks).array


def _nearest(
    asking: dict[str, Array], offered: Array, top: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Distances and gallery rows [Q, top]."""
    tensors = {name: torch.from_numpy(array).to(device) for name, array in asking.items()}
    features, visibility = tensors["features"], tensors.get("visibility")
    best, rows, done = features[:, :0], features[:, :0].long(), 0
    for batch in in_order({"rows": offered}, _GALLERY_AT_ONCE, device):
        own, seen = batch["rows"].tensor_split([features.shape[1]], 1)
        distances = Distances(own, None if visibility is None else seen)(features, visibility)
        near, columns = distances.topk(min(top, len(own)), largest=False)
        best, order = torch.cat([best, near], 1).sort(stable=True)
        best, rows = best[:, :top], torch.cat([rows, columns + done], 1).gather(1, order[:, :top])
        done += len(own)
    return best.sqrt(), rows
