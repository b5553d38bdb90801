"""Sets of parsing classes, and how one is grouped into another."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from reidkit.data.cache import Array
from reidkit.errors import UserError, blaming

IGNORED = 255

# The finest regions of the body that any scheme is grouped by.
BACKGROUND, HEAD, TORSO, LEGS, SHOES = (frozenset({index}) for index in range(5))


@dataclass(frozen=True)
class Scheme:
    """Class names in label order, each with the regions that it covers."""

    name: str
    classes: dict[str, frozenset[int]]

    def __len__(self) -> int:
        return len(self.classes)

    def grouped_as(self, target: "Scheme") -> list[int]:
        """For each of these classes, the class of `target` that holds it."""
        if target == self:
            return list(range(len(self)))
        groups = []
        for name, regions in self.classes.items():
            holders = [i for i, held in enumerate(target.classes.values()) if regions <= held]
            if len(holders) != 1:
                raise UserError(
                    f"The '{self.name}' classes are too coarse to give the '{target.name}' "
                    f"classes ({', '.join(target.classes)}): '{name}' would have to be split."
                )
            groups += holders
        if lacking := [name for i, name in enumerate(target.classes) if i not in groups]:
            raise UserError(f"The '{self.name}' classes have nothing for {', '.join(lacking)}.")
        return groups

    def mirrored(self) -> list[int]:
        """What each class becomes in a horizontal flip."""
        names, other = list(self.classes), {"left": "right", "right": "left"}
        words = (name.partition(" ") for name in names)
        return [names.index(other.get(side, side) + gap + rest) for side, gap, rest in words]


def _scheme(name: str, *runs: tuple[frozenset[int], str]) -> Scheme:
    return Scheme(name, {each: regions for regions, names in runs for each in names.split(", ")})


# LIP is grouped as in the PADP paper and ATR as in the BMPP paper, which differ on the dress.
SCHEMES = {
    scheme.name: scheme
    for scheme in (
        _scheme(
            "padp",
            (BACKGROUND, "background"),
            (HEAD, "head"),
            (TORSO, "torso"),
            (LEGS | SHOES, "lower body"),
        ),
        _scheme(
            "bmpp",
            (BACKGROUND, "background"),
            (HEAD, "head"),
            (TORSO, "upper body"),
            (LEGS, "lower body"),
            (SHOES, "shoes"),
        ),
        _scheme(
            "lip",
            (BACKGROUND, "background"),
            (HEAD, "hat, hair"),
            (TORSO, "glove"),
            (HEAD, "sunglasses"),
            (TORSO, "upper clothes, dress, coat"),
            (LEGS, "socks, pants, jumpsuit"),
            (HEAD, "scarf"),
            (LEGS, "skirt"),
            (HEAD, "face"),
            (TORSO, "left arm, right arm"),
            (LEGS, "left leg, right leg"),
            (SHOES, "left shoe, right shoe"),
        ),
        _scheme(
            "atr",
            (BACKGROUND, "background"),
            (HEAD, "hat, hair, sunglasses"),
            (TORSO, "upper clothes"),
            (LEGS, "skirt, pants, dress, belt"),
            (SHOES, "left shoe, right shoe"),
            (HEAD, "face"),
            (LEGS, "left leg, right leg"),
            (TORSO, "left arm, right arm"),
            (BACKGROUND, "bag"),
            (HEAD, "scarf"),
        ),
    )
}


def read_labels(path: Path, scheme: Scheme, target: Scheme) -> Array:
    """uint8 [H, W]: a PNG's indices, never its colours, grouped into `target`."""
    with blaming(f"{path}: cannot be read as a label map"), Image.open(path) as image:
        if image.format == "JPEG":
            raise UserError(f"{path}: JPEG blurs labels into other labels. Save them as PNG.")
        labels = np.asarray(ImageOps.exif_transpose(image)).astype(np.int32)
    if labels.ndim == 3:
        colours = labels[..., :3] if labels.shape[2] >= 3 else labels[..., :1]
        if (colours != colours[..., :1]).any():
            raise UserError(f"{path}: holds colours. Save labels as a greyscale or paletted PNG.")
        labels = labels[..., 0]
    if (wrong := labels[(labels < 0) | ((labels >= len(scheme)) & (labels != IGNORED))]).size:
        raise UserError(
            f"{path}: has the label {wrong[0]}, but the '{scheme.name}' classes go from 0 to "
            f"{len(scheme) - 1}. For your own labels, name their classes in data.labels."
        )
    table = np.full(IGNORED + 1, IGNORED, np.uint8)
    table[: len(scheme)] = scheme.grouped_as(target)
    return table[labels]
