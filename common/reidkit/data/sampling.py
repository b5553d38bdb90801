"""Which rows make each batch. An epoch depends only on the seed and its number."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from reidkit.data.cache import Array
from reidkit.data.datasets import rows_by_identity
from reidkit.errors import UserError


def shuffled_batches(rows: Array, batch_size: int, seed: int) -> Iterator[Array]:
    """Every row once in each epoch. Batches run on across epochs, so that all have one shape."""
    waiting = rows[:0]
    for epoch in count():
        waiting = np.concatenate([waiting, np.random.default_rng([seed, epoch]).permutation(rows)])
        while len(waiting) >= batch_size:
            yield waiting[:batch_size]
            waiting = waiting[batch_size:]


def identity_batches(
    rows: Array, identities: Array, batch_size: int, instances: int, seed: int
) -> Iterator[Array]:
    """Batches of distinct identities with `instances` images each, as losses on pairs need."""
    people = [rows[own] for own in rows_by_identity(identities.tolist())]
    per_batch = batch_size // instances
    if len(people) < per_batch:
        raise UserError(
            f"A batch needs {per_batch} identities, but the training set has {len(people)}. "
            "Lower train.batch_size."
        )
    # An identity comes up in proportion to its images, which it deals out in turn.
    chances = np.array([max(len(own), instances) for own in people], float)
    chances /= chances.sum()
    rng = np.random.default_rng(seed)
    decks = [_dealt(own, instances, rng) for own in people]
    return (
        np.concatenate([next(decks[p]) for p in rng.choice(len(people), per_batch, False, chances)])
        for _ in count()
    )


def _dealt(rows: Array, hand: int, rng: np.random.Generator) -> Iterator[Array]:
    while True:
        deck = np.resize(rng.permutation(rows), max(hand, len(rows) - len(rows) % hand))
        yield from deck.reshape(-1, hand)


def from_step(batches: Iterator[Array], step: int) -> Iterator[Array]:
    """The batches that an unbroken run would see from `step` on."""
    return islice(batches, step, None)
