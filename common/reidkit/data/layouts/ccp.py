"""Clothing Co-Parsing (Yang, Luo and Lin, 2014), as person crops with body regions."""

import logging
from pathlib import Path

import numpy as np
from PIL import Image

from reidkit.data.cache import Array, cached_folder, files_digest
from reidkit.data.config import ParsingDataConfig
from reidkit.data.datasets import ParsingDataset, Sample, draw_split, tenth
from reidkit.data.images import entries, in_chunks, list_images, read_image
from reidkit.data.labels import SCHEMES
from reidkit.data.layouts.matlab import read_mat
from reidkit.errors import UserError

log = logging.getLogger(__name__)

_HEAD, _TORSO, _LEGS, _SHOES, _SKIN, _FULL_LENGTH = range(1, 7)
_GARMENTS = {
    _HEAD: "earrings glasses hair hat scarf sunglasses",
    _TORSO: "blazer blouse bra bracelet cape cardigan coat gloves hoodie intimate jacket jumper "
    "necklace ring shirt sweater sweatshirt t-shirt tie top vest watch",
    _LEGS: "belt jeans leggings panties pants shorts skirt socks stockings tights",
    _SHOES: "boots clogs flats heels loafers pumps sandals shoes sneakers wedges",
    _SKIN: "skin",
    _FULL_LENGTH: "bodysuit dress romper suit swimwear",
}
# Shares of the figure's height, from the top.
_NECK, _WAIST, _BELOW_HANDS = 0.17, 0.47, 0.6
_MARGIN = 0.06


def holds(folder: Path) -> bool:
    return (folder / "annotations" / "pixel-level").is_dir()


def read(folder: Path, config: ParsingDataConfig) -> ParsingDataset:
    annotations = folder / "annotations" / "pixel-level"
    masks = [Path(entry) for entry in entries(annotations) if entry.name.endswith(".mat")]
    photos = {path.name.partition(".")[0]: path for path in list_images(folder / "photos")}
    pairs = [(photos.get(m.stem, folder / "photos" / f"{m.stem}.jpg"), m) for m in masks]
    label_list = folder / "label_list.mat"
    inputs = files_digest([label_list, *(path for pair in pairs for path in pair)])
    crops = cached_folder("ccp", inputs, lambda out: _write_crops(pairs, label_list, out))
    samples = [Sample(crops / f"{m.stem}.jpg", labels=crops / f"{m.stem}.png") for m in masks]
    samples = [sample for sample in samples if sample.path.exists()]
    if not samples:
        raise UserError(f"{annotations} holds no mask of a person.")
    splits = draw_split(samples, config.seed, test=tenth(samples))
    protocol = f"person crops, a tenth held out with seed {config.seed}"
    official = {"train": 903, "test": 100}
    return ParsingDataset("CCP", folder, splits, protocol, official, scheme=SCHEMES["bmpp"])


def body_regions(garments: Array) -> Array:
    """Shares out skin and full-length clothes, which span regions, by their height."""
    from scipy import ndimage

    rows = np.flatnonzero(garments.any(1))
    height = (np.indices(garments.shape)[0] - rows[0]) / (rows[-1] - rows[0] + 1)
    regions = np.where(garments == _FULL_LENGTH, np.where(height < _WAIST, _TORSO, _LEGS), garments)
    regions[(garments == _SKIN) & (height < _NECK)] = _HEAD
    # A limb goes whole to one region: hands hang lower than the waist.
    limbs, _ = ndimage.label(regions == _SKIN)
    middles = np.bincount(limbs.ravel(), height.ravel()) / np.bincount(limbs.ravel()).clip(1)
    limb_regions = np.where(middles < _BELOW_HANDS, _TORSO, _LEGS)
    return np.where(limbs > 0, limb_regions[limbs], regions).astype(np.uint8)


def _person_box(regions: Array) -> tuple[int, int, int, int]:
    """Around the figure, twice as high as wide like a detector's, as far as the photo goes."""
    rows, columns = np.flatnonzero(regions.any(1)), np.flatnonzero(regions.any(0))
    margin = _MARGIN * (rows[-1] - rows[0])
    top, bottom = max(0, rows[0] - margin), min(len(regions), rows[-1] + 1 + margin)
    centre = (columns[0] + columns[-1] + 1) / 2
    half = max((bottom - top) / 4, (columns[-1] + 1 - columns[0]) / 2)
    left, right = max(0, centre - half), min(regions.shape[1], centre + half)
    return int(left), int(top), int(right), int(bottom)


def _write_crops(pairs: list[tuple[Path, Path]], label_list: Path, out: Path) -> None:
    groups = {name: group for group, names in _GARMENTS.items() for name in names.split()}
    (names,) = read_mat(label_list, "label_list")
    table = np.array([groups.get(str(name), 0) for name in names], np.uint8)

    def write(pair: tuple[Path, Path]) -> None:
        photo, (labels,) = read_image(pair[0]), read_mat(pair[1], "groundtruth")
        if labels.shape != photo.size[::-1] or labels.max() >= len(table):
            raise UserError(f"{pair[1]}: its size or labels do not fit {pair[0]} and {label_list}.")
        if not (garments := table[labels]).any():
            log.warning("%s marks no person, so it is left out.", pair[1])
            return
        regions = body_regions(garments)
        box = _person_box(regions)
        photo.crop(box).save(out / f"{pair[1].stem}.jpg", quality=95, subsampling=0)
        Image.fromarray(regions).crop(box).save(out / f"{pair[1].stem}.png")

    log.info("Cutting the people out of %s CCP photos", f"{len(pairs):,}")
    list(in_chunks(write, pairs))
