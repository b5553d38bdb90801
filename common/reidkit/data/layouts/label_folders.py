"""Images beside label PNGs of the same name: LIP, ATR and a user's own."""

from pathlib import Path

from reidkit.data.config import ParsingDataConfig
from reidkit.data.datasets import ParsingDataset, Sample, draw_split, tenth
from reidkit.data.images import is_image, list_images, subfolders
from reidkit.data.labels import SCHEMES
from reidkit.errors import UserError, some

_LIP = {"train": 30_462, "test": 10_000}
_ATR = {"train": 12_000, "val": 5_000, "test": 706}


def pair(images: Path, labels: Path) -> list[Sample]:
    masks = {_stem(path, labels): path for path in list_images(labels)}
    stems = {path: _stem(path, images) for path in list_images(images)}
    if not stems:
        raise UserError(f"{images} holds no images.")
    if missing := [path.name for path, stem in stems.items() if stem not in masks]:
        raise UserError(f"{labels} has no mask for {some(missing)}.")
    return [Sample(path, labels=masks[stem]) for path, stem in stems.items()]


def _stem(path: Path, folder: Path) -> Path:
    while is_image(path.name):  # Twice for `.jpg.jpg`.
        path = path.with_suffix("")
    return path.relative_to(folder)


def holds_own(folder: Path) -> bool:
    places = (folder, folder / "train")
    return any((at / "images").is_dir() and (at / "labels").is_dir() for at in places)


def read_own(folder: Path, config: ParsingDataConfig) -> ParsingDataset:
    """`images/` and `labels/`, either at the top or in each of `train/`, `val/` and `test/`."""
    scheme = SCHEMES[config.labels or config.classes]
    places = {name: folder / name for name in ("train", "val", "test") if (folder / name).is_dir()}
    given = {name: pair(at / "images", at / "labels") for name, at in places.items()}
    if len(given) > 1:
        if "test" not in given:
            given["test"] = given.pop("val")
        return ParsingDataset(folder.name, folder, given, "the given split", scheme=scheme)
    samples = given.get("train") or pair(folder / "images", folder / "labels")
    splits = draw_split(samples, config.seed, test=tenth(samples))
    protocol = f"a tenth held out with seed {config.seed}"
    return ParsingDataset(folder.name, folder, splits, protocol, scheme=scheme)


def holds_lip(folder: Path) -> bool:
    return any(
        (folder / name).is_dir() for name in ("train_segmentations", "TrainVal_parsing_annotations")
    )


def read_lip(folder: Path, config: ParsingDataConfig) -> ParsingDataset:
    splits = {
        split: pair(
            _lip_folder(folder, f"{name}_images"), _lip_folder(folder, f"{name}_segmentations")
        )
        for split, name in (("train", "train"), ("test", "val"))
    }
    protocol = "the official validation split"
    return ParsingDataset("LIP", folder, splits, protocol, _LIP, scheme=SCHEMES["lip"])


def _lip_folder(folder: Path, name: str) -> Path:
    """Finds `name` below the `TrainVal_*` folders that LIP's archives repeat."""
    level = [folder]
    for _ in range(5):
        if found := next((at / name for at in level if (at / name).is_dir()), None):
            return found
        level = [sub for at in level for sub in subfolders(at) if sub.name.startswith("TrainVal")]
    raise UserError(f"{folder} looks like LIP, but has no folder {name}.")


def holds_atr(folder: Path) -> bool:
    return (folder / "SegmentationClassAug").is_dir()


def read_atr(folder: Path, config: ParsingDataConfig) -> ParsingDataset:
    """ATR ships no split. This draws the BMPP paper's, or its proportions from a subset."""
    samples = pair(folder / "JPEGImages", folder / "SegmentationClassAug")
    total = sum(_ATR.values())
    held = {name: max(1, len(samples) * _ATR[name] // total) for name in ("val", "test")}
    splits = draw_split(samples, config.seed, **held)
    protocol = f"12,000 / 5,000 / the rest, drawn with seed {config.seed}"
    return ParsingDataset("ATR", folder, splits, protocol, _ATR, scheme=SCHEMES["atr"])
