"""A user's own people: one folder for each identity, with or without a split."""

import unicodedata
from pathlib import Path

import numpy as np

from reidkit.data.config import ReidDataConfig
from reidkit.data.datasets import JUNK, ReidDataset, Sample, draw_queries
from reidkit.data.images import entries, is_image, list_images, subfolders
from reidkit.data.layouts import market
from reidkit.errors import UserError, some


def canonical(name: str) -> str:
    """The same for a name however its accents are encoded and its number is padded."""
    name = " ".join(unicodedata.normalize("NFKC", name).split())
    return str(int(name)) if name.isascii() and name.isdigit() else name


def _split_folders(folder: Path) -> dict[str, Path]:
    return {sub.name.lower(): sub for sub in subfolders(folder)}


def holds_split(folder: Path) -> bool:
    return bool({"query", "gallery"} & _split_folders(folder).keys())


def read_split(folder: Path, config: ReidDataConfig) -> ReidDataset:
    folders = _split_folders(folder)
    for split in ("query", "gallery"):
        if split not in folders:
            raise UserError(f"The {split} folder {folder / split} is missing.")
    # In Market's `pytorch/` copy, `train_all` is `train` and `val` together.
    train = ["train_all"] if "train_all" in folders else ["train", "val"]
    sources = {"train": train, "query": ["query"], "gallery": ["gallery"]}
    splits = {
        split: [sample for name in names if name in folders for sample in _people(folders[name])]
        for split, names in sources.items()
    }
    return market.named_by_files(folder, _with_cameras(splits))


def read_unsplit(folder: Path, config: ReidDataConfig) -> ReidDataset:
    samples = _with_cameras({"all": _people(folder)})["all"]
    return split_by_identity(folder, samples, config.seed)


def split_by_identity(root: Path, samples: list[Sample], seed: int) -> ReidDataset:
    """Trains on half of the identities and tests on the others."""
    identities = sorted({sample.identity for sample in samples} - {JUNK})
    if len(identities) < 4:
        raise UserError(f"{root} has {len(identities)} identities. A split needs at least 4.")
    order = np.random.default_rng(seed).permutation(len(identities))
    tested = {identities[index] for index in order[: len(identities) // 2]}
    test = [sample for sample in samples if sample.identity in tested]
    is_query = draw_queries(test, seed)
    splits = {
        "train": [sample for sample in samples if sample.identity not in tested],
        "query": [sample for sample, chosen in zip(test, is_query, strict=True) if chosen],
        "gallery": [sample for sample, chosen in zip(test, is_query, strict=True) if not chosen],
    }
    protocol = f"single query, half of the identities held out with seed {seed}"
    return ReidDataset(root.stem, root, splits, protocol)


def _people(folder: Path) -> list[Sample]:
    loose = [Path(e) for e in entries(folder) if is_image(e.name) and not e.is_dir()]
    if unnamed := [path.name for path in loose if not market.NAME.match(path.name)]:
        raise UserError(f"{folder}: put each image in its identity's folder: {some(unnamed)}.")
    return [Sample(path, canonical(path.name.partition("_")[0])) for path in loose] + [
        Sample(path, canonical(person.name))
        for person in subfolders(folder)
        for path in list_images(person)
    ]


def _with_cameras(splits: dict[str, list[Sample]]) -> dict[str, list[Sample]]:
    """Takes cameras from file names such as `0002_c1…`, if all have that form."""
    paths = [sample.path for samples in splits.values() for sample in samples]
    cameras = {path: match[2] for path in paths if (match := market.NAME.match(path.name))}
    if not cameras:
        return splits
    if unnamed := [path for path in paths if path not in cameras]:
        raise UserError(
            f"{next(iter(cameras))} names its camera, as in 0002_c1, but {some(unnamed, 3)} "
            "do not. Name the camera in every file or in none."
        )
    return {
        split: [sample._replace(camera=canonical(cameras[sample.path])) for sample in samples]
        for split, samples in splits.items()
    }
