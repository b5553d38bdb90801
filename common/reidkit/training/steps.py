"""Whether a step is fused, compiled, captured or run as it is."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from shutil import which

import torch

from reidkit.data.feeding import Batch
from reidkit.errors import blaming
from reidkit.models.trunk import backbones_of
from reidkit.training.config import TrainConfig
from reidkit.training.graph import CapturedStep
from reidkit.training.learner import Learner, Losses

Step = Callable[[Batch], Losses]

_STEPS_THAT_REPAY_COMPILING = 10_000


def fastest_step(learner: Learner, example: Batch, config: TrainConfig, scale: float = 1) -> Step:
    """Only the full size is compiled, since each size would take a compilation of its own."""
    compiles = config.compile
    if not compiles and learner.captures and _runs_triton():
        from reidkit.fused.for_training import fuse_for_training, is_covered

        steps = config.steps * config.scales.count(1) / len(config.scales)
        may_repay = compiles is None and steps >= _STEPS_THAT_REPAY_COMPILING
        if not (compiles := may_repay and not is_covered(learner.network)):
            fuse_for_training(learner.network)
    if scale < 1:
        fault = f"train.scales: the network cannot take {scale} of its input size"
        with learner.rewound(), blaming(fault):
            learner.step(example, scale)
    elif compiles:
        torch.compiler.reset()  # An earlier stage's shapes would use up the compiler's cache.
        for backbone in backbones_of(learner.network):
            backbone.compile(dynamic=False)
    if learner.captures:
        return CapturedStep(learner, example, scale)
    return partial(learner.step, scale=scale)


def _runs_triton() -> bool:
    """Triton needs a recent card, and a C compiler for its launchers."""
    has_tools = find_spec("triton") and (which("gcc") or which("clang"))
    is_recent = torch.cuda.is_available() and torch.cuda.get_device_capability() >= (8, 0)
    return bool(has_tools) and is_recent
