"""An embedder's passes over whole splits, with its frozen steps cached."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from itertools import zip_longest

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from reidkit.data.cache import Array, Cached, cached_array
from reidkit.data.feeding import Batch, Split, in_order
from reidkit.data.labels import Scheme
from reidkit.devices import inference_batch
from reidkit.inference.embedder import Embedder
from reidkit.inference.folding import finalise
from reidkit.inference.parser import Parser
from reidkit.parallel import from_each, rank, world


def prepare(embedder: Embedder, images: Cached) -> Split:
    """The enlarged `images`, and their `masks` if the network wants any."""

    def cached(name: str, chunks: Iterator[Array], source: Cached, *inputs: object) -> Cached:
        inputs = (source.key, str(embedder.inference_dtype), *inputs)
        return cached_array(name, inputs, len(source.array), chunks)

    def through(step: Callable[[Tensor], Tensor], source: Cached) -> Iterator[Array]:
        for batch in in_order({"images": source.array}, embedder.batch_size, embedder.device):
            with embedder.inferring():
                output = step(batch["images"])
            yield output.cpu().numpy()

    def parsed(parser: Parser, scheme: Scheme) -> Iterator[Array]:
        parser = deepcopy(parser)  # A run in training has yet to save its parser.
        finalise(parser.network)
        yield from through(partial(parser.masks, scheme=scheme, size=embedder.mask_size), images)

    if embedder.enlarges:
        method = embedder.rdn.digest if embedder.rdn else "bicubic"
        enlarged = through(embedder.enlarge, images)
        images = cached("enlarged", enlarged, images, method, embedder.size)
    if embedder.parser is None or embedder.scheme is None:
        return {"images": images.array}
    settings = (embedder.parser.digest, embedder.scheme.name, embedder.mask_size)
    masks = cached("masks", parsed(embedder.parser, embedder.scheme), images, *settings)
    return {"images": images.array, "masks": masks.array}


def prepared_batches(embedder: Embedder, split: Split, rows: Array) -> Iterator[Batch]:
    size = inference_batch(embedder.device, embedder.size)
    with tqdm(total=len(rows), desc="embed", unit="image", leave=False, delay=1) as progress:
        for batch in in_order(split, size, embedder.device, rows):
            yield batch
            progress.update(len(batch["images"]))


def describe(embedder: Embedder, split: Split, rows: Array | None = None) -> Batch:
    """Processes share out whole batches, so that the features are exactly a single one's."""
    rows = np.arange(len(split["images"])) if rows is None else rows
    size = inference_batch(embedder.device, embedder.size)
    own = rows[np.arange(len(rows)) // size % world() == rank()]
    with embedder.inferring():
        batches = prepared_batches(embedder, split, own)
        outputs = [embedder.describe(batch["images"], batch.get("masks")) for batch in batches]
    if world() > 1:
        shares = from_each(
            [{name: value.cpu() for name, value in each.items()} for each in outputs]
        )
        outputs = [each for in_turn in zip_longest(*shares) for each in in_turn if each]
    return {
        name: torch.cat([each[name] for each in outputs]).to(embedder.device) for name in outputs[0]
    }
