"""Covering part of each query with part of another image."""

from collections.abc import Iterator

import numpy as np

from reidkit.data.cache import Array, Cached, cached_array

SEED = 0


def occlude(images: Cached, covers: Cached) -> Cached:
    """30 to 50% of each image, from the top, bottom, left or right with equal chance, is replaced
    by the same region of a random one of `covers`."""

    def covered() -> Iterator[Array]:
        rng = np.random.default_rng(SEED)
        for stored in images.array:
            side, share = rng.integers(4), rng.uniform(0.3, 0.5)
            image, cover = stored.copy(), covers.array[rng.integers(len(covers.array))]
            length = round(share * image.shape[1 + side // 2])
            edge = slice(-length, None) if side % 2 else slice(length)
            region = np.s_[:, :, edge] if side // 2 else np.s_[:, edge]
            image[region] = cover[region]
            yield image[None]

    return cached_array("occluded", (images.key, covers.key, SEED), len(images.array), covered())
