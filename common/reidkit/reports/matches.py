"""A few queries beside their nearest gallery images."""

import numpy as np
from PIL import Image

from reidkit.data.images import read_image
from reidkit.inference.embedder import Embedder
from reidkit.metrics.distances import Distances
from reidkit.reports.pictures import RIGHT, WRONG, framed, sheet
from reidkit.runs.model_file import Model
from reidkit.runs.plan import open_task
from reidkit.tasks.embedding import describe, prepare
from reidkit.tasks.reid import ReidTask


def ranked_matches(model: Model, queries: int = 4, top: int = 5) -> Image.Image:
    """Evenly spread queries, each with green frames for its person and red for others.

    As in scoring, a person's images from the query's own camera are left out.
    """
    task, embedder = open_task(model.config), model.pipeline
    assert isinstance(task, ReidTask) and isinstance(embedder, Embedder)
    query, gallery = task.dataset.split("query"), task.dataset.split("gallery")
    chosen = np.unique(np.linspace(0, len(query) - 1, queries).astype(int))
    asking = describe(embedder, prepare(embedder, task.images("query")), chosen)
    offered = describe(embedder, prepare(embedder, task.images("gallery")))
    measure = Distances(offered["features"], offered.get("visibility"))
    rankings = measure(asking["features"], asking.get("visibility")).argsort(1).tolist()
    has_cameras, rows = len({sample.camera for sample in query + gallery}) > 1, []
    for asked, ranking in zip((query[row] for row in chosen), rankings, strict=True):
        row = [read_image(asked.path)]
        for found in (gallery[index] for index in ranking):
            is_match = found.identity == asked.identity
            is_junk = found.camera == asked.camera if has_cameras else found.path == asked.path
            if len(row) <= top and not (is_match and is_junk):
                row.append(framed(read_image(found.path), RIGHT if is_match else WRONG))
        rows.append(row)
    return sheet(rows)
