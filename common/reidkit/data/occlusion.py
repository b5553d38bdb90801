"""Covering part of each query with part of another image."""

from collections.abc import Iterator

import numpy as np

from reidkit.data.cache import Array, Cached, cached_array

SEED = 0


def occlude(images: Cached, rows: Array, covers: Cached, cover_rows: Array) -> Cached:
    """The `rows` of `images`. 30 to 50% of each, from the top, bottom, left or right with equal
    chance, is replaced by the same region of a random one of the `cover_rows` of `covers`."""

    def covered() -> Iterator[Array]:
        rng = np.random.default_rng(SEED)
        for row in rows:
            side, share = rng.integers(4), rng.uniform(0.3, 0.5)
            image, cover = images.array[row].copy(), covers.array[rng.choice(cover_rows)]
            length = round(share * image.shape[1 + side // 2])
            edge = slice(-length, None) if side % 2 else slice(length)
            region = np.s_[:, :, edge] if side // 2 else np.s_[:, edge]
            image[region] = cover[region]
            yield image[None]

    inputs = (images.key, rows.tolist(), covers.key, cover_rows.tolist(), SEED)
    return cached_array("occluded", inputs, len(rows), covered())
