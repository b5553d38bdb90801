"""Scoring a finished run again, on its own dataset or another."""

import logging
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import torch

from reidkit import __version__
from reidkit.config.draft import key_of
from reidkit.devices import choose_device, hardware, place
from reidkit.errors import UserError
from reidkit.inference.folding import finalise
from reidkit.metrics.retrieval import Scores
from reidkit.parallel import is_writer, refuse_disagreement, world
from reidkit.runs.folder import CONFIG, METRICS, MODEL, RunFolder, read_json
from reidkit.runs.model_file import Model, load_model, model_path
from reidkit.runs.plan import open_task
from reidkit.runs.splits import average

log = logging.getLogger(__name__)

_ADJUSTABLE = ("data", "test", "model", "device", "inference_precision")


def refuse_training_keys(overrides: Iterable[str]) -> None:
    for override in overrides:
        if "=" in override and key_of(override).partition(".")[0] not in _ADJUSTABLE:
            raise UserError(f"'{override}': a trained model takes only {', '.join(_ADJUSTABLE)}.")


def open_model(run: Path, overrides: list[str], *, trust_code: bool = False) -> Model:
    """A model made ready for inference on the device at hand, wherever it was trained."""
    refuse_training_keys(overrides)
    model = load_model(run, ["device=auto", *overrides], trust_code=trust_code)
    place(model.pipeline, choose_device(model.config.device))
    for stage in (model, *model.frozen.values()):
        finalise(stage.pipeline.network)
    return model


def evaluate(
    run: Path, overrides: list[str], *, trust_code: bool = False, where: Sequence[str] = ()
) -> Scores:
    """The scores are also stored in the run's folder, if it has one that can be written.

    `where` are overrides that change no score: the device, and the places of the run's own files.
    """
    given = [*where, *overrides]
    splits = sorted(run.glob("split-??")) if (run / METRICS).exists() else []
    if splits and not (run / MODEL).exists():
        scores, folder = average([_score(split, given, trust_code) for split in splits]), run
    else:
        scores, folder = _score(run, given, trust_code), model_path(run).parent
    scores["overrides"] = overrides
    if is_writer() and (folder / CONFIG).exists():
        try:
            log.info("Stored in %s", RunFolder(folder).add_evaluation(scores))
        except (OSError, UserError) as error:
            log.warning("The scores are not stored: %s", error)
    return scores


def evaluate_once(run: Path, overrides: list[str], where: Sequence[str]) -> Scores:
    """A finished run's metrics under `overrides`, computed only if they are not stored.

    Of its `validation`, only what the overrides cannot have changed is kept.
    """

    def settings(given: list[str]) -> list[str]:
        return [override for override in given if key_of(override) != "device"]

    metrics = read_json(run / METRICS)
    if not (wanted := settings(overrides)):
        return metrics
    # Another dataset may have changed since. The run's own is part of its name.
    reusable = not any(override.startswith("data") for override in wanted)
    stored = map(read_json, sorted(run.glob("eval-*.json")) if reusable else ())
    earlier = next((each for each in stored if settings(each["overrides"]) == wanted), None)
    of_training = {key: metrics[key] for key in ("seed", "steps", "training_seconds")}
    if "validation" in metrics and all(override.startswith("test") for override in wanted):
        kept = metrics["validation"].keys() - {"mAP", "rank1"}
        of_training["validation"] = {key: metrics["validation"][key] for key in kept}
    return of_training | (earlier or evaluate(run, overrides, trust_code=True, where=where))


def _score(run: Path, overrides: list[str], trust_code: bool) -> Scores:
    model = open_model(run, overrides, trust_code=trust_code)
    task = open_task(model.config)
    if world() > 1:
        refuse_disagreement({"data": task.dataset.digest, "model": model.pipeline.digest})
    task.refuse_known_people(model.people)
    scores = task.evaluate(model.pipeline)
    return scores | environment(model.pipeline.device)


def environment(device: torch.device) -> Scores:
    versions = {"reidkit": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in ("torch", "timm", "pillow")}
    return {"hardware": hardware(device), "processes": world(), "versions": versions}
