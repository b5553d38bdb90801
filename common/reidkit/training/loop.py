"""The only training loop."""

import math
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Any

import torch
from tqdm import tqdm

from reidkit.data.feeding import Batch, Feeder
from reidkit.data.sampling import from_step
from reidkit.inference.pipeline import Pipeline
from reidkit.models.trunk import trunks_of
from reidkit.parallel import highest, rank, world
from reidkit.tasks.task import Task
from reidkit.training.config import TrainConfig, TrainingConfig
from reidkit.training.graph import CapturedStep
from reidkit.training.learner import Learner, Losses
from reidkit.training.progress import History, Progress
from reidkit.training.schedule import Schedule
from reidkit.training.signals import Stopped, deferred_signals

_STEPS_THAT_REPAY_COMPILING = 10_000


def fit(task: Task[Any, Any], pipeline: Pipeline, config: TrainingConfig, folder: Path) -> History:
    """Trains `pipeline.network`, from the checkpoint in `folder` if there is one."""
    train, schedule = config.train, Schedule(config)
    feed = Feeder(task.training_data(pipeline), pipeline.device)
    learner = Learner(pipeline.network, partial(task.loss, pipeline), config)
    validate_every = train.validate_every or math.ceil(len(task.rows) / train.batch_size)
    with deferred_signals() as signals, closing(Progress(folder, learner)) as progress:
        history, take_step = progress.history, None
        quiet: dict[str, Any] = {"disable": True} if rank() else {}
        batches = from_step(task.batches(train.batch_size), history.step)
        with tqdm(desc=task.config.task, initial=history.step, total=train.steps, **quiet) as bar:
            while not schedule.is_over(history.step, history.validations):
                batch = feed(next(batches).reshape(world(), -1)[rank()])
                learner.set_rate(rate := schedule.rate(history.step, history.validations))
                take_step = take_step or fastest_step(learner, batch, train)
                progress.add(take_step(batch))
                bar.update()

                validating = task.validates and history.step % validate_every == 0
                overdue = progress.unsaved_seconds >= train.checkpoint_seconds
                stopping, saving = highest(max(signals, default=0), overdue or bool(signals))
                due = history.step % train.log_every == 0 or history.step in (1, train.steps)
                if due or validating or saving:
                    bar.set_postfix(loss=f"{progress.log_losses(rate):.3f}", refresh=False)
                if validating:
                    progress.refuse_diverged()
                    with torch.compiler.set_stance("force_eager"):
                        progress.log_validation(task.validate(pipeline))
                if saving:
                    progress.save()
                if stopping:
                    raise Stopped(stopping, history.step)
        progress.save()
        if stopping := highest(max(signals, default=0))[0]:
            raise Stopped(stopping, history.step)
    learner.adopt_average()
    return history


def fastest_step(
    learner: Learner, example: Batch, config: TrainConfig
) -> Callable[[Batch], Losses]:
    if config.compile or (config.compile is None and _compiling_repays(learner, config.steps)):
        torch.compiler.reset()  # An earlier stage's shapes would use up the compiler's cache.
        backbones = [trunk.body for trunk in trunks_of(learner.network).values()]
        for module in backbones or [learner.network]:
            module.compile(dynamic=False)
    return CapturedStep(learner, example) if learner.captures else learner.step


def _compiling_repays(learner: Learner, steps: int) -> bool:
    """Triton needs a recent card, and a C compiler for its launchers."""
    if not learner.captures or steps < _STEPS_THAT_REPAY_COMPILING:
        return False
    has_tools = find_spec("triton") and (which("gcc") or which("clang"))
    return bool(has_tools) and torch.cuda.get_device_capability() >= (8, 0)
