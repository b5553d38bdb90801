"""The settings of the three tasks."""

from typing import Annotated, Literal, Self

from pydantic import Field, SerializeAsAny, model_validator

from reidkit.config.components import Component, component
from reidkit.config.settings import Fraction, Settings, fault
from reidkit.data.config import AugmentConfig, DataConfig, ParsingDataConfig, ReidDataConfig
from reidkit.models.config import ParserModelConfig, ReidModelConfig, UpscalerModelConfig


class TaskConfig(Settings):
    task: str
    """`reid`, `parsing` or `super_resolution`."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Draws the initial weights, the batches and the augmentation."""
    data: DataConfig = DataConfig()
    model: Component
    augment: AugmentConfig = AugmentConfig()


class LossConfig(Settings):
    label_smoothing: Fraction = 0
    """For every softmax head."""
    triplet: float = Field(default=0, ge=0)
    """The weight of the soft-margin batch-hard triplet loss. It needs `instances`."""
    contrastive: float = Field(default=0, ge=0)
    """The weight of the supervised contrastive loss on cosines. It needs `instances`."""
    temperature: float = Field(default=0.1, ge=0.001)
    """What the contrastive loss divides the cosines by."""
    instances: int = Field(default=0, ge=0)
    """Above 0, a batch holds this many images of each of its identities."""

    @model_validator(mode="after")
    def _has_pairs(self) -> Self:
        if (self.triplet or self.contrastive) and self.instances < 2:
            raise fault("instances", "must be 2 or more, for a batch to hold pairs.")
        return self


class TestConfig(Settings):
    split: Literal["test", "validation"] = "test"
    """`validation` scores the identities held out of training, in place of query and gallery."""
    flip: bool = False
    """Fuses each feature with its mirror image's (BMPP Eq. 1 and 2)."""
    rerank: bool = False
    """k-reciprocal re-ranking, with k1 20, k2 6 and λ 0.3."""
    occlude: bool = False
    """Covers 30 to 50% of each query with part of a training image, before parsing."""


class ReidConfig(TaskConfig):
    task: Literal["reid"] = "reid"
    data: ReidDataConfig = ReidDataConfig()
    model: Annotated[SerializeAsAny[ReidModelConfig], component(ReidModelConfig)]
    loss: LossConfig = LossConfig()
    test: TestConfig = TestConfig()
    upscale: Literal["none", "bicubic", "rdn"] = "none"
    """How images are enlarged four times before parsing and describing."""


class ParsingConfig(TaskConfig):
    task: Literal["parsing"] = "parsing"
    data: ParsingDataConfig = ParsingDataConfig()
    model: Annotated[SerializeAsAny[ParserModelConfig], component(ParserModelConfig)]


class TilesConfig(Settings):
    side: int = Field(default=128, ge=16, le=1024, multiple_of=UpscalerModelConfig.scale)
    """The side of a full-resolution tile. A smaller image is mirrored out to it."""
    per_image: int = Field(default=16, ge=1, le=1024)
    """How many tiles are cut from each image."""


class SuperResolutionConfig(TaskConfig):
    task: Literal["super_resolution"] = "super_resolution"
    model: Annotated[SerializeAsAny[UpscalerModelConfig], component(UpscalerModelConfig)]
    tiles: TilesConfig = TilesConfig()
