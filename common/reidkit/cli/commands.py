"""What each command does. Each imports what it needs, so that help and errors come at once."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reidkit.reports.text import format_counts, format_scores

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

    from reidkit.runs.train import train

    metrics = train(config, arguments.out, trust_code=arguments.trust_code)
    return metrics, format_scores(metrics)


def eval(arguments: Namespace) -> Result:
    """Score a run, on its own dataset or another."""
    from reidkit.runs.evaluate import evaluate

    overrides = arguments.overrides + ["test.rerank=true"] * arguments.rerank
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


def _pipeline_and_images(arguments: Namespace) -> tuple["Pipeline", list[Path]]:
    from reidkit.data.images import gather_images
    from reidkit.runs.evaluate import open_model

    paths = gather_images(arguments.images)
    return open_model(arguments.run, [], trust_code=arguments.trust_code).pipeline, paths
