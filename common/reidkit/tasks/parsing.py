"""Labelling each pixel of a person."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from reidkit.data.augment import augment
from reidkit.data.cache import Array, cached_array, files_digest
from reidkit.data.datasets import ParsingDataset, Sample
from reidkit.data.discovery import find_parsing
from reidkit.data.feeding import Batch, Split, in_order
from reidkit.data.images import decode, in_chunks
from reidkit.data.labels import IGNORED, SCHEMES
from reidkit.data.view import View
from reidkit.inference.parser import Parser, label_map
from reidkit.metrics.parsing import box_iou, by_name, confusion, parsing_scores
from reidkit.metrics.retrieval import Scores
from reidkit.parallel import whole_batch
from reidkit.tasks.config import ParsingConfig
from reidkit.tasks.task import Task, stored_size


class ParsingTask(Task[ParsingConfig, Parser]):
    dataset: ParsingDataset

    def __init__(self, config: ParsingConfig) -> None:
        self.dataset = find_parsing(config.data)
        self.scheme = SCHEMES[config.data.classes]
        self.dataset.scheme.grouped_as(self.scheme)
        self.config = self._with_stored_size(config, config.model.size)

    @staticmethod
    def assemble(config: ParsingConfig, identities: int, upstream: Mapping[str, Any]) -> Parser:
        return Parser(config.model, SCHEMES[config.data.classes], stored_size(config))

    @cached_property
    def held_out(self) -> Array:
        """Nothing, where the dataset has a validation split of its own."""
        return super().held_out[: 0 if "val" in self.dataset.splits else None]

    def read_files(self) -> None:
        for name in self.dataset.splits:
            self._decoded(name)

    def training_data(self, pipeline: Parser) -> Split:
        return self._decoded("train")

    def loss(self, pipeline: Parser, batch: Batch, scale: float = 1) -> dict[str, Tensor]:
        view = augment(View.of(batch["images"], scale=scale), self.config.augment)
        logits = pipeline.network(view.images(pipeline.size))
        labels = pipeline.mirror(view.labels(batch["labels"], logits.shape[2:]), view.is_mirrored)
        total, pixels = (
            whole_batch(each.sum((1, 2))).sum()
            for each in (_pixel_losses(logits, labels), labels != IGNORED)
        )
        return {"pixels": total / pixels.clamp(min=1)}

    def validate(self, pipeline: Parser) -> dict[str, float]:
        official = "val" in self.dataset.splits
        split, rows = (
            (self._decoded("val"), None) if official else (self._decoded("train"), self.held_out)
        )
        totals = torch.zeros(3, dtype=torch.double, device=pipeline.device)
        with pipeline.inferring():
            for batch in self._in_order(pipeline, split, rows):
                logits = pipeline(batch["images"])
                labels = View.of(batch["images"]).labels(batch["labels"], logits.shape[2:])
                sums = (
                    _pixel_losses(logits, labels),
                    logits.max(1).indices == labels,
                    labels != IGNORED,
                )
                totals += torch.stack([each.sum().double() for each in sums])
        loss, right, pixels = totals.tolist()
        return {"loss": loss / pixels, "accuracy": right / pixels}

    def evaluate(self, pipeline: Parser) -> Scores:
        """At the labels' own resolution, background included."""
        classes, parts = len(self.scheme), SCHEMES["padp"]
        matrix = torch.zeros(classes, classes, dtype=torch.long, device=pipeline.device)
        to_parts = torch.zeros(IGNORED + 1, dtype=torch.uint8, device=pipeline.device)
        to_parts[:classes] = to_parts.new_tensor(self.scheme.grouped_as(parts))
        truths = (
            each for chunk in in_chunks(self._labels, self.dataset.split("test")) for each in chunk
        )
        overlaps = []
        with pipeline.inferring():
            for batch in self._in_order(pipeline, self._decoded("test")):
                for logits, labels in zip(pipeline(batch["images"]), truths, strict=False):
                    truth = torch.from_numpy(labels).to(pipeline.device).long()
                    predicted = label_map(logits, labels.shape)
                    matrix += confusion(truth, predicted, classes)
                    overlaps.append(box_iou(to_parts[truth], to_parts[predicted], len(parts) - 1))
        boxes = by_name(list(parts.classes)[1:], torch.stack(overlaps).nanmean(0))
        return parsing_scores(matrix, self.scheme) | {"box_IoU": boxes} | self.dataset.describe()

    def _in_order(self, parser: Parser, split: Split, rows: Array | None = None) -> Iterator[Batch]:
        return in_order(split, parser.batch_size, parser.device, rows)

    def _labels(self, sample: Sample) -> Array:
        return self.dataset.labels(sample, self.scheme)

    def _stored_labels(self, sample: Sample) -> Array:
        labels = self._labels(sample)
        resized = Image.fromarray(labels).resize(self.stored_size[::-1], Image.Resampling.NEAREST)
        return np.asarray(resized)

    def _decoded(self, name: str) -> Split:
        samples = self.dataset.split(name)
        images = decode(self.dataset.paths(name), self.stored_size)
        files = files_digest([sample.labels for sample in samples if sample.labels])
        inputs = (files, images.key, self.dataset.scheme.name, self.scheme.name)
        chunks = map(np.stack, in_chunks(self._stored_labels, samples))
        return {
            "images": images.array,
            "labels": cached_array("labels", inputs, len(samples), chunks).array,
        }


def _pixel_losses(logits: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(logits.float(), labels, ignore_index=IGNORED, reduction="none")
