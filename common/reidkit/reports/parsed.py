"""What a model makes of given images: label maps, overlays and enlargements."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from tqdm import tqdm

from reidkit.data.boxes import Boxes, enclosing_boxes
from reidkit.data.cache import Array
from reidkit.data.images import in_chunks, pixels, read_image, upright_size
from reidkit.data.labels import SCHEMES
from reidkit.data.view import View
from reidkit.errors import UserError
from reidkit.inference.embedder import Embedder
from reidkit.inference.parser import Parser, label_map
from reidkit.inference.pipeline import Pipeline, quantise
from reidkit.inference.upscaler import Upscaler
from reidkit.reports.pictures import label_image, overlay, save_png

MAX_PARSED_PIXELS = 2**24
MAX_UPSCALED_PIXELS = 2**20


def parse(pipeline: Pipeline, paths: Sequence[Path]) -> Iterator[tuple[Array, Image.Image]]:
    """Each image's label map and overlay. A re-ID model shows the very boxes that it crops."""
    embedder = pipeline if isinstance(pipeline, Embedder) else None
    parser = embedder.parser if embedder else pipeline
    if not isinstance(parser, Parser):
        raise UserError("This model has no parser.")
    size, parts = (embedder or parser).stored, SCHEMES["padp"]
    to_parts = torch.tensor(parser.scheme.grouped_as(parts), device=pipeline.device)
    batch_size = (embedder or parser).batch_size
    remaining = iter(paths)
    for chunk in in_chunks(
        lambda path: pixels(_read(path, MAX_PARSED_PIXELS), size), paths, batch_size
    ):
        batch = torch.from_numpy(np.stack(chunk)).to(pipeline.device)
        cropped = None
        with pipeline.inferring():
            if embedder:
                batch = embedder.enlarge(batch)
                cropped = embedder.network.boxes(View.of(batch, embedder.masks(batch)))
            logits = parser(batch)
        # Read again, so that only one image is held at its full size.
        for row, image in enumerate(map(read_image, islice(remaining, len(chunk)))):
            labels = label_map(logits[row], (image.height, image.width))
            boxes, own = (
                (cropped, row) if cropped else (enclosing_boxes(to_parts[labels][None], 3), 0)
            )
            stored = labels.cpu().numpy()
            yield stored, overlay(image, stored, Boxes(boxes.corners[own], boxes.present[own]))


def write_parsed(pipeline: Pipeline, paths: Sequence[Path], out: Path) -> None:
    """Writes `labels/` and `overlays/`. With its images beside it, `labels/` is a parsing set."""
    results = tqdm(parse(pipeline, paths), "parse", len(paths), unit="image", delay=1)
    targets = zip(_targets(paths, out / "labels"), _targets(paths, out / "overlays"), strict=True)
    for (labels_path, overlay_path), (labels, drawn) in zip(targets, results, strict=True):
        save_png(label_image(labels), labels_path)
        save_png(drawn, overlay_path)


def write_enlarged(pipeline: Pipeline, paths: Sequence[Path], out: Path) -> None:
    upscaler = pipeline.rdn if isinstance(pipeline, Embedder) else pipeline
    if not isinstance(upscaler, Upscaler):
        raise UserError("This model has no super-resolution network.")
    for path, target in zip(tqdm(paths, "upscale", delay=1), _targets(paths, out), strict=True):
        image = _read(path, MAX_UPSCALED_PIXELS)
        batch = torch.from_numpy(np.array(image)).permute(2, 0, 1)[None].to(pipeline.device)
        with pipeline.inferring():
            enlarged = quantise(upscaler(batch / 255))[0].permute(1, 2, 0)
        save_png(Image.fromarray(enlarged.cpu().numpy()), target)


def _read(path: Path, most_pixels: int) -> Image.Image:
    if math.prod(upright_size(path)) > most_pixels:
        raise UserError(f"{path} has more than {most_pixels:,} pixels. Cut the person out of it.")
    return read_image(path)


def _targets(paths: Sequence[Path], out: Path) -> list[Path]:
    """PNGs under `out`, in the images' own folder structure, no two alike and none an input."""
    paths = [Path(os.path.normpath(path.absolute())) for path in paths]
    common = os.path.commonpath([path.parent for path in paths])
    plain = {path: path.relative_to(common).with_suffix(".png") for path in paths}
    uses = Counter(plain.values())
    targets = [
        out / (plain[path] if uses[plain[path]] == 1 else f"{path.relative_to(common)}.png")
        for path in paths
    ]
    inputs = {path.resolve() for path in paths}
    if clash := next((target for target in targets if target.resolve() in inputs), None):
        raise UserError(f"Writing {clash} would replace an input. Choose another --out.")
    return targets
