"""The papers' figures, from a table's finished runs."""

import io
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from reidkit.data.images import read_image
from reidkit.errors import UserError
from reidkit.inference.embedder import Embedder
from reidkit.reports.matches import ranked_matches
from reidkit.reports.parsed import parse
from reidkit.reports.pictures import sheet
from reidkit.runs.evaluate import open_model
from reidkit.runs.folder import HISTORY, read_json
from reidkit.runs.model_file import Model
from reidkit.runs.plan import open_task
from reidkit.tables.definition import Figure
from reidkit.tables.rows import Job

log = logging.getLogger(__name__)
Drawn = tuple[Image.Image, str]
Curves = dict[str, tuple[list[float], list[float]]]


def draw_figures(
    kinds: Iterable[Figure], rows: list[dict[str, Any]], jobs: dict[str, Job], device: str
) -> dict[str, Drawn]:
    """Curves show the first seed of every row that ran. Pictures show the last of those rows.

    `jobs` has a job for each row's `run`.
    """
    ran, figures = [row for row in rows if "run" in row], {}
    folders = {row["name"]: jobs[row["run"]].request.runs / row["run"] for row in ran}
    for kind in kinds if folders else ():
        try:
            if kind in ("losses", "cmc"):
                figures[str(kind)] = _losses(folders) if kind == "losses" else _cmc(ran)
            else:
                name, folder = list(folders.items())[-1]
                model = open_model(folder, jobs[folder.name].where(device), trust_code=True)
                image, caption = _PICTURES[kind](model)
                figures[kind] = image, f"{name}: {caption}"
        except UserError as error:
            log.warning("No figure of %s: %s", kind, error)
    return figures


def _losses(folders: dict[str, Path]) -> Drawn:
    curves: Curves = {}
    for name, folder in folders.items():
        logged = read_json(folder / HISTORY)["losses"]
        # After the step and the total comes the main head's loss, which all variants have.
        curves[name] = (
            [each["step"] for each in logged],
            [list(each.values())[2] for each in logged],
        )
    return _plot(curves, "step", "loss", "log"), "The main head's training loss."


def _cmc(rows: list[dict[str, Any]]) -> Drawn:
    rates = {row["name"]: row["cmc"] for row in rows}
    curves: Curves = {n: ([*range(1, len(r) + 1)], [100 * v for v in r]) for n, r in rates.items()}
    return _plot(curves, "rank", "matching rate (%)", "linear"), "CMC curves."


def _plot(curves: Curves, x: str, y: str, scale: str) -> Image.Image:
    from matplotlib.figure import Figure as Canvas
    from matplotlib.ticker import MaxNLocator

    canvas = Canvas(figsize=(7, 4), layout="constrained")
    axes = canvas.subplots()
    for name, points in curves.items():
        axes.plot(*points, label=name.replace("$", r"\$"))
    axes.set(xlabel=x, ylabel=y, yscale=scale)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    canvas.savefig(contents := io.BytesIO(), format="png", dpi=110)
    return Image.open(contents)


def _examples(model: Model, count: int = 10) -> Sequence[Path]:
    dataset = open_task(model.config).dataset
    paths = dataset.paths("query" if "query" in dataset.splits else "test")
    return paths[:: max(1, len(paths) // count)][:count]


def _masks(model: Model) -> Drawn:
    paths = _examples(model)
    rows = [
        [read_image(path) for path in paths],
        [drawn for _, drawn in parse(model.pipeline, paths)],
    ]
    return sheet(rows), "images, and their masks with the part boxes."


def _rdn(model: Model) -> Drawn:
    if not isinstance(embedder := model.pipeline, Embedder) or not (
        embedder.parser and embedder.rdn
    ):
        raise UserError("the last row has no parser and RDN.")
    paths = _examples(model)
    rows = [[drawn for _, drawn in parse(each, paths)] for each in (embedder.parser, embedder)]
    return sheet(rows), "parsing before (top) and after (bottom) super-resolution."


def _matches(model: Model) -> Drawn:
    if not isinstance(model.pipeline, Embedder):
        raise UserError("the last row is no re-ID model.")
    return ranked_matches(model), "queries and their top five, green for the same person."


_PICTURES = {"masks": _masks, "rdn": _rdn, "matches": _matches}
