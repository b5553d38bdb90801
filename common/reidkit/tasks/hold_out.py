"""Which people and images of a re-ID training set only validation sees."""

from typing import NamedTuple

import numpy as np

from reidkit.data.cache import Array
from reidkit.data.config import ReidDataConfig
from reidkit.data.datasets import Dataset, numbered, rows_by_identity
from reidkit.errors import UserError


class HoldOut(NamedTuple):
    classes: Array
    """The class of each training image, and -1 for the people held out."""
    people: Array
    """The rows of those people."""
    images: Array
    """Rows of the other people, each of whom keeps at least one image to train on."""


def hold_out(dataset: Dataset, config: ReidDataConfig) -> HoldOut:
    numbers = numbered([sample.identity for sample in dataset.split("train")])
    count, held = numbers.max() + 1, config.validation_identities
    if count - held < 2:
        raise UserError(
            f"{dataset.root} has {count} training identities and data.validation_identities "
            f"is {held}, which leaves fewer than 2 to train on."
        )
    kept = np.random.default_rng(config.seed).permutation(count) >= held
    classes = np.where(kept, kept.cumsum() - 1, -1)[numbers]
    rng, known = np.random.default_rng(config.seed), classes >= 0
    trained = (rows for rows in rows_by_identity(classes.tolist()) if known[rows[0]])
    spare = np.concatenate([rng.permutation(rows)[1:] for rows in trained])
    images = rng.permutation(spare)[: int(np.ceil(known.sum() * config.validation_images))]
    return HoldOut(classes, np.flatnonzero(~known), np.sort(images))
