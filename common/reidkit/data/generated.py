"""Drawn pedestrians with true part labels, for the demo and the tests."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from reidkit.data.cache import cached_folder
from reidkit.data.layouts.market import FOLDERS
from reidkit.errors import UserError

HEIGHT, WIDTH = 128, 64
CAMERAS, SHOTS = 4, 3
MAX_IDENTITIES = 10_000

_HEAD, _TORSO, _LEGS, _SHOES = range(1, 5)
_SKINS = ((240, 200, 170), (205, 155, 115), (150, 100, 70), (100, 65, 45))
_HAIRS = ((25, 20, 20), (90, 55, 30), (210, 175, 95), (165, 165, 165), (150, 60, 30))
Colour = tuple[int, ...]


@dataclass(frozen=True)
class _Looks:
    skin: Colour
    hair: Colour
    top: Colour
    stripe: Colour
    bottom: Colour
    shoes: Colour
    long_sleeves: bool
    shorts: bool
    build: float


def generated_root(name: str) -> Path:
    """The folder behind `generated:N`."""
    count = name.partition(":")[2] or "16"
    if not count.isdecimal() or not 4 <= int(count) <= MAX_IDENTITIES:
        raise UserError(f"'{name}' must be generated:N, with N from 4 to {MAX_IDENTITIES:,}.")
    made = cached_folder(
        "generated", int(count), lambda out: generate(out / "generated", int(count))
    )
    return made / "generated"


def generate(root: Path, identities: int, seed: int = 0) -> None:
    """Writes a re-ID set, half of it for training, and a parsing set of other people."""
    rng = np.random.default_rng(seed)
    for name in (*FOLDERS.values(), "parsing/images", "parsing/labels"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for identity in range(1, identities + 1):
        looks = _looks(rng)
        for camera, shot in np.ndindex(CAMERAS, SHOTS):
            split = "train" if identity <= identities // 2 else "gallery" if shot else "query"
            name = f"{identity:04}_c{camera + 1}_{shot}.jpg"
            _photograph(looks, camera, rng)[0].save(root / FOLDERS[split] / name, quality=90)
    for number in range(min(5 * identities, 1_000)):
        image, labels = _photograph(_looks(rng), number % CAMERAS, rng)
        image.save(root / "parsing" / "images" / f"{number:04}.jpg", quality=90)
        # Shoes lie within PADP's lower body, so these labels serve both methods.
        labels.save(root / "parsing" / "labels" / f"{number:04}.png")


def _colour(rng: np.random.Generator, low: int = 20, high: int = 236) -> Colour:
    return tuple(rng.integers(low, high, 3).tolist())


def _looks(rng: np.random.Generator) -> _Looks:
    top = _colour(rng)
    return _Looks(
        skin=_SKINS[rng.integers(len(_SKINS))],
        hair=_HAIRS[rng.integers(len(_HAIRS))],
        top=top,
        stripe=_colour(rng) if rng.random() < 0.5 else top,
        bottom=_colour(rng),
        shoes=_colour(rng),
        long_sleeves=rng.random() < 0.5,
        shorts=rng.random() < 0.3,
        build=rng.uniform(0.085, 0.12),
    )


def _photograph(looks: _Looks, camera: int, rng: np.random.Generator) -> tuple[Image.Image, ...]:
    """An image and its label map: clutter, the person, perhaps an obstacle, the camera's tint."""
    image = Image.new("RGB", (WIDTH, HEIGHT), _colour(rng, 70, 190))
    labels = Image.new("L", image.size)
    paint, mark = ImageDraw.Draw(image), ImageDraw.Draw(labels)
    for left, top, width, height in rng.uniform(0, (WIDTH, HEIGHT, 40, 60), (5, 4)):
        paint.rectangle((left - width, top - height, left, top + height), _colour(rng, 50, 210))
    _draw_person(looks, paint, mark, rng)
    if rng.random() < 0.2:
        edge = rng.uniform(0.25, 0.45) * HEIGHT
        box = (0, 0, WIDTH, edge * 0.7) if rng.random() < 0.4 else (0, HEIGHT - edge, WIDTH, HEIGHT)
        paint.rectangle(box, _colour(rng, 50, 210))
        mark.rectangle(box, 0)
    gains = np.random.default_rng(camera).uniform(0.85, 1.15, 3) * rng.uniform(0.85, 1.15)
    seen = np.asarray(image) * gains + rng.normal(0, 4, (HEIGHT, WIDTH, 3))
    return Image.fromarray(seen.clip(0, 255).astype(np.uint8)), labels


def _draw_person(
    looks: _Looks, paint: ImageDraw.ImageDraw, mark: ImageDraw.ImageDraw, rng: np.random.Generator
) -> None:
    """Lengths are shares of the person's height, from the top of the head."""
    tall = HEIGHT * rng.uniform(0.7, 0.98)
    x0, y0 = WIDTH * rng.uniform(0.35, 0.65), rng.uniform(-4, HEIGHT - tall + 4)

    def limb(region: int, colour: Colour, width: float, *ends: tuple[float, float]) -> None:
        points = [(x0 + x * tall, y0 + y * tall) for x, y in ends]
        paint.line(points, colour, round(width * tall))
        mark.line(points, region, round(width * tall))

    for side in (-1, 1):
        hip, foot = side * looks.build / 2, side * rng.uniform(0.04, 0.15)
        knee = ((hip + foot) / 2, 0.72)
        limb(_LEGS, looks.skin if looks.shorts else looks.bottom, 0.075, knee, (foot, 0.94))
        limb(_LEGS, looks.bottom, 0.095, (hip, 0.5), knee)
        limb(_SHOES, looks.shoes, 0.06, (foot - 0.045, 0.96), (foot + 0.06, 0.96))
        shoulder, hand = side * (looks.build + 0.01), side * (looks.build + rng.uniform(0.02, 0.1))
        elbow = ((shoulder + hand) / 2, 0.35)
        limb(_TORSO, looks.top if looks.long_sleeves else looks.skin, 0.05, elbow, (hand, 0.52))
        limb(_TORSO, looks.top, 0.06, (shoulder, 0.18), elbow)
    limb(_TORSO, looks.top, 2 * looks.build, (0, 0.16), (0, 0.52))
    for y in (0.25, 0.35, 0.45):
        limb(_TORSO, looks.stripe, 0.04, (-looks.build, y), (looks.build, y))
    head = (x0 - 0.068 * tall, y0, x0 + 0.068 * tall, y0 + 0.165 * tall)
    paint.ellipse(head, looks.hair if rng.random() < 0.3 else looks.skin)
    paint.chord(head, 180, 360, looks.hair)
    mark.ellipse(head, _HEAD)
