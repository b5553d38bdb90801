"""CUHK03 from `cuhk-03.mat`, under the classic and the 767/700 protocol."""

import logging
from pathlib import Path

import numpy as np
from PIL import Image

from reidkit.data.cache import cached_folder, files_digest
from reidkit.data.config import ReidDataConfig
from reidkit.data.datasets import ReidDataset, Sample
from reidkit.data.images import list_images
from reidkit.data.layouts.market import CUHK03_NP
from reidkit.data.layouts.matlab import read_mat
from reidkit.errors import UserError, blaming

log = logging.getLogger(__name__)

MAT = "cuhk-03.mat"
_SPLIT_FILES = "https://github.com/zhunzhong07/person-re-ranking (evaluation/data/CUHK03)"
_IDENTITIES = {"classic": (1_367, 0, 100), "classic-1160": (1_160, 100, 100)}


def holds(folder: Path) -> bool:
    return (folder / MAT).is_file()


def read(folder: Path, config: ReidDataConfig) -> ReidDataset:
    if config.protocol != "767/700":
        return _classic(folder, config)
    name = f"cuhk03_new_protocol_config_{config.variant}.mat"
    split_file = next((at / name for at in (folder, folder.parent) if (at / name).is_file()), None)
    if not split_file:
        raise UserError(
            f"The 767/700 protocol needs {name}, which is not in CUHK03's download. Get it from "
            f"{_SPLIT_FILES} and put it in {folder}, or set data.protocol=classic."
        )
    names, *rows = read_mat(split_file, "filelist", "train_idx", "query_idx", "gallery_idx")
    images = _extracted(folder / MAT, config.variant)
    splits = {
        split: [_sample(images / str(names[int(row) - 1])) for row in chosen]
        for split, chosen in zip(("train", "query", "gallery"), rows, strict=True)
    }
    if absent := [s.path.name for part in splits.values() for s in part if not s.path.exists()]:
        raise UserError(f"{split_file} lists {absent[0]}, which {folder / MAT} does not hold.")
    protocol = f"767/700, {config.variant}"
    return ReidDataset("CUHK03", folder, splits, protocol, CUHK03_NP[config.variant])


def _classic(folder: Path, config: ReidDataConfig) -> ReidDataset:
    """Queries come from one view, and the gallery from the other."""
    import h5py

    with (
        blaming(f"{folder / MAT}: cannot read split {config.split}"),
        h5py.File(folder / MAT) as mat,
    ):
        people = mat[mat["testsets"][0][config.split - 1]][:].T
    tested = {f"{int(pair)}_{int(person):03}" for pair, person in people}
    samples = [_sample(path) for path in list_images(_extracted(folder / MAT, config.variant))]
    trained = sorted({sample.identity for sample in samples} - tested)
    watched: list[str] = []
    if config.protocol == "classic-1160":
        first_pairs = [name for name in trained if name[0] in "123"]
        order = np.random.default_rng([config.seed, config.split]).permutation(first_pairs).tolist()
        watched, trained = order[: len(tested)], order[len(tested) :][:1_160]
    roles = dict.fromkeys(trained, "train") | dict.fromkeys(watched, "val")
    splits: dict[str, list[Sample]] = {"train": []}
    for sample in samples:
        if sample.identity in tested:
            splits.setdefault("query" if sample.camera == "1" else "gallery", []).append(sample)
        elif sample.identity in roles:
            splits.setdefault(roles[sample.identity], []).append(sample)
    counts = (len(trained), len(watched), len(tested))
    protocol = (
        f"classic single-shot, {config.variant}, "
        f"{' / '.join(f'{count:,}' for count in counts if count)} identities, "
        "gallery drawn from the other view"
    )
    if counts != _IDENTITIES[config.protocol]:
        protocol += ", NOT the official number of identities"
    return ReidDataset("CUHK03", folder, splits, protocol, classic_split=config.split)


def _sample(path: Path) -> Sample:
    pair, person, view, _ = path.stem.split("_")
    return Sample(path, f"{pair}_{person}", view)


def _extracted(file: Path, variant: str) -> Path:
    """The images as PNGs with the split files' names: pair, person, view and column."""
    import h5py

    def extract(out: Path) -> None:
        log.info("Extracting the %s images of %s", variant, file)
        with blaming(f"{file}: cannot be read as CUHK03"), h5py.File(file) as mat:
            for pair, reference in enumerate(mat[variant][0], start=1):
                for (person, column), cell in np.ndenumerate(mat[reference][:].T):
                    if (image := mat[cell][:].T).ndim == 3:  # An empty cell is one-dimensional.
                        name = f"{pair}_{person + 1:03}_{column // 5 + 1}_{column + 1:02}.png"
                        Image.fromarray(image).save(out / name, compress_level=1)

    return cached_folder("cuhk03", (files_digest([file]), variant), extract)
