"""The settings of PADP's two networks."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reidkit.config.settings import Fraction, Side, fault
from reidkit.data.config import SchemeName
from reidkit.models.config import BackboneConfig, ParserModelConfig, PoolingConfig, ReidModelConfig


class PADPConfig(BackboneConfig, PoolingConfig, ReidModelConfig):
    backbone: str = "resnet34"
    size: tuple[Side, Side | None] = (224, None)
    variant: Literal["base", "align", "align+drop"] = "align+drop"
    """Section 5.1: the global branch alone, with parts, or with parts and DropParts."""
    keep: Fraction = 0.8
    """p of Eq. 16: the chance that training keeps a part."""
    norm: Literal["l1", "l2"] = "l1"
    """What Eq. 17 divides by. `l2`, the square root of the count, keeps the L2 norm steady."""
    part_weight: float = Field(default=1, ge=0)
    """Scales the parts in the descriptor."""
    by_part: bool = False
    """Compares two images only on the parts that both show."""
    branch_heads: bool = False
    """Gives each branch a softmax head of its own in training."""
    fused_width: int = Field(default=512, ge=1)
    """The width of F_fuse."""
    min_area: Fraction = 0.005
    """A part below this share of the image is missing."""
    aspect: Literal["drop", "grow"] = "grow"
    """Whether a box outside its range of aspect ratios is given up, as printed, or grown."""

    def mask_classes(self) -> SchemeName | None:
        return None if self.variant == "base" else "padp"

    def mask_size(self) -> tuple[int, int]:
        return self.input_size[0] // 2, self.input_size[1] // 2


class UNetConfig(ParserModelConfig):
    width: int = Field(default=32, ge=1)
    """Channels at full resolution. Each pooling doubles them."""
    poolings: int = Field(default=3, ge=1, le=6)
    """3 in the modified U-Net, 4 in the standard one."""
    residual_blocks: int = Field(default=2, ge=0)
    """At the lowest resolution. 2 in the modified U-Net, none in the standard one."""
    padded: bool = True
    """Unpadded convolutions, as in the standard U-Net, work on a mirrored border instead."""

    @model_validator(mode="after")
    def _size_halves_evenly(self) -> Self:
        if self.padded and any(side % 2**self.poolings for side in self.size):
            raise fault("size", f"must be multiples of {2**self.poolings}, to pool evenly.")
        return self
