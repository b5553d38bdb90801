"""Finding image files and decoding them."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from reidkit.data.cache import Array, Cached, cached_array, files_digest
from reidkit.errors import UserError, blaming, some

# Formats that Pillow may lack are listed too, so that such a file is named, not passed over.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff"}
    | {".ppm", ".pgm", ".avif", ".heic", ".heif", ".jxl", ".jp2"}
)
LITTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "lost+found"})

log = logging.getLogger(__name__)


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder holds, by name, without what file managers leave behind."""
    with os.scandir(folder) as found:
        kept = [e for e in found if not e.name.startswith(".") and e.name.lower() not in LITTER]
    return sorted(kept, key=lambda entry: entry.name)


def subfolders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in entries(folder) if entry.is_dir()]


def is_image(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def list_images(folder: Path, _above: tuple[Path, ...] = ()) -> list[Path]:
    """Every image in and below a folder."""
    if (real := folder.resolve()) in _above:  # A link back up the tree.
        return []
    images, others = [], []
    for entry in entries(folder):
        if entry.is_dir():
            images += list_images(folder / entry.name, (*_above, real))
        elif is_image(entry.name):
            images.append(folder / entry.name)
        else:
            others.append(entry.name)
    if images and others:
        log.warning("Not images, so left out of %s: %s", folder, some(others))
    return images


def gather_images(paths: Iterable[str | Path]) -> list[Path]:
    """The given files, and the images of the given folders."""
    images = []
    for path in map(Path, paths):
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        found = list_images(path) if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path} holds no images.")
        images += found
    return images


def as_rgb(image: Image.Image) -> Image.Image:
    """Upright, in 8-bit RGB."""
    image.load()
    if image.getexif():
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey at 255, not scale it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image if image.mode == "RGB" else image.convert("RGB")


def read_image(path: Path) -> Image.Image:
    with blaming(f"{path}: cannot be read as an image"), Image.open(path) as image:
        return as_rgb(image)


def upright_size(path: Path) -> tuple[int, int]:
    """Height and width, from the file's header."""
    with blaming(f"{path}: cannot be read as an image"), Image.open(path) as image:
        lies_on_its_side = image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        return image.size if lies_on_its_side else image.size[::-1]


def pixels(image: Image.Image, size: tuple[int, int]) -> Array:
    """uint8 [3, height, width]."""
    if image.size != size[::-1]:
        image = image.resize(size[::-1], Image.Resampling.BILINEAR)
    return np.asarray(image).transpose(2, 0, 1)


def sampled_sizes(paths: Sequence[Path], count: int = 256) -> Array:
    """[n, 2]: the heights and widths of images spread evenly over `paths`."""
    sample = paths[:: max(1, len(paths) // count)]
    return np.concatenate(list(in_chunks(upright_size, sample)))


def in_chunks[Item, Result](
    read: Callable[[Item], Result], items: Sequence[Item], chunk: int = 64
) -> Iterator[list[Result]]:
    """Reads on threads, a bounded way ahead. Unreadable files are named together at the end."""
    faults: list[str] = []

    def read_chunk(start: int) -> list[Result]:
        results = []
        for item in items[start : start + chunk]:
            try:
                results.append(read(item))
            except UserError as error:
                faults.append(str(error))
        return results

    workers = min(8, os.cpu_count() or 1)
    starts = deque(range(0, len(items), chunk))
    pending: deque[Future[list[Result]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        while starts or pending:
            while starts and len(pending) < 2 * workers:
                pending.append(pool.submit(read_chunk, starts.popleft()))
            results = pending.popleft().result()
            if not faults:
                yield results
    if faults:
        raise UserError(some(sorted(faults), 10, "\n"))


def decode(paths: Sequence[Path], size: tuple[int, int]) -> Cached:
    """uint8 [N, 3, height, width], decoded once."""
    chunks = in_chunks(lambda path: pixels(read_image(path), size), paths)
    return cached_array("images", (files_digest(paths), size), len(paths), map(np.stack, chunks))
