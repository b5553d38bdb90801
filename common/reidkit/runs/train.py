"""Training a run and the stages that it needs, skipping whatever is finished."""

import logging
from dataclasses import asdict
from pathlib import Path

import torch

from reidkit.devices import choose_device, hardware, place
from reidkit.files import digest, write_json
from reidkit.metrics.retrieval import Scores
from reidkit.parallel import rank, refuse_disagreement, refuse_unshared, write_once
from reidkit.runs.config import STAGES, RunConfig
from reidkit.runs.evaluate import environment, open_model
from reidkit.runs.folder import HISTORY, METRICS, MODEL, RunFolder, read_json
from reidkit.runs.identity import essentials
from reidkit.runs.initial_weights import initialise
from reidkit.runs.model_file import Model, load_model, save_model
from reidkit.runs.plan import Plan
from reidkit.runs.splits import average, each_split
from reidkit.training.loop import fit
from reidkit.training.progress import CHECKPOINT

log = logging.getLogger(__name__)


def train(
    config: RunConfig, out: Path, stages: Path | None = None, *, trust_code: bool = False
) -> Scores:
    """Trains into `out` and returns its metrics. Runs that name one `stages` folder share them."""
    choose_device(config.device)
    plan, folder = Plan.of(config, trust_code=trust_code), RunFolder(out)
    stages = stages or out / "stages"
    with folder.locked():
        refuse_unshared(out)
        refuse_disagreement(essentials(plan.config) | plan.all_inputs())
        folder.refuse_other_config(plan.config)
        folder.refuse_other_inputs(plan.own_inputs, whole=False)
        if splits := each_split(config):
            runs = [
                train(each, out / name, stages, trust_code=trust_code)
                for name, each in splits.items()
            ]
            folder.begin(plan.config, plan.own_inputs)
            write_once(write_json, out / METRICS, metrics := average(runs))
            return metrics
        if folder.is_finished:
            log.info("%s is finished already.", out)
        else:
            plan.rehearse()
        return _complete(plan, folder, _upstream(plan, stages))


def obtain(plan: Plan, stages: Path) -> RunFolder:
    """The finished run of `plan` among `stages`, trained first if it is not there."""
    upstream = _upstream(plan, stages)
    folder = _stage_folder(plan, upstream, stages)
    with folder.locked(wait=True):
        _complete(plan, folder, upstream)
    return folder


def is_finished(plan: Plan, stages: Path) -> bool:
    """Whether `obtain` would train nothing."""
    planned = [stage for stage in plan.stages.values() if isinstance(stage, Plan)]
    if not all(is_finished(stage, stages) for stage in planned):
        return False
    return _stage_folder(plan, _upstream(plan, stages), stages).is_finished


def _stage_folder(plan: Plan, upstream: dict[str, Model], stages: Path) -> RunFolder:
    """Named after all that goes into it, so that a stale one is never reused."""
    roles = {task: role for role, task in STAGES.items()}
    name = roles.get(plan.config.task, plan.config.model.type.rpartition(":")[2].lower())
    key = digest(essentials(plan.config, defaults=False), _inputs(plan, upstream))
    return RunFolder(stages / f"{name}-{key[:10]}")


def _upstream(plan: Plan, stages: Path) -> dict[str, Model]:
    return {
        role: load_model(obtain(stage, stages).path, trust_code=True)
        if isinstance(stage, Plan)
        else stage
        for role, stage in plan.stages.items()
    }


def _inputs(plan: Plan, upstream: dict[str, Model]) -> dict[str, str]:
    return plan.own_inputs | {role: model.pipeline.digest for role, model in upstream.items()}


def _complete(plan: Plan, folder: RunFolder, upstream: dict[str, Model]) -> Scores:
    config, inputs = plan.config, _inputs(plan, upstream)
    folder.refuse_other_inputs(inputs)
    if folder.is_finished:
        return read_json(folder.path / METRICS)
    if "init" in upstream:
        plan.task.refuse_known_people(upstream["init"].people)
    device = choose_device(config.device)
    torch.manual_seed(config.seed)
    frozen = {role: model for role, model in upstream.items() if role != "init"}
    model = Model.assemble(config, plan.task.people(), frozen)
    if (folder.path / CHECKPOINT).exists():
        log.info("Resuming %s on %s", folder.path, hardware(device))
    else:
        initialise(model, upstream.get("init"))
        log.info("Training %s in %s on %s", config.model.type, folder.path, hardware(device))
    folder.begin(config, inputs)
    place(model.pipeline, device)
    # The draws of training depend on the process, but not on how the weights came.
    torch.manual_seed((config.seed + 1_000_003 * rank()) % 2**32)
    history = fit(plan.task, model.pipeline, config, folder.path)
    write_once(save_model, model, folder.path / MODEL)
    write_once(write_json, folder.path / HISTORY, asdict(history))
    del model
    # From the file, so that the scores are those of what a user will load.
    trained = open_model(folder.path, [f"device={config.device}"], trust_code=True)
    metrics = plan.task.evaluate(trained.pipeline)
    if plan.task.validates:  # Anew, since training went on or was averaged after the last one.
        metrics["validation"] = {"step": history.step, **plan.task.validate(trained.pipeline)}
    metrics |= {
        "seed": config.seed,
        "steps": history.step,
        "training_seconds": round(history.seconds, 1),
        **environment(device),
    }
    write_once(write_json, folder.path / METRICS, metrics)
    return metrics
