"""Learning to enlarge images four times."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reidkit.data.augment import augment
from reidkit.data.cache import Array, cached_array, files_digest
from reidkit.data.discovery import find_images
from reidkit.data.feeding import Batch, Split, in_order
from reidkit.data.images import in_chunks, read_image
from reidkit.data.view import View
from reidkit.devices import inference_batch
from reidkit.inference.pipeline import quantise
from reidkit.inference.upscaler import SCALE, Upscaler, bicubic
from reidkit.metrics.psnr import luma_error, psnr
from reidkit.metrics.retrieval import Scores
from reidkit.parallel import whole_batch
from reidkit.tasks.config import SuperResolutionConfig
from reidkit.tasks.task import Task


class SuperResolutionTask(Task[SuperResolutionConfig, Upscaler]):
    def __init__(self, config: SuperResolutionConfig) -> None:
        self.config, self.dataset = config, find_images(config.data)
        self._size = (config.tiles.side, config.tiles.side)

    @staticmethod
    def assemble(
        config: SuperResolutionConfig, identities: int, upstream: Mapping[str, Any]
    ) -> Upscaler:
        return Upscaler(config.model)

    def read_files(self) -> None:
        for name in self.dataset.splits:
            self._tiles(name)

    def training_data(self, pipeline: Upscaler) -> Split:
        return self._tiles("train")

    @cached_property
    def rows(self) -> Array:
        return self._tiles_of(super().rows)

    def loss(self, pipeline: Upscaler, batch: Batch, scale: float = 1) -> dict[str, Tensor]:
        view = augment(View.of(batch["images"], scale=scale), self.config.augment)
        truth = view.images(self._size)
        errors = (pipeline.network(_shrunk(truth)).float() - truth).abs().mean((1, 2, 3))
        return {"l1": whole_batch(errors).mean()}

    def validate(self, pipeline: Upscaler) -> dict[str, float]:
        return self._compare(pipeline, self._tiles("train"), self._tiles_of(self.held_out))

    def evaluate(self, pipeline: Upscaler) -> Scores:
        return self._compare(pipeline, self._tiles("test"), None) | self.dataset.describe()

    def _compare(self, pipeline: Upscaler, split: Split, rows: Array | None) -> dict[str, float]:
        """PSNR of the mean squared error over all tiles, since a flat tile's own is boundless."""
        errors, device = [], pipeline.device
        with pipeline.inferring():
            for batch in in_order(split, inference_batch(device, self._size), device, rows):
                small = _shrunk(truth := batch["images"] / 255)
                both = (quantise(each) / 255 for each in (pipeline(small), bicubic(small, SCALE)))
                errors.append(torch.stack([luma_error(each, truth, SCALE) for each in both], 1))
        return dict(
            zip(("PSNR", "PSNR_bicubic"), psnr(torch.cat(errors).mean(0)).tolist(), strict=True)
        )

    def _tiles_of(self, images: Array) -> Array:
        count = self.config.tiles.per_image
        return np.ravel(images[:, None] * count + np.arange(count))

    def _tiles(self, name: str) -> Split:
        paths, tiles, seed = self.dataset.paths(name), self.config.tiles, self.config.data.seed

        def cut(numbered: tuple[int, Path]) -> Array:
            image = np.asarray(read_image(numbered[1])).transpose(2, 0, 1)
            padding = [(0, max(0, tiles.side - side)) for side in image.shape[1:]]
            image = np.pad(image, [(0, 0), *padding], "symmetric")
            room = np.array(image.shape[1:]) - tiles.side + 1
            corners = np.random.default_rng([seed, numbered[0]]).integers(
                room, size=(tiles.per_image, 2)
            )
            return np.stack([image[:, y : y + tiles.side, x : x + tiles.side] for y, x in corners])

        inputs = (files_digest(paths), tiles.model_dump(), seed)
        chunks = map(np.concatenate, in_chunks(cut, list(enumerate(paths)), 4))
        return {"images": cached_array("tiles", inputs, len(paths) * tiles.per_image, chunks).array}


def _shrunk(images: Tensor) -> Tensor:
    """A quarter of the size, in 8 bits like a real image."""
    return quantise(bicubic(images, 1 / SCALE)) / 255
