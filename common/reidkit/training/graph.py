"""The step as one CUDA graph, checked against the eager step before it is trusted."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from reidkit.data.feeding import Batch
from reidkit.errors import UserError
from reidkit.training.learner import Learner, Losses

_MEND = "Set train.graph=false to train without a CUDA graph."
# Above the rounding of bf16 sums in another order, and far below a stale input or a race.
_LOSS_TOLERANCE, _GRADIENT_TOLERANCE = 0.02, 0.2


class _Outcome(NamedTuple):
    losses: Tensor
    gradients: Tensor
    moved: Tensor


class CapturedStep:
    """Augmentation, forward, backward and update. Capturing leaves the learner as it was."""

    def __init__(self, learner: Learner, example: Batch, scale: float = 1) -> None:
        self._inputs = {name: tensor.clone() for name, tensor in example.items()}

        def step() -> Losses:
            return learner.step(self._inputs, scale)

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*capturable=True")
            with learner.rewound():
                warm_up(step)
            eager = _observe(learner, step)
        try:
            with learner.rewound():
                self._replay = capture(step)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            cause = str(error.__context__ or error).partition("\n")[0]
            raise UserError(
                f"The step cannot be captured ({cause}). A graph needs fixed shapes, and no "
                f"`.item()`, `nonzero` or tensor made from Python values. {_MEND}"
            ) from error
        _compare(eager, _observe(learner, self._replay))

    def __call__(self, batch: Batch) -> Losses:
        """The losses are overwritten by the next call."""
        for name, tensor in self._inputs.items():
            tensor.copy_(batch[name])
        return self._replay()


@cache
def _capture_stream(device: int) -> torch.cuda.Stream:
    """Warming up on it too leaves nothing to be set up for a stream during the capture."""
    return torch.cuda.Stream(device)


def warm_up(step: Callable[[], Losses]) -> None:
    """Lets cuDNN plan, the kernels compile and the optimiser allocate."""
    stream = _capture_stream(torch.cuda.current_device())
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()


def capture(step: Callable[[], Losses]) -> Callable[[], Losses]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=_capture_stream(torch.cuda.current_device())):
        losses = step()

    def replay() -> Losses:
        graph.replay()
        return losses

    return replay


def _observe(learner: Learner, step: Callable[[], Losses]) -> _Outcome:
    """What one step from the present state would do."""
    parameters = list(learner.network.parameters())
    before = [parameter.detach().clone() for parameter in parameters]
    with learner.rewound():
        losses = torch.stack(list(step().values()))
        gradients = torch.cat([p.grad.flatten() for p in parameters if p.grad is not None])
        moves = [(p.detach() - old).norm() for p, old in zip(parameters, before, strict=True)]
        return _Outcome(losses, gradients, torch.stack(moves).norm())


def _compare(eager: _Outcome, replayed: _Outcome) -> None:
    tolerances = (_LOSS_TOLERANCE, _GRADIENT_TOLERANCE, _GRADIENT_TOLERANCE)
    names = ("losses", "gradients", "updates")
    for name, expected, found, tolerance in zip(names, eager, replayed, tolerances, strict=True):
        # An fp16 step may overflow, and a loss that is not finite is the loop's to report.
        if (
            expected.isfinite().all()
            and not (found - expected).norm() <= tolerance * expected.norm()
        ):
            raise UserError(
                f"The captured step's {name} differ from the eager step's. Does the model draw "
                f"random numbers on the host, or keep state in Python? {_MEND}"
            )
