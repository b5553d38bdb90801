"""`model.safetensors`: weights, config and frozen stages in one file that runs no code."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save

from reidkit.config.components import is_shipped, source_file
from reidkit.config.draft import Draft, flatten
from reidkit.errors import UserError, blaming
from reidkit.files import atomic, digest, file_digest
from reidkit.inference.pipeline import Pipeline
from reidkit.runs.config import RUN, STAGES, RunConfig
from reidkit.runs.folder import MODEL
from reidkit.runs.identity import essentials
from reidkit.tasks.parsing import ParsingTask
from reidkit.tasks.reid import ReidTask
from reidkit.tasks.super_resolution import SuperResolutionTask
from reidkit.tasks.task import Task

FORMAT = 1
TASKS: dict[str, type[Task[Any, Any]]] = {
    "reid": ReidTask,
    "parsing": ParsingTask,
    "super_resolution": SuperResolutionTask,
}


@dataclass(frozen=True)
class Model:
    """A pipeline with all that is needed to build it again."""

    config: RunConfig
    pipeline: Pipeline
    people: list[str]
    frozen: dict[str, "Model"]

    @classmethod
    def assemble(cls, config: RunConfig, people: list[str], frozen: dict[str, "Model"]) -> "Model":
        upstream = {role: model.pipeline for role, model in frozen.items()}
        pipeline = TASKS[config.task].assemble(config, len(people), upstream)
        pipeline.precision = config.inference_precision
        return cls(config, pipeline, people, frozen)

    def describe(self) -> dict[str, Any]:
        """Leaves out how its stages were trained: their files may be gone, or name other code."""
        config = self.config.model_dump(mode="json")
        config |= {role: f"/{role}" for role in STAGES if config.get(role)}
        frozen = {
            role: model.describe() | {"digest": model.pipeline.digest}
            for role, model in self.frozen.items()
        }
        return {"config": config, "people": self.people, "frozen": frozen}


def model_path(run: str | Path) -> Path:
    path = Path(run) / MODEL if Path(run).is_dir() else Path(run)
    if not path.is_file():
        unfinished = " The run is not finished: repeat its command." if path != Path(run) else ""
        raise UserError(f"{path} does not exist.{unfinished}")
    return path


def save_model(model: Model, path: Path) -> None:
    tensors = {
        name: tensor.to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, tensor in model.pipeline.state_dict().items()
    }
    with atomic(path) as file:
        file.write(save(tensors, {"reidkit": json.dumps({"format": FORMAT, **model.describe()})}))


def load_model(
    run: str | Path, overrides: list[str] | None = None, *, trust_code: bool = False
) -> Model:
    """The model of a run folder or a model file, on the CPU."""
    path = model_path(run)
    damaged = f"{path} is damaged, or no reidkit model. Moved aside, `train` writes it again."
    with blaming(damaged), safe_open(path, "pt") as file:
        if "reidkit" not in (metadata := file.metadata() or {}):
            raise UserError(f"{path} holds weights, but no model that reidkit trained.")
        description = json.loads(metadata["reidkit"])
        if description["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer reidkit. Upgrade to open it.")
        types = [value for key, value in flatten(description) if key.endswith(".type")]
        if not trust_code and (outside := [name for name in types if not is_shipped(name)]):
            raise UserError(
                f"{path} names the outside code {outside[0]}. If you trust it, pass --trust-code "
                "(in Python, trust_code=True)."
            )
        with torch.random.fork_rng(devices=[]):
            model = _rebuild(description, str(path), overrides or [])
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    with blaming(f"{path} does not fit the network that its settings describe"):
        model.pipeline.load_state_dict(tensors)
    model.pipeline.digest = _digest(model, tensors)
    model.pipeline.eval()
    return model


def _rebuild(description: dict[str, Any], origin: str, overrides: list[str]) -> Model:
    config = Draft(description["config"], origin).override(overrides).check(RUN)
    frozen = {role: _rebuild(each, origin, []) for role, each in description["frozen"].items()}
    model = Model.assemble(config, description["people"], frozen)
    stored, code = description.get("digest", ""), code_digests(config)
    model.pipeline.digest = digest(stored, code) if code else stored  # The code may have changed.
    return model


def _digest(model: Model, tensors: dict[str, torch.Tensor]) -> str:
    """Of the weights and settings, not of where the run happened to be made."""
    weights = hashlib.sha256()
    for name in sorted(tensors):
        weights.update(tensors[name].flatten().view(torch.uint8).numpy().data)
    settings, code = essentials(model.config, defaults=False), code_digests(model.config)
    stages = [stage.pipeline.digest for stage in model.frozen.values()]
    return digest(weights.hexdigest(), settings, code, *stages)


def code_digests(config: RunConfig) -> dict[str, str]:
    if is_shipped(config.model.type):
        return {}
    return {"model code": file_digest(source_file(config.model.type))}
