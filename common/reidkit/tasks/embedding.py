"""An embedder's passes over whole splits, with its frozen steps cached."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from tqdm import tqdm

from reidkit.data.cache import Array, Cached, cached_array
from reidkit.data.feeding import Batch, Split, in_order
from reidkit.devices import inference_batch, inference_dtype, inferring
from reidkit.inference.embedder import Embedder


def prepare(embedder: Embedder, images: Cached) -> Split:
    """The enlarged `images`, and their `masks` if the network wants any."""

    def apply(
        name: str, step: Callable[[Tensor], Tensor | None], source: Cached, *inputs: object
    ) -> Cached:
        def chunks() -> Iterator[Array]:
            for batch in in_order({"images": source.array}, embedder.batch_size, embedder.device):
                with inferring(embedder):
                    output = step(batch["images"])
                assert output is not None
                yield output.cpu().numpy()

        inputs = (source.key, str(inference_dtype(embedder.device)), *inputs)
        return cached_array(name, inputs, len(source.array), chunks())

    if embedder.enlarges:
        method = embedder.rdn.digest if embedder.rdn else "bicubic"
        images = apply("enlarged", embedder.enlarge, images, method, embedder.size)
    if embedder.parser is None or embedder.scheme is None:
        return {"images": images.array}
    settings = (embedder.parser.digest, embedder.scheme.name, embedder.mask_size)
    return {
        "images": images.array,
        "masks": apply("masks", embedder.masks, images, *settings).array,
    }


def prepared_batches(embedder: Embedder, split: Split, rows: Array | None) -> Iterator[Batch]:
    total = len(split["images"] if rows is None else rows)
    size = inference_batch(embedder.device, embedder.size)
    with tqdm(total=total, desc="embed", unit="image", leave=False, delay=1) as progress:
        for batch in in_order(split, size, embedder.device, rows):
            yield batch
            progress.update(len(batch["images"]))


def describe(embedder: Embedder, split: Split, rows: Array | None = None) -> Batch:
    outputs = defaultdict(list)
    with inferring(embedder):
        for batch in prepared_batches(embedder, split, rows):
            for name, value in embedder.describe(batch["images"], batch.get("masks")).items():
                outputs[name].append(value)
    return {name: torch.cat(values) for name, values in outputs.items()}
