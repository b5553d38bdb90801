"""MSMT17, versions 1 and 2."""

from pathlib import Path

from reidkit.data.config import ReidDataConfig
from reidkit.data.datasets import ReidDataset, Sample
from reidkit.errors import UserError, blaming

_OFFICIAL = {"train": 32_621, "query": 11_659, "gallery": 82_161}
_FOLDERS = {"V1": ("train", "test"), "V2": ("mask_train_v2", "mask_test_v2")}


def holds(folder: Path) -> bool:
    signs = ("list_train.txt", "list_query.txt", "list_gallery.txt", "mask_test_v2")
    return any((folder / name).exists() for name in signs)


def read(folder: Path, config: ReidDataConfig) -> ReidDataset:
    version = "V2" if (folder / "mask_test_v2").is_dir() else "V1"
    train, test = (folder / name for name in _FOLDERS[version])
    splits = {
        "train": _listed(train, "train") + _listed(train, "val"),
        "query": _listed(test, "query"),
        "gallery": _listed(test, "gallery"),
    }
    protocol = "single query, trained on train and val"
    return ReidDataset(f"MSMT17 {version}", folder, splits, protocol, _OFFICIAL)


def _listed(images: Path, split: str) -> list[Sample]:
    listing = images.parent / f"list_{split}.txt"
    if not listing.is_file():
        raise UserError(f"{listing} is missing. It comes in MSMT17's archive, beside the images.")
    with blaming(f"{listing} is not UTF-8 text"):
        lines = listing.read_text(encoding="utf-8-sig").splitlines()
    samples = []
    for number, line in enumerate(lines, start=1):
        if line.strip():
            with blaming(f"{listing}:{number}: expected a path with a camera field, and an id"):
                name, identity = line.strip().rsplit(maxsplit=1)
                camera = int(name.rpartition("/")[2].split("_")[2])
                # Training and test identities are each numbered from 0.
                samples.append(Sample(images / name, f"{images.name}/{int(identity)}", str(camera)))
    return samples
