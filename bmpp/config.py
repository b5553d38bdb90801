"""The settings of BMPP's four networks."""

from typing import Annotated, Literal

from pydantic import Field

from reidkit.config.settings import Fraction, Side, Size, path_or
from reidkit.models.config import (
    BackboneConfig,
    ParserModelConfig,
    PoolingConfig,
    ReidModelConfig,
    UpscalerModelConfig,
)


class _OnXception(BackboneConfig, ReidModelConfig):
    backbone: str = "legacy_xception"
    size: tuple[Side, Side | None] = (384, 192)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    """The share of units dropped in training."""


class ClassifierConfig(_OnXception):
    hidden_width: int = Field(default=512, ge=1)
    """The layer before the dropout."""
    width: int = Field(default=2048, ge=1)
    """The layer after it, which is the descriptor."""


class BMPPConfig(PoolingConfig, _OnXception):
    parts = "bmpp"

    branch_heads: bool = False
    """Gives each pooled vector a softmax head of its own in training."""
    bn_neck: bool = False
    """Puts batch-norm between each pooled vector and its use."""
    with_global: bool = False
    """Adds a vector pooled over the whole image to the descriptor."""
    by_part: bool = False
    """Keeps the four parts in place of their maximum, and compares those that both images show."""
    min_area: Fraction = 0.005
    """A part below this share of the image counts as missing."""


class DeepLabConfig(BackboneConfig, ParserModelConfig):
    backbone: str = "xception65"
    size: Size = (512, 512)
    output_stride: Literal[8, 16] = 16
    """How much smaller than the input the dilated trunk's last map is."""
    width: int = Field(default=256, ge=8)
    """Channels in the pyramid and the decoder."""


class RDNConfig(UpscalerModelConfig):
    blocks: int = Field(default=16, ge=1)
    """D: the residual dense blocks."""
    layers: int = Field(default=8, ge=1)
    """C: the convolutions in a block."""
    growth: int = Field(default=64, ge=1)
    """G: the channels that each adds."""
    width: int = Field(default=64, ge=3)
    """G0: the channels between blocks."""
    weights: Annotated[str | None, path_or()] = None
    """A file in the layout of the public PyTorch weights, to start from."""
