"""Market-1501's three folders, which DukeMTMC-reID and CUHK03-NP share."""

import re
from pathlib import Path

from reidkit.data.config import ReidDataConfig
from reidkit.data.datasets import ReidDataset, Sample
from reidkit.data.images import list_images
from reidkit.errors import UserError

FOLDERS = {"train": "bounding_box_train", "query": "query", "gallery": "bounding_box_test"}
NAME = re.compile(r"(-1|\d+)_c(\d+)")

CUHK03_NP = {
    "detected": {"train": 7_365, "query": 1_400, "gallery": 5_332},
    "labeled": {"train": 7_368, "query": 1_400, "gallery": 5_328},
}
# A standard set is known by the way in which it names its files. Junk is not counted.
_STANDARD = {
    "Market-1501": (r"\d{4}_c\ds\d_\d{6}_", {"train": 12_936, "query": 3_368, "gallery": 15_913}),
    "DukeMTMC-reID": (r"\d{4}_c\d_f\d{7}", {"train": 16_522, "query": 2_228, "gallery": 17_661}),
}


def holds(folder: Path) -> bool:
    variants = [folder / name for name in CUHK03_NP]
    return any(
        (place / FOLDERS[split]).is_dir()
        for place in (folder, *variants)
        for split in ("train", "gallery")
    )


def read(folder: Path, config: ReidDataConfig) -> ReidDataset:
    if not any((folder / name).is_dir() for name in FOLDERS.values()):
        folder = folder / config.variant
    for split in ("query", "gallery"):
        if not (folder / FOLDERS[split]).is_dir():
            raise UserError(f"The {split} folder {folder / FOLDERS[split]} is missing.")
    splits = {
        split: [_sample(path) for path in list_images(folder / name)]
        for split, name in FOLDERS.items()
        if (folder / name).is_dir()
    }
    if folder.name in CUHK03_NP:
        protocol = f"767/700, {folder.name}"
        return ReidDataset("CUHK03", folder, splits, protocol, CUHK03_NP[folder.name])
    return named_by_files(folder, splits)


def named_by_files(folder: Path, splits: dict[str, list[Sample]]) -> ReidDataset:
    first = next((sample.path.name for sample in splits["query"]), "")
    for name, (pattern, counts) in _STANDARD.items():
        if re.match(pattern, first):
            return ReidDataset(name, folder, splits, "single query", counts)
    return ReidDataset(folder.name, folder, splits, "single query")


def _sample(path: Path) -> Sample:
    if not (match := NAME.match(path.name)):
        raise UserError(f"{path}: the name must start with identity and camera, as in 0002_c1.")
    return Sample(path, str(int(match[1])), str(int(match[2])))
