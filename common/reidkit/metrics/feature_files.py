"""Anyone's features, from an .npz file."""

from pathlib import Path

import numpy as np
import torch

from reidkit.data.cache import Array
from reidkit.errors import UserError, blaming, some
from reidkit.metrics.distances import JUNK, Embedded

_SIDES = ("query", "gallery")


def read_features(path: Path, device: torch.device) -> tuple[Embedded, Embedded]:
    """The query and the gallery. Identities and cameras may be numbers or names."""
    fields = ("features", "ids", "cameras", "visibility")
    with blaming(f"{path}: cannot be read as an .npz file of plain arrays"), np.load(path) as file:
        wanted = {f"{side}_{field}" for side in _SIDES for field in fields}
        arrays = {name: file[name] for name in file.files if name in wanted}
        unknown = sorted(set(file.files) - wanted)
    for field in fields:
        lacking = [f"{side}_{field}" for side in _SIDES if f"{side}_{field}" not in arrays]
        # Cameras under another name would silently change the rule.
        misnamed = field == "cameras" and any("cam" in name.lower() for name in unknown)
        if lacking and (field in ("features", "ids") or len(lacking) == 1 or misnamed):
            others = f" It has {some(unknown)}." if unknown else ""
            raise UserError(f"{path} lacks the array {lacking[0]}.{others}")
    features = _matrices(path, arrays, "features")
    lengths = [len(matrix) for matrix in features]
    ids, cameras = (_numbers(path, arrays, field, lengths) for field in ("ids", "cameras"))
    columns = [features, ids, cameras]
    if "query_visibility" in arrays:
        columns.append(seen := _matrices(path, arrays, "visibility"))
        fits = [len(matrix) for matrix in seen] == lengths and not features[0].shape[1] % seen[
            0
        ].shape[1]
        if not fits or not all(((matrix >= 0) & (matrix <= 1)).all() for matrix in seen):
            raise UserError(
                f"{path}: visibility needs a row for each image, values from 0 to 1, and a number "
                "of columns that divides the features' length."
            )
    query, gallery = (
        Embedded(*(torch.from_numpy(array).to(device) for array in side))
        for side in zip(*columns, strict=True)
    )
    return query, gallery


def _matrices(path: Path, arrays: dict[str, Array], field: str) -> list[Array]:
    query, gallery = pair = [arrays[f"{side}_{field}"] for side in _SIDES]
    numeric = all(m.ndim == 2 and m.shape[1] and m.dtype.kind in "fiub" for m in pair)
    if not numeric or query.shape[1] != gallery.shape[1]:
        raise UserError(
            f"{path}: query_{field} {query.shape} and gallery_{field} {gallery.shape} must be "
            "matrices of numbers, with a row for each image and equally many columns."
        )
    return [np.ascontiguousarray(matrix, np.float32) for matrix in pair]


def _numbers(path: Path, arrays: dict[str, Array], field: str, lengths: list[int]) -> list[Array]:
    """Numbers both sides' values together, leaving the junk's as it is."""
    pair = []
    for side, length in zip(_SIDES, lengths, strict=True):
        values = arrays.get(f"{side}_{field}", np.zeros(length)).ravel()
        if len(values) != length:
            raise UserError(f"{path}: {side}_{field} has {len(values)} values for {length} images.")
        if (
            values.dtype.kind == "f"
            and not (np.isfinite(values) & (values == values.round())).all()
        ):
            raise UserError(f"{path}: {side}_{field} must be whole numbers or names.")
        pair.append((values.astype(np.int64) if values.dtype.kind == "f" else values).astype(str))
    names = np.concatenate(pair)
    numbers = np.where(names == str(JUNK), JUNK, np.unique(names, return_inverse=True)[1])
    return np.split(numbers.astype(np.int64), lengths[:1])
