"""`reidkit.load`: a trained model that takes raw images."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from reidkit.data.cache import Array
from reidkit.data.feeding import take
from reidkit.data.images import as_rgb, in_chunks, pixels, read_image
from reidkit.errors import UserError
from reidkit.inference.embedder import Embedder
from reidkit.runs.evaluate import open_model

Picture = str | os.PathLike[str] | Image.Image | Array


class TrainedModel:
    """Resizes, enlarges, parses and flips exactly as its evaluation did."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder

    def embed(self, images: Picture | Iterable[Picture]) -> Array:
        """float32 [N, D], to be compared by Euclidean distance. A single image gives [1, D]."""
        return self.describe(images)["features"]

    def describe(self, images: Picture | Iterable[Picture]) -> dict[str, Array]:
        """`features`, and `present` and `visibility` where the model has them."""
        single = (
            isinstance(images, str | os.PathLike | Image.Image) or getattr(images, "ndim", 4) < 4
        )
        pictures: list[Any] = [images] if single else list(images)  # type: ignore[arg-type]
        if not pictures:
            raise UserError("There are no images to embed.")
        batches = list(self.batches(pictures))
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def batches(self, images: Sequence[Picture]) -> Iterator[dict[str, Array]]:
        """Like `describe`, a bounded batch at a time."""
        embedder = self.embedder
        for chunk in in_chunks(
            lambda i: pixels(_opened(i), embedder.stored), images, embedder.batch_size
        ):
            with embedder.inferring():
                outputs = embedder(take(np.stack(chunk), np.arange(len(chunk)), embedder.device))
            if not outputs["features"].isfinite().all():
                raise UserError("The model gives features that are not finite.")
            yield {name: value.cpu().numpy() for name, value in outputs.items()}


def load(
    path: str | os.PathLike[str], *overrides: str, device: str = "auto", trust_code: bool = False
) -> TrainedModel:
    """Opens a run folder or a model file. `overrides` are such as `test.flip=true`."""
    model = open_model(Path(path), [f"device={device}", *overrides], trust_code=trust_code)
    if not isinstance(model.pipeline, Embedder):
        raise UserError(f"{path} is a {model.config.task} run, not a re-ID model.")
    return TrainedModel(model.pipeline)


def _opened(picture: Picture) -> Image.Image:
    if isinstance(picture, str | os.PathLike):
        return read_image(Path(picture))
    return as_rgb(picture if isinstance(picture, Image.Image) else _from_array(np.asarray(picture)))


def _from_array(array: Array) -> Image.Image:
    if array.ndim == 3 and array.shape[2] > 4 and array.shape[0] <= 4:
        array = array.transpose(1, 2, 0)
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise UserError(
            f"An image must be [H, W], [H, W, channels] or [channels, H, W], not {array.shape}."
        )
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        array = (array * 255).round().astype(np.uint8)
    if array.dtype != np.uint8:
        raise UserError(
            f"An image must be uint8, uint16, or floats from 0 to 1, not {array.dtype} from "
            f"{array.min()} to {array.max()}."
        )
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
