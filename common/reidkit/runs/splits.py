"""CUHK03's classic protocol: one run for each split, and their mean."""

from typing import Any

import numpy as np

from reidkit.runs.config import ReidRun, RunConfig


def each_split(config: RunConfig) -> dict[str, RunConfig]:
    """The runs that `config` stands for, by folder name. Empty if it is a single run."""
    if not isinstance(config, ReidRun) or config.data.splits == 1:
        return {}
    numbers = range(config.data.split, config.data.split + config.data.splits)
    return {f"split-{number:02}": _on_split(config, number) for number in numbers}


def _on_split(config: ReidRun, number: int) -> ReidRun:
    """An `init` stage on the same data moves along: another split's has seen the test people."""
    changes: dict[str, object] = {
        "data": config.data.model_copy(update={"split": number, "splits": 1})
    }
    if isinstance(config.init, ReidRun) and config.init.data.root == config.data.root:
        changes["init"] = _on_split(config.init, number)
    return config.model_copy(update=changes)


def average(runs: list[dict[str, Any]]) -> dict[str, Any]:
    splits = [split for run in runs for split in run.get("splits", ())]
    return _mean(runs) | {"splits": splits, "splits_averaged": len(runs)}


def _mean(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Means of the scores, and sums of the counts and times."""
    merged = {}
    for key, first in runs[0].items():
        values = [run[key] for run in runs if key in run]
        if key.startswith("queries_") or key in ("steps", "training_seconds"):
            merged[key] = sum(values)
        elif isinstance(first, dict):
            merged[key] = _mean(values)
        else:
            merged[key] = (
                np.mean(values, 0).tolist() if key == "cmc" or type(first) is float else first
            )
    return merged
