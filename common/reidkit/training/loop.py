"""The only training loop."""

import math
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from reidkit.data.feeding import Feeder
from reidkit.data.sampling import from_step
from reidkit.inference.pipeline import Pipeline
from reidkit.parallel import highest, rank, world
from reidkit.tasks.task import Task
from reidkit.training.config import TrainingConfig
from reidkit.training.learner import Learner
from reidkit.training.progress import History, Progress
from reidkit.training.schedule import Schedule
from reidkit.training.signals import Stopped, deferred_signals
from reidkit.training.steps import fastest_step


def fit(task: Task[Any, Any], pipeline: Pipeline, config: TrainingConfig, folder: Path) -> History:
    """Trains `pipeline.network`, from the checkpoint in `folder` if there is one."""
    train, schedule = config.train, Schedule(config)
    feed = Feeder(task.training_data(pipeline), pipeline.device)
    learner = Learner(pipeline.network, partial(task.loss, pipeline), config)
    validate_every = train.validate_every or math.ceil(len(task.rows) / train.batch_size)
    with deferred_signals() as signals, closing(Progress(folder, learner)) as progress:
        history, take_step, scale = progress.history, None, 1.0
        quiet: dict[str, Any] = {"disable": True} if rank() else {}
        batches = from_step(task.batches(train.batch_size), history.step)
        with tqdm(desc=task.config.task, initial=history.step, total=train.steps, **quiet) as bar:
            while not schedule.is_over(history.step, history.validations):
                batch = feed(next(batches).reshape(world(), -1)[rank()])
                learner.set_rate(rate := schedule.rate(history.step, history.validations))
                if scale != (wanted := schedule.scale(history.step)):
                    take_step, scale = None, wanted  # Frees the graph of the size before.
                take_step = take_step or fastest_step(learner, batch, train, scale)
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
