"""The learning rate and the resolution at each step, and when to stop."""

import math
from dataclasses import dataclass

from reidkit.training.config import TrainingConfig

Validation = dict[str, float]


@dataclass(frozen=True)
class Schedule:
    """A function of the step and the validations so far, so that resuming needs no more."""

    config: TrainingConfig

    def rate(self, step: int, validations: list[Validation]) -> float:
        schedule, steps = self.config.schedule, self.config.train.steps
        warmup = round(schedule.warmup * steps)
        if step < warmup:
            factor = (step + 1) / warmup
        elif schedule.name == "cosine":
            factor = (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2
        elif schedule.name == "step":
            factor = schedule.gamma ** (step // schedule.step_size)
        elif schedule.name == "plateau":
            waits = _waits([-each.get("loss", -_quality(each)) for each in validations])
            factor = schedule.gamma ** sum(w > 0 and w % schedule.patience == 0 for w in waits)
        else:
            factor = 1
        return self.config.optimizer.lr * factor

    def scale(self, step: int) -> float:
        """The last step is always at full size, however short the run."""
        scales, steps = self.config.train.scales, self.config.train.steps
        return scales[-1 - (steps - 1 - step) * len(scales) // steps]

    def is_over(self, step: int, validations: list[Validation]) -> bool:
        if (patience := self.config.schedule.stop_patience) and validations:
            stalled = _waits([_quality(each) for each in validations])[-1] >= patience
            return stalled or step >= self.config.train.steps
        return step >= self.config.train.steps


def _quality(validation: Validation) -> float:
    return next(validation[name] for name in ("accuracy", "mAP", "PSNR") if name in validation)


def _waits(values: list[float]) -> list[int]:
    """For each value, how long ago the highest so far was set."""
    waits, best = [], 0
    for index, value in enumerate(values):
        best = index if value > values[best] else best
        waits.append(index - best)
    return waits
