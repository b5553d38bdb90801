"""What each command does. Each imports what it needs, so that help and errors come at once."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reidkit.errors import UserError
from reidkit.reports.text import format_counts, format_matches, format_scores

if TYPE_CHECKING:
    from reidkit.inference.pipeline import Pipeline

Result = tuple[dict[str, Any], str]
"""For `--json`, and for people."""


def demo(arguments: Namespace) -> Result:
    """Run the whole pipeline on generated pedestrians, with no download."""
    from reidkit.cli.demo import run_demo

    return run_demo(arguments.out)


def data(arguments: Namespace) -> Result:
    """Recognise a dataset, check that every file reads, and count it."""
    from reidkit.data.survey import survey

    summary = survey(arguments.path, arguments.overrides)
    return summary, format_counts(summary)


def train(arguments: Namespace) -> Result:
    """Train, then evaluate. The same command again resumes."""
    from reidkit.runs.config import load_config

    config = load_config(arguments.config, arguments.overrides)

    from reidkit.parallel import process_group
    from reidkit.runs.train import train

    with process_group():
        metrics = train(config, arguments.out, trust_code=arguments.trust_code)
    return metrics, format_scores(metrics)


def eval(arguments: Namespace) -> Result:
    """Score a run, on its own dataset or another."""
    from reidkit.parallel import process_group
    from reidkit.runs.evaluate import evaluate

    overrides = arguments.overrides + ["test.rerank=true"] * arguments.rerank + _fp32(arguments)
    with process_group():
        scores = evaluate(arguments.run, overrides, trust_code=arguments.trust_code)
    return scores, format_scores(scores)


def score(arguments: Namespace) -> Result:
    """Score anyone's features by Euclidean distance."""
    from reidkit.devices import choose_device
    from reidkit.metrics.feature_files import read_features
    from reidkit.metrics.retrieval import score

    query, gallery = read_features(arguments.features, choose_device("auto"))
    scores = score(query, gallery, rerank=arguments.rerank)
    scores |= {"protocol": "single query", "test": {"rerank": arguments.rerank}}
    return scores, format_scores(scores)


def parse(arguments: Namespace) -> Result:
    """Write label maps, and overlays with part boxes."""
    from reidkit.reports.parsed import write_parsed

    pipeline, paths = _pipeline_and_images(arguments)
    write_parsed(pipeline, paths, arguments.out)
    return {
        "images": len(paths)
    }, f"Wrote {len(paths):,} label maps and overlays to {arguments.out}"


def upscale(arguments: Namespace) -> Result:
    """Write images four times enlarged by a run's RDN."""
    from reidkit.reports.parsed import write_enlarged

    pipeline, paths = _pipeline_and_images(arguments)
    write_enlarged(pipeline, paths, arguments.out)
    return {"images": len(paths)}, f"Wrote {len(paths):,} enlarged images to {arguments.out}"


def embed(arguments: Namespace) -> Result:
    """Write the features of images."""
    from reidkit.data.images import gather_images
    from reidkit.serving.files import write_features
    from reidkit.serving.model import load

    paths = gather_images(arguments.images)
    model = load(arguments.run, *_fp32(arguments), trust_code=arguments.trust_code)
    write_features(model, paths, arguments.out)
    return {"images": len(paths)}, f"Wrote the features of {len(paths):,} images to {arguments.out}"


def search(arguments: Namespace) -> Result:
    """Find the nearest gallery images, as text and as a page."""
    from reidkit.data.images import gather_images
    from reidkit.reports.search_page import refuse_foreign_page, write_search_page
    from reidkit.serving.model import load
    from reidkit.serving.search import search

    refuse_foreign_page(arguments.page)
    queries, gallery = gather_images(arguments.queries), gather_images([arguments.gallery])
    model = load(arguments.run, *_fp32(arguments), trust_code=arguments.trust_code)
    results = search(model, queries, gallery, arguments.top)
    write_search_page(results, arguments.page)
    text = f"{format_matches(results)}\nSee {arguments.page}"
    return {"results": results, "page": str(arguments.page)}, text


def export(arguments: Namespace) -> Result:
    """Write the embedding model as ONNX, checked against onnxruntime."""
    from reidkit.serving.export import export_onnx
    from reidkit.serving.model import load

    model = load(arguments.run, device="cpu", trust_code=arguments.trust_code)
    error, (height, width) = export_onnx(model.embedder, arguments.out), model.embedder.stored
    return {"input": [3, height, width], "relative_error": error}, (
        f"Wrote {arguments.out}. It takes uint8 RGB images [batch, 3, {height}, {width}], and "
        f"onnxruntime's features differ from PyTorch's by {error:.0e} of their length."
    )


def reproduce(arguments: Namespace) -> Result:
    """Run what a table needs, and set its results beside the paper's."""
    from reidkit.tables.definition import load_table, shipped_tables

    if arguments.list:
        titles = {name: load_table(name).title for name in shipped_tables()}
        return titles, "\n".join(f"{name:16}{title}" for name, title in titles.items())
    if not arguments.table or not (arguments.out or arguments.dry_run):
        raise UserError("Name a TABLE and --out DIR. --list shows the tables.")
    table = load_table(arguments.table)

    from reidkit.tables.reproduce import plan_table, reproduce
    from reidkit.tables.rows import Request
    from reidkit.tables.workers import find_devices

    request = Request(
        arguments.data, arguments.out, arguments.overrides, arguments.seeds, arguments.trust_code
    )
    if arguments.dry_run:
        return plan_table(table, request)
    devices = find_devices(arguments.devices, arguments.overrides)
    return reproduce(table, Path(arguments.table).stem, request, devices)


def _pipeline_and_images(arguments: Namespace) -> tuple["Pipeline", list[Path]]:
    from reidkit.data.images import gather_images
    from reidkit.runs.evaluate import open_model

    paths = gather_images(arguments.images)
    model = open_model(arguments.run, _fp32(arguments), trust_code=arguments.trust_code)
    return model.pipeline, paths


def _fp32(arguments: Namespace) -> list[str]:
    return ["inference_precision=fp32"] * arguments.fp32
