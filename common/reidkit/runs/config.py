"""A whole run's config: a task, its training, and the stages that it needs."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    model_validator,
)

from reidkit.config.draft import Draft
from reidkit.config.settings import Precision, fault, path_or
from reidkit.errors import suggestion
from reidkit.tasks.config import ParsingConfig, ReidConfig, SuperResolutionConfig, TaskConfig
from reidkit.training.config import TrainingConfig

# The stages in the order in which they run, with the task of each. `init` shares its run's.
STAGES = {"rdn": "super_resolution", "parser": "parsing", "init": None}
_BACKBONE = ("backbone", "weights", "last_stride", "size")


def _by_task(values: object) -> "RunConfig":
    if isinstance(values, RunConfig):
        return values
    if not isinstance(values, dict):
        raise ValueError("should be the path of a run, or a section of keys")
    runs: dict[str, type[RunConfig]] = {
        "reid": ReidRun,
        "parsing": ParsingRun,
        "super_resolution": SuperResolutionRun,
    }
    if (task := str(values.get("task", "reid"))) not in runs:
        raise fault("task", f"unknown task '{task}'. {suggestion(task, runs)}")
    return runs[task].model_validate(values)


def _stage(value: object) -> object:
    if isinstance(value, str) and value.endswith((".yaml", ".yml")):
        raise ValueError("names a finished run. To train a config here, name it under `base`")
    return value if value is None or isinstance(value, str) else _by_task(value)


def _handed_down(run: dict[str, Any], role: str) -> dict[str, Any]:
    """A re-ID run's `init` is that run with another model. Other stages share only its device."""
    if role != "init" or run.get("task", "reid") != "reid":
        return {"device": run.get("device", "auto")}
    shared = {key: value for key, value in run.items() if key not in ("init", "model")}
    model = run["model"] if isinstance(run.get("model"), dict) else {}
    return shared | {"model": {key: model[key] for key in _BACKBONE if key in model}}


def _laid_over(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict))
    return under | over | {key: _laid_over(under[key], over[key]) for key in both}


Stage = Annotated[Any, BeforeValidator(_stage), path_or()]


class RunConfig(TaskConfig, TrainingConfig):
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`auto`, `cpu`, `cuda` or `cuda:N`."""
    inference_precision: Precision = "mixed"
    """As `train.precision`, for scoring, embedding, parsing and enlarging."""
    init: Stage = None
    """The stage whose weights this run starts from."""

    def stages(self) -> dict[str, "RunConfig | str"]:
        return {role: stage for role in STAGES if (stage := getattr(self, role, None))}

    @model_validator(mode="before")
    @classmethod
    def _hand_down(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        for role in STAGES:
            if isinstance(stage := values.get(role), dict):
                values[role] = _laid_over(_handed_down(values, role), stage)
        return values

    @model_validator(mode="after")
    def _stages_have_their_task(self) -> Self:
        for role, stage in self.stages().items():
            if isinstance(stage, RunConfig) and stage.task != (task := STAGES[role] or self.task):
                raise fault(f"{role}.task", f"must be {task}, not {stage.task}.")
        return self


class ReidRun(ReidConfig, RunConfig):
    parser: Stage = None
    """The stage that gives the masks."""
    rdn: Stage = None
    """The stage that enlarges the images, where `upscale` is `rdn`."""

    def _needs(self) -> dict[str, bool]:
        return {"parser": self.model.mask_classes() is not None, "rdn": self.upscale == "rdn"}

    def stages(self) -> dict[str, RunConfig | str]:
        return {
            role: stage for role, stage in super().stages().items() if self._needs().get(role, True)
        }

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for role, needed in self._needs().items():
            if needed and getattr(self, role) is None:
                raise fault(role, "is needed. Name a finished run, or a config under `base`.")
        if self.loss.instances and self.train.batch_size % self.loss.instances:
            raise fault(
                "train.batch_size", f"must be a multiple of {self.loss.instances} instances."
            )
        return self


class ParsingRun(ParsingConfig, RunConfig):
    pass


class SuperResolutionRun(SuperResolutionConfig, RunConfig):
    pass


RUN: TypeAdapter[RunConfig] = TypeAdapter(Annotated[Any, PlainValidator(_by_task)])


def load_config(name: str, overrides: Iterable[str] = ()) -> RunConfig:
    """Reads a YAML file or a shipped config, applies `a.b=value` overrides, and checks it."""
    return Draft.read(name, overrides).check(RUN)
