"""Features of many files, written as they come."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from reidkit.data.cache import Array, write_rows
from reidkit.errors import UserError
from reidkit.files import atomic
from reidkit.serving.model import TrainedModel


def write_features(model: TrainedModel, paths: Sequence[Path], out: Path) -> None:
    """An .npz file of `paths` and `features`, and of `visibility` if the model matches by part."""
    if out.suffix != ".npz":
        raise UserError(f"--out must end in .npz, not {out}.")
    visibility: list[Array] = []

    def features() -> Iterator[Array]:
        for batch in model.batches(paths):
            visibility.extend([batch["visibility"]] if "visibility" in batch else [])
            yield batch["features"]

    with atomic(out) as file, ZipFile(file, "w") as archive:
        # `features` comes first, since going through it fills `visibility`.
        arrays = {"features": features(), "visibility": visibility, "paths": [np.array(paths, str)]}
        for name, chunks in arrays.items():
            if chunks:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    write_rows(member, name, len(paths), chunks)
