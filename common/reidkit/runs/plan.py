"""A run and its stages, with every dataset found and every fault named before any training."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from reidkit.data.labels import SCHEMES
from reidkit.devices import choose_device
from reidkit.errors import UserError
from reidkit.files import file_digest
from reidkit.parallel import world
from reidkit.runs.config import STAGES, ParsingRun, ReidRun, RunConfig
from reidkit.runs.initial_weights import initialise
from reidkit.runs.model_file import TASKS, Model, code_digests, load_model
from reidkit.tasks.task import Task


@dataclass
class Plan:
    task: Task[Any, Any]
    config: RunConfig
    """Fully resolved, with only the stages that it needs."""
    stages: dict[str, "Plan | Model"]
    at: str
    """What its keys start with in the whole config, such as `parser.`."""

    @classmethod
    def of(cls, config: RunConfig, *, trust_code: bool = False, at: str = "") -> "Plan":
        task, stages = open_task(config, at), dict[str, Plan | Model]()
        resolved: dict[str, object] = {role: None for role in STAGES if hasattr(config, role)}
        for role, stage in config.stages().items():
            if isinstance(stage, str):
                with _prefixed(f"{at}{role}"):
                    stages[role] = load_model(stage, trust_code=trust_code)
            else:
                stages[role] = cls.of(stage, trust_code=trust_code, at=f"{at}{role}.")
            resolved[role] = stage if isinstance(stage, str) else stages[role].config
            with _prefixed(f"{at}{role}"):
                _refuse_unfit(config, role, stages[role].config)
        _refuse_unshareable_batch(config, at)
        watches = config.schedule.name == "plateau" or config.schedule.stop_patience
        if watches and not task.validates:
            raise UserError(
                f"{at}schedule: a plateau or an early stop needs held-out data. "
                f"Set {at}data.validation_images, for example to 0.1."
            )
        return cls(task, task.config.model_copy(update=resolved), stages, at)

    @cached_property
    def own_inputs(self) -> dict[str, str]:
        """Hashes of the files that this run reads, apart from its stages."""
        inputs = {"data": self.task.dataset.digest, **code_digests(self.config)}
        if (weights := Path(getattr(self.config.model, "weights", None) or "")).is_absolute():
            if not weights.is_file():
                raise UserError(f"{self.at}model.weights: {weights} does not exist.")
            inputs["initial weights"] = file_digest(weights)
        return inputs

    def all_inputs(self) -> dict[str, str]:
        """Its stages' too, such as `parser.data`."""
        inputs = {f"{self.at}{name}": value for name, value in self.own_inputs.items()}
        for role, stage in self.stages.items():
            if isinstance(stage, Plan):
                inputs |= stage.all_inputs()
            else:
                inputs[f"{self.at}{role}"] = stage.pipeline.digest
        return inputs

    def rehearse(self) -> None:
        """Meets now the faults that would otherwise wait for earlier stages to finish."""
        self._read_files()
        if any(isinstance(stage, Plan) for stage in self.stages.values()):
            self._start()

    def _read_files(self) -> None:
        self.task.read_files()
        self.task.batches(self.config.train.batch_size)
        for stage in self.stages.values():
            if isinstance(stage, Plan):
                stage._read_files()

    def _start(self) -> Model:
        """Builds every network of the chain with its first weights."""
        started = {r: s._start() if isinstance(s, Plan) else s for r, s in self.stages.items()}
        try:
            model = Model.assemble(self.config, self.task.people(), {})
            initialise(model, started.get("init"))
        except UserError as error:  # These start with their key.
            raise UserError(f"{self.at}{error}") from error
        return model


def open_task(config: RunConfig, at: str = "") -> Task[Any, Any]:
    if config.data.root is None:
        finished = f", or {at[:-1]}=RUN to use a finished run" if at else ""
        raise UserError(f"{at}data.root is not set. Add {at}data.root=PATH{finished}.")
    with _prefixed(f"{at}data.root"):
        return TASKS[config.task](config)


def _refuse_unshareable_batch(config: RunConfig, at: str) -> None:
    key, train = f"{at}train.batch_size", config.train
    if train.batch_size % world():
        raise UserError(f"{key} must be a multiple of the {world()} processes.")
    normalises_vectors = isinstance(config, ReidRun) and not train.freeze_batch_norm
    is_one_each = normalises_vectors and train.batch_size == world()
    if is_one_each and choose_device(config.device).type == "cpu":
        raise UserError(f"{key} must give each CPU process two images or more, for its batch-norm.")


def _refuse_unfit(config: RunConfig, role: str, stage: RunConfig) -> None:
    if stage.task != (task := STAGES[role] or config.task):
        raise UserError(f"needs a {task} run, not a {stage.task} run.")
    if isinstance(config, ReidRun) and isinstance(stage, ParsingRun):
        SCHEMES[stage.data.classes].grouped_as(SCHEMES[str(config.model.mask_classes())])


@contextmanager
def _prefixed(key: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{key}: {error}") from error
