"""Learning to tell people apart, and scoring the retrieval of unseen ones."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reidkit.data.augment import augment
from reidkit.data.cache import Array, Cached
from reidkit.data.datasets import ReidDataset, Sample, draw_queries, numbered, rows_by_identity
from reidkit.data.discovery import find_reid
from reidkit.data.feeding import Batch, Split
from reidkit.data.images import decode, sampled_sizes
from reidkit.data.occlusion import occlude
from reidkit.data.sampling import identity_batches
from reidkit.data.view import View
from reidkit.devices import inferring
from reidkit.errors import UserError, some
from reidkit.files import digest
from reidkit.inference.embedder import Embedder
from reidkit.metrics.distances import Embedded
from reidkit.metrics.parsing import by_name
from reidkit.metrics.retrieval import rank, summarise
from reidkit.models.contracts import Head
from reidkit.models.losses import softmax_loss, triplet_loss
from reidkit.parallel import whole_batch
from reidkit.tasks.config import ReidConfig
from reidkit.tasks.embedding import describe, prepare, prepared_batches
from reidkit.tasks.task import Scores, Task, stored_size


class ReidTask(Task[ReidConfig, Embedder]):
    dataset: ReidDataset

    def __init__(self, config: ReidConfig) -> None:
        self.dataset = find_reid(config.data)
        wants_classic = config.data.protocol != "767/700" and self.dataset.name == "CUHK03"
        if (wants_classic or config.data.splits > 1) and not self.dataset.classic_split:
            raise UserError(
                f"{self.dataset.root} has no classic protocol, which needs cuhk-03.mat. "
                "For this dataset, set data.protocol=767/700 and data.splits=1."
            )
        height, width = config.model.size
        if width is None:
            sizes = sampled_sizes(self.dataset.paths("train"), 1_024)
            width = int(
                np.clip(8 * round(height / np.mean(sizes[:, 0] / sizes[:, 1]) / 8), 32, 4096)
            )
            model = config.model.model_copy(update={"size": (height, width)})
            config = config.model_copy(update={"model": model})
        self.config = self._with_stored_size(config, (height, width))
        self._decoded: dict[str, Cached] = {}

    @staticmethod
    def assemble(config: ReidConfig, identities: int, upstream: Mapping[str, Any]) -> Embedder:
        return Embedder(
            config.model,
            identities,
            stored_size(config),
            enlarges=config.upscale != "none",
            flip=config.test.flip,
            parser=upstream.get("parser"),
            rdn=upstream.get("rdn"),
        )

    def read_files(self) -> None:
        for name in self.dataset.splits:
            self.images(name)
        self.dataset.refuse_unmatched()

    def images(self, split: str) -> Cached:
        if split not in self._decoded:
            self._decoded[split] = decode(self.dataset.paths(split), self.stored_size)
        return self._decoded[split]

    @cached_property
    def _identities(self) -> Array:
        """The class of each training image, and -1 for the people held out."""
        numbers = numbered([sample.identity for sample in self.dataset.split("train")])
        count, held = numbers.max() + 1, self.config.data.validation_identities
        if count - held < 2:
            raise UserError(
                f"{self.dataset.root} has {count} training identities and "
                f"data.validation_identities is {held}, which leaves fewer than 2 to train on."
            )
        kept = np.random.default_rng(self.config.data.seed).permutation(count) >= held
        classes: Array = np.where(kept, kept.cumsum() - 1, -1)[numbers]
        return classes

    @cached_property
    def _held_images(self) -> Array:
        """Images of trained identities, each of whom keeps at least one."""
        rng, known = np.random.default_rng(self.config.data.seed), self._identities >= 0
        people = (rows for rows in rows_by_identity(self._identities.tolist()) if known[rows[0]])
        spare = np.concatenate([rng.permutation(rows)[1:] for rows in people])
        count = int(np.ceil(known.sum() * self.config.data.validation_images))
        return np.sort(rng.permutation(spare)[:count])

    @cached_property
    def held_out(self) -> Array:
        return np.union1d(self._held_images, np.flatnonzero(self._identities < 0))

    def people(self) -> list[str]:
        samples = self.dataset.split("train")
        people = rows_by_identity(self._identities.tolist())
        return [_mark(samples[rows[0]]) for rows in people if self._identities[rows[0]] >= 0]

    def refuse_known_people(self, marks: list[str]) -> None:
        tested, trained = self.dataset.split("query") + self.dataset.split("gallery"), set(marks)
        if known := sorted({sample.identity for sample in tested if _mark(sample) in trained}):
            raise UserError(
                f"The model was trained on test identities of {self.dataset.root}: {some(known)}. "
                "Use it only with the split that it was trained for."
            )

    def training_data(self, pipeline: Embedder) -> Split:
        return prepare(pipeline, self.images("train")) | {"identities": self._identities}

    def batches(self, batch_size: int) -> Iterator[Array]:
        if not (instances := self.config.loss.instances):
            return super().batches(batch_size)
        identities = self._identities[self.rows]
        return identity_batches(self.rows, identities, batch_size, instances, self.config.seed)

    def loss(self, pipeline: Embedder, batch: Batch) -> dict[str, Tensor]:
        view = augment(View.of(batch["images"], batch.get("masks")), self.config.augment)
        heads = {
            name: Head._make(None if each is None else whole_batch(each) for each in head)
            for name, head in pipeline.network(view).items()
        }
        identities, config = whole_batch(batch["identities"]), self.config.loss
        losses = {}
        for name, (logits, features, present) in heads.items():
            losses[name] = softmax_loss(logits, identities, present, config.label_smoothing)
            if config.triplet and features is not None:
                triplet = triplet_loss(features, identities, present)
                losses[f"{name} triplet"] = config.triplet * triplet
        return losses | pipeline.network.losses(heads, identities)

    def validate(self, pipeline: Embedder) -> dict[str, float]:
        scores = self._classify_held_images(pipeline) if len(self._held_images) else {}
        if self.config.data.validation_identities:
            split, rows = "train", np.flatnonzero(self._identities < 0)
        elif "val" in self.dataset.splits:
            split, rows = "val", np.arange(len(self.dataset.split("val")))
        else:
            return scores
        is_query = draw_queries([self.dataset.split(split)[r] for r in rows], self.config.data.seed)
        if not is_query.any():
            raise UserError("No identity held out for validation has two images. Hold out more.")
        sides = [(self.images(split), split, rows[side]) for side in (is_query, ~is_query)]
        retrieval = self._retrieve(pipeline, sides)
        return scores | {name: retrieval[name] for name in ("mAP", "rank1")}

    def evaluate(self, pipeline: Embedder) -> Scores:
        test, images = self.config.test, {name: self.images(name) for name in ("query", "gallery")}
        if test.occlude:
            images["query"] = occlude(images["query"], self.images("train"))
        sides = [(each, name, np.arange(len(each.array))) for name, each in images.items()]
        classic = self.dataset.classic_split
        scores = self._retrieve(pipeline, sides, rerank=test.rerank, single_shot=bool(classic))
        splits = {"splits": [classic], "splits_averaged": 1} if classic else {}
        return scores | self.dataset.describe() | splits | {"test": test.model_dump()}

    def _classify_held_images(self, pipeline: Embedder) -> dict[str, float]:
        totals = torch.zeros(2, device=pipeline.device)
        with inferring(pipeline):
            for batch in prepared_batches(
                pipeline, self.training_data(pipeline), self._held_images
            ):
                heads = pipeline.network(View.of(batch["images"], batch.get("masks")))
                logits, identities = next(iter(heads.values())).logits, batch["identities"]
                totals[0] += softmax_loss(logits, identities, None, 0) * len(identities)
                totals[1] += (logits.argmax(1) == identities).sum()
        return dict(
            zip(("loss", "accuracy"), (totals / len(self._held_images)).tolist(), strict=True)
        )

    def _retrieve(
        self,
        pipeline: Embedder,
        sides: Sequence[tuple[Cached, str, Array]],
        *,
        rerank: bool = False,
        single_shot: bool = False,
    ) -> Scores:
        """Scores the query and the gallery, each given as images, their split, and rows of it."""
        outputs = [describe(pipeline, prepare(pipeline, images), rows) for images, _, rows in sides]
        chosen = [(split, row) for _, split, rows in sides for row in rows]
        samples = [self.dataset.splits[split][row] for split, row in chosen]

        def number(names: list[str]) -> Tensor:
            return torch.from_numpy(numbered(names)).to(pipeline.device)

        lengths = [len(rows) for _, _, rows in sides]
        ids = number([sample.identity for sample in samples]).split(lengths)
        cameras = number([sample.camera for sample in samples])
        query, gallery = (
            Embedded(output["features"], own_ids, own_cameras, output.get("visibility"))
            for output, own_ids, own_cameras in zip(
                outputs, ids, cameras.split(lengths), strict=True
            )
        )
        images = None
        if not cameras.any():  # By its pixels, an image is known under any name.
            images = number(
                [hashlib.sha256(self.images(s).array[r]).hexdigest() for s, r in chosen]
            )
        outcomes, rule = rank(query, gallery, rerank=rerank, single_shot=single_shot, images=images)
        scores = summarise(outcomes, rule)
        if pipeline.scheme and "present" in outputs[0]:
            missing = ~torch.cat([output["present"] for output in outputs])
            scores["missing"] = by_name(list(pipeline.scheme.classes)[1:], missing.double().mean(0))
            if (lacking := outcomes[missing[: len(query)].any(1)])[:, 0].any():
                scores["with_missing_parts"] = summarise(lacking, rule)
        return scores


def _mark(sample: Sample) -> str:
    """Recognises an image again, without giving away its person's name."""
    return digest(sample.identity, sample.path.name, sample.path.stat().st_size)[:12]
