"""The settings of the loop."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reidkit.config.settings import Fraction, Precision, Settings, fault


class TrainConfig(Settings):
    steps: int = Field(default=10_000, ge=0, le=10**8)
    """How many updates to make, unless the schedule stops early. 0 scores the untrained network."""
    batch_size: int = Field(default=64, ge=2, le=2**16)
    """Images in a step, over all processes together."""
    average: Fraction = 0
    """Above 0, the result is a moving average of the weights over about this share of the run."""
    scales: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(default=(1,), max_length=16)
    """Shares of the input size, each for an equal part of the run, such as `[0.5, 0.75, 1]`."""
    validate_every: int | None = Field(default=None, ge=1)
    """Steps between validations. Unset: one epoch."""
    freeze_batch_norm: bool = False
    """Keeps batch-norm's statistics as they start."""
    precision: Precision = "mixed"
    """`mixed` is bf16, or fp16 on older cards, wherever the hardware computes in it."""
    graph: bool = True
    """Captures the step as a CUDA graph."""
    compile: bool | None = None
    """`torch.compile` in place of the fused kernels. Unset: on CUDA, for networks that those do
    not cover, from 10,000 full-size steps on."""
    log_every: int = Field(default=50, ge=1)
    """Steps between looks at the loss."""
    checkpoint_seconds: float = Field(default=60, ge=0)
    """Time between checkpoints."""

    @model_validator(mode="after")
    def _scales_grow(self) -> Self:
        if self.scales[-1:] != (1,) or list(self.scales) != sorted(self.scales):
            raise fault("scales", "must rise and end at 1, the size at which the model is used.")
        return self


class OptimizerConfig(Settings):
    name: Literal["sgd", "adam", "adamw", "adadelta", "muon"] = "sgd"
    """The update rule. `muon` takes the backbones' matrices, and leaves the rest to AdamW."""
    lr: float = Field(default=0.01, gt=0)
    """The learning rate that the schedule scales."""
    heads: float = Field(default=1, gt=0)
    """Multiplies the learning rate of the layers outside the backbones, which start at random."""
    momentum: float = Field(default=0.9, ge=0, lt=1)
    """SGD's momentum, Adam's first beta or Adadelta's rho. Muon's own is always 0.95."""
    weight_decay: float = Field(default=0, ge=0)
    """On every parameter."""


class ScheduleConfig(Settings):
    name: Literal["constant", "step", "cosine", "plateau"] = "constant"
    """How the learning rate falls. `plateau` needs something held out for validation."""
    warmup: Fraction = 0
    """The share of the run over which the rate first rises from zero."""
    gamma: float = Field(default=0.1, gt=0, le=1)
    """What `step` and `plateau` multiply the rate by."""
    step_size: int = Field(default=10_000, ge=1)
    """For `step`: steps between drops."""
    patience: int = Field(default=3, ge=1)
    """For `plateau`: validations without a lower loss before a drop."""
    stop_patience: int | None = Field(default=None, ge=1)
    """Validations without a higher accuracy before training stops. Unset: it never stops early."""


class TrainingConfig(Settings):
    train: TrainConfig = TrainConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    schedule: ScheduleConfig = ScheduleConfig()
