"""Masks, boxes and ranked matches, drawn."""

from collections.abc import Sequence
from colorsys import hsv_to_rgb
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from reidkit.data.boxes import Boxes
from reidkit.data.cache import Array
from reidkit.files import atomic

TILE = (96, 192)
RIGHT, WRONG = (0, 158, 115), (213, 94, 0)
_FIRST = [(0, 0, 0), (240, 228, 66), (230, 60, 120), (0, 170, 255), (0, 220, 120)]
PALETTE = np.array(
    _FIRST + [[255 * part for part in hsv_to_rgb(0.618 * n % 1, 0.8, 1)] for n in range(251)],
    np.uint8,
)


def label_image(labels: Array) -> Image.Image:
    """Paletted: its indices are the classes, and its colours only for the eye."""
    image = Image.fromarray(labels.astype(np.uint8))
    image.putpalette(PALETTE.tobytes())
    return image


def overlay(image: Image.Image, labels: Array, boxes: Boxes) -> Image.Image:
    """The labels' colours over the image in grey, with one image's boxes."""
    grey = np.asarray(image.convert("L"))[..., None]
    tinted = np.where(labels[..., None] > 0, 0.55 * grey + 0.45 * PALETTE[labels], grey)
    zoom = max(1, 256 // image.height)
    drawn = Image.fromarray(tinted.astype(np.uint8)).resize(
        (image.width * zoom, image.height * zoom)
    )
    for part, (corners, present) in enumerate(zip(*boxes, strict=True), start=1):
        if present:
            box = (corners.cpu().numpy() + 1) / 2 * (np.tile(drawn.size, 2) - 1)
            colour = tuple(PALETTE[part].tolist())
            ImageDraw.Draw(drawn).rectangle(box.tolist(), outline=colour, width=drawn.height // 85)
    return drawn


def framed(image: Image.Image, colour: tuple[int, int, int]) -> Image.Image:
    tile = image.resize(TILE)
    ImageDraw.Draw(tile).rectangle((0, 0, tile.width - 1, tile.height - 1), outline=colour, width=4)
    return tile


def sheet(rows: Sequence[Sequence[Image.Image]], gap: int = 6) -> Image.Image:
    width, height = TILE[0] + gap, TILE[1] + gap
    page = Image.new("RGB", (width * max(map(len, rows)) + gap, height * len(rows) + gap), "white")
    for y, row in enumerate(rows):
        for x, image in enumerate(row):
            page.paste(image.resize(TILE), (gap + x * width, gap + y * height))
    return page


def save_png(image: Image.Image, path: Path) -> None:
    with atomic(path) as file:
        image.save(file, "PNG")
