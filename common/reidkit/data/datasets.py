"""Datasets as lists of files, whatever layout they came from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reidkit.data.cache import Array, files_digest
from reidkit.data.images import upright_size
from reidkit.data.labels import Scheme, read_labels
from reidkit.errors import UserError, some
from reidkit.files import digest

JUNK = "-1"


class Sample(NamedTuple):
    """One image, with what its task knows about it."""

    path: Path
    identity: str = ""
    camera: str = ""
    labels: Path | None = None


@dataclass(frozen=True)
class Dataset:
    """Plain images. Training sees `train`, may watch `val`, and is scored on the rest."""

    name: str
    root: Path
    splits: dict[str, list[Sample]]
    protocol: str
    official: Mapping[str, int] = field(default_factory=dict)
    """The number of images in each split of a standard set."""

    def split(self, name: str) -> list[Sample]:
        if not self.splits.get(name):
            raise UserError(f"{self.root} has no {name} images.")
        return self.splits[name]

    def paths(self, split: str) -> list[Path]:
        return [sample.path for sample in self.split(split)]

    def counts(self) -> dict[str, dict[str, int]]:
        return {name: {"images": len(samples)} for name, samples in self.splits.items()}

    def describe(self) -> dict[str, str]:
        """What every score of this dataset is marked with."""
        found = {name: len(self.splits.get(name, ())) for name in self.official}
        differences = [
            f"{name} has {found[name]:,} images, not {count:,}"
            for name, count in self.official.items()
            if found[name] != count
        ]
        marks = {"nonstandard": "; ".join(differences)} if differences else {}
        return {"dataset": self.name, "protocol": self.protocol, **marks}

    @cached_property
    def digest(self) -> str:
        """A hash of the files and their labels, which stays when the dataset is moved."""
        return digest(
            {
                name: (
                    files_digest([sample.path for sample in samples]),
                    files_digest([sample.labels for sample in samples if sample.labels]),
                    [(sample.identity, sample.camera) for sample in samples],
                )
                for name, samples in self.splits.items()
            }
        )


@dataclass(frozen=True, kw_only=True)
class ParsingDataset(Dataset):
    scheme: Scheme

    def labels(self, sample: Sample, target: Scheme) -> Array:
        """uint8 [H, W], grouped into `target`."""
        assert sample.labels
        labels = read_labels(sample.labels, self.scheme, target)
        if labels.shape != (size := upright_size(sample.path)):
            raise UserError(
                f"{sample.labels}: its size is {labels.shape}, but its image's is {size}."
            )
        return labels


@dataclass(frozen=True)
class ReidDataset(Dataset):
    classic_split: int | None = None
    """Which of CUHK03's. Each ranking then holds one drawn gallery image of each identity."""
    junk: list[Sample] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        for name, samples in self.splits.items():
            self.junk.extend(sample for sample in samples if sample.identity == JUNK)
            self.splits[name] = [sample for sample in samples if sample.identity != JUNK]
        tested = self._identities("query") | self._identities("gallery")
        if shared := sorted(tested & self._identities("train")):
            raise UserError(
                f"{self.root}: test identities are in the training set too: {some(shared)}. "
                "Remove them from one side or, if they are other people, rename them."
            )

    def refuse_unmatched(self) -> None:
        """Finds before training what would otherwise show only in the evaluation."""
        query, gallery = self.split("query"), self.split("gallery")
        one_camera = len({sample.camera for sample in query + gallery}) == 1
        seen = defaultdict(set)
        for sample in gallery:
            seen[sample.identity].add(sample.path if one_camera else sample.camera)
        if not any(seen[s.identity] - {s.path if one_camera else s.camera} for s in query):
            kind = "another image" if one_camera else "an image from another camera"
            raise UserError(f"{self.root}: the gallery has {kind} of no query's identity.")

    def _identities(self, split: str) -> set[str]:
        return {sample.identity for sample in self.splits.get(split, ())}

    def counts(self) -> dict[str, dict[str, int]]:
        return {
            name: counts | {"identities": len(self._identities(name))}
            for name, counts in super().counts().items()
        }


def numbered(names: Sequence[str]) -> Array:
    """Each name's rank among the distinct names, so that every process numbers them alike."""
    return np.asarray(np.unique(np.array(names), return_inverse=True)[1], np.int64)


def rows_by_identity(identities: Sequence[object]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, identity in enumerate(identities):
        rows[identity].append(row)
    return list(rows.values())


def draw_queries(samples: Sequence[Sample], seed: int) -> Array:
    """Marks one image for each identity and camera, always leaving it a match to find."""
    rng = np.random.default_rng(seed)
    is_query = np.zeros(len(samples), bool)
    for rows in rows_by_identity([sample.identity for sample in samples]):
        cameras = rows_by_identity([samples[row].camera for row in rows])
        # With a camera's only image taken as a query, the other cameras could lose their match.
        chosen = [camera for camera in cameras if len(camera) > 1]
        if len(cameras) > 1 and not chosen:
            chosen = [cameras[rng.integers(len(cameras))]]
        is_query[[rows[rng.choice(camera)] for camera in chosen]] = True
    return is_query


def draw_split(samples: Sequence[Sample], seed: int, **counts: int) -> dict[str, list[Sample]]:
    """Draws the named splits. The rest is `train`."""
    if sum(counts.values()) >= len(samples):
        raise UserError(f"{samples[0].path.parent} has too few images to hold any out.")
    order, splits = np.random.default_rng(seed).permutation(len(samples)).tolist(), {}
    for name, count in counts.items():
        splits[name], order = [samples[row] for row in sorted(order[:count])], order[count:]
    return {"train": [samples[row] for row in sorted(order)], **splits}


def tenth(samples: Sequence[Sample]) -> int:
    return max(1, len(samples) // 10)
