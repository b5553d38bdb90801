"""Learning to tell people apart, and scoring the retrieval of unseen ones."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reidkit.data.augment import augment, of_covers
from reidkit.data.cache import Array, Cached
from reidkit.data.datasets import ReidDataset, Sample, draw_queries
from reidkit.data.discovery import find_reid
from reidkit.data.feeding import Batch, Split
from reidkit.data.images import decode, sampled_sizes
from reidkit.data.occlusion import occlude
from reidkit.data.sampling import identity_batches
from reidkit.data.view import View
from reidkit.errors import UserError, some
from reidkit.files import digest
from reidkit.inference.embedder import Embedder
from reidkit.metrics.retrieval import Scores
from reidkit.models.contracts import Head
from reidkit.models.losses import UNCOVERED, contrastive_loss, softmax_loss, triplet_loss
from reidkit.parallel import whole_batch
from reidkit.tasks.config import ReidConfig
from reidkit.tasks.embedding import prepare, prepared_batches
from reidkit.tasks.hold_out import HoldOut, hold_out
from reidkit.tasks.retrieving import Side, retrieve
from reidkit.tasks.task import Task, stored_size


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
            aspect = np.mean(sizes[:, 0] / sizes[:, 1])
            width = int(np.clip(8 * round(height / aspect / 8), 32, 4096))
            model = config.model.model_copy(update={"size": (height, width)})
            config = config.model_copy(update={"model": model})
        self.config = self._with_stored_size(config, (height, width))
        self._decoded: dict[str, Cached] = {}
        if config.test.split == "validation" and not self.holds_people_out:
            raise UserError(
                f"test.split is validation, but no identities of {self.dataset.root} are held "
                "out. Train with data.validation_identities."
            )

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
    def _held(self) -> HoldOut:
        return hold_out(self.dataset, self.config.data)

    @cached_property
    def held_out(self) -> Array:
        return np.union1d(self._held.images, self._held.people)

    def people(self) -> list[str]:
        samples = self.dataset.split("train")
        classes, first_rows = np.unique(self._held.classes, return_index=True)
        return [_mark(samples[row]) for row in first_rows[classes >= 0]]

    def refuse_known_people(self, marks: list[str]) -> None:
        scored = {"test": self.dataset.split("query") + self.dataset.split("gallery")}
        if self.config.test.split == "validation":
            sides = self._query_and_gallery("validation")
            scored["validation"] = [side.samples[row] for side in sides for row in side.rows]
        trained = set(marks)
        for split, samples in scored.items():
            if known := sorted({sample.identity for sample in samples if _mark(sample) in trained}):
                raise UserError(
                    f"The model was trained on {split} identities of {self.dataset.root}: "
                    f"{some(known)}. Use it only with the split that it was trained for."
                )

    def training_data(self, pipeline: Embedder) -> Split:
        return prepare(pipeline, self.images("train")) | {"identities": self._held.classes}

    def batches(self, batch_size: int) -> Iterator[Array]:
        if not (instances := self.config.loss.instances):
            return super().batches(batch_size)
        identities = self._held.classes[self.rows]
        return identity_batches(self.rows, identities, batch_size, instances, self.config.seed)

    def loss(self, pipeline: Embedder, batch: Batch, scale: float = 1) -> dict[str, Tensor]:
        view = augment(View.of(batch["images"], batch.get("masks"), scale), self.config.augment)
        identities, config = whole_batch(batch["identities"]), self.config.loss
        covers = whole_batch(of_covers(batch["identities"]).where(view.is_covered, UNCOVERED))
        heads = {
            name: _gathered(head)._replace(covers=covers)
            for name, head in pipeline.network(view).items()
        }
        losses = {}
        for name, (logits, features, present, compared, _) in heads.items():
            losses[name] = softmax_loss(logits, identities, present, config.label_smoothing)
            if config.triplet and features is not None:
                triplet = triplet_loss(features, identities, present, covers)
                losses[f"{name} triplet"] = config.triplet * triplet
            compared = features if compared is None else compared
            if config.contrastive and compared is not None:
                contrastive = contrastive_loss(
                    compared, identities, present, config.temperature, covers
                )
                losses[f"{name} contrastive"] = config.contrastive * contrastive
        return losses | pipeline.network.losses(heads, identities)

    def validate(self, pipeline: Embedder) -> dict[str, float]:
        scores = self._classify_held_images(pipeline) if len(self._held.images) else {}
        if self.holds_people_out:
            retrieval = retrieve(pipeline, *self._query_and_gallery("validation"))
            scores |= {name: retrieval[name] for name in ("mAP", "rank1")}
        return scores

    def evaluate(self, pipeline: Embedder) -> Scores:
        test, marks = self.config.test, self.dataset.describe()
        classic, covered = self.dataset.classic_split, None
        covers = np.arange(len(self.dataset.splits.get("train", ())))
        if test.split == "validation":
            marks["protocol"] = "identities held out of training, not the test set"
            classic, covers = None, self.rows
        query, gallery = self._query_and_gallery(test.split)
        if test.occlude:
            covered = occlude(query.images, query.rows, self.images("train"), covers)
        scores = retrieve(
            pipeline, query, gallery, covered=covered, rerank=test.rerank, single_shot=bool(classic)
        )
        splits = {"splits": [classic], "splits_averaged": 1} if classic else {}
        return scores | marks | splits | {"test": test.model_dump()}

    @property
    def holds_people_out(self) -> bool:
        return self.config.data.validation_identities > 0 or "val" in self.dataset.splits

    def _query_and_gallery(self, split: str) -> tuple[Side, Side]:
        if split == "test":
            return self._side("query"), self._side("gallery")
        if self.config.data.validation_identities:
            held = self._side("train")._replace(rows=self._held.people)
        else:
            held = self._side("val")
        is_query = draw_queries([held.samples[row] for row in held.rows], self.config.data.seed)
        if not is_query.any():
            raise UserError("No identity held out for validation has two images. Hold out more.")
        return held._replace(rows=held.rows[is_query]), held._replace(rows=held.rows[~is_query])

    def _side(self, split: str) -> Side:
        samples = self.dataset.split(split)
        return Side(samples, self.images(split), np.arange(len(samples)))

    def _classify_held_images(self, pipeline: Embedder) -> dict[str, float]:
        totals, rows = torch.zeros(2, device=pipeline.device), self._held.images
        with pipeline.inferring():
            for batch in prepared_batches(pipeline, self.training_data(pipeline), rows):
                heads = pipeline.network(View.of(batch["images"], batch.get("masks")))
                logits, identities = next(iter(heads.values())).logits, batch["identities"]
                totals[0] += softmax_loss(logits, identities, None, 0) * len(identities)
                totals[1] += (logits.argmax(1) == identities).sum()
        loss, accuracy = (totals / len(rows)).tolist()
        return {"loss": loss, "accuracy": accuracy}


def _gathered(head: Head) -> Head:
    return Head._make(None if each is None else whole_batch(each) for each in head)


def _mark(sample: Sample) -> str:
    """Recognises an image again, without giving away its person's name."""
    return digest(sample.identity, sample.path.name, sample.path.stat().st_size)[:12]
