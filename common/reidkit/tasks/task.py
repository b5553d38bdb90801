"""What the loop needs from a job."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from reidkit.data.cache import Array
from reidkit.data.datasets import Dataset
from reidkit.data.feeding import Batch, Split
from reidkit.data.images import sampled_sizes
from reidkit.data.sampling import shuffled_batches
from reidkit.inference.pipeline import Pipeline
from reidkit.metrics.retrieval import Scores
from reidkit.tasks.config import TaskConfig


class Task[Config: TaskConfig, Net: Pipeline](ABC):
    """Making one finds its dataset and fills in the settings that follow from it."""

    config: Config
    dataset: Dataset

    @abstractmethod
    def __init__(self, config: Config) -> None: ...

    @staticmethod
    @abstractmethod
    def assemble(config: Config, identities: int, upstream: Mapping[str, Any]) -> Net:
        """An untrained pipeline around the frozen `upstream` stages."""

    @abstractmethod
    def read_files(self) -> None:
        """Decodes every file, so that a fault shows before any training."""

    @abstractmethod
    def training_data(self, pipeline: Net) -> Split: ...

    @abstractmethod
    def loss(self, pipeline: Net, batch: Batch, scale: float = 1) -> dict[str, Tensor]:
        """Named losses, to be summed, at `scale` times the input size.

        This is captured in a graph: fixed shapes, no `.item()`.
        """

    @abstractmethod
    def validate(self, pipeline: Net) -> dict[str, float]:
        """Scores on what training holds out, never on the test set."""

    @abstractmethod
    def evaluate(self, pipeline: Net) -> Scores: ...

    def people(self) -> list[str]:
        """A mark for each identity that the network learns to name."""
        return []

    def refuse_known_people(self, marks: list[str]) -> None:  # noqa: B027
        """Stops an evaluation on people whom the network was trained on."""

    @cached_property
    def held_out(self) -> Array:
        """The rows of the training set that only validation sees."""
        count, data = len(self.dataset.split("train")), self.config.data
        order = np.random.default_rng(data.seed).permutation(count)
        return np.sort(order[: min(count - 1, int(np.ceil(count * data.validation_images)))])

    @cached_property
    def rows(self) -> Array:
        """The rows of the training data to learn from."""
        return np.setdiff1d(np.arange(len(self.dataset.split("train"))), self.held_out)

    @property
    def validates(self) -> bool:
        return len(self.held_out) > 0 or "val" in self.dataset.splits

    def batches(self, batch_size: int) -> Iterator[Array]:
        return shuffled_batches(self.rows, batch_size, self.config.seed)

    @property
    def stored_size(self) -> tuple[int, int]:
        return stored_size(self.config)

    def _with_stored_size(self, config: Config, largest: tuple[int, int]) -> Config:
        if config.data.size:
            return config
        median = np.median(sampled_sizes(self.dataset.paths("train")), 0)
        size = tuple(median.clip(8, largest).astype(int).tolist())
        return config.model_copy(update={"data": config.data.model_copy(update={"size": size})})


def stored_size(config: TaskConfig) -> tuple[int, int]:
    assert config.data.size, "A task sets the size when it finds its dataset."
    return config.data.size
