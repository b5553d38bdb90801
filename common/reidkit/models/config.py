"""The settings that every network of a kind has. A network's own extend these."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from reidkit.config.components import Component
from reidkit.config.settings import Settings, Side, Size, path_or
from reidkit.data.config import SchemeName


class BackboneConfig(Settings):
    backbone: str = "resnet50"
    """Any timm model. A name with no tag takes `tv_in1k` or `tf_in1k` weights where they exist."""
    weights: Annotated[str, path_or("pretrained", "random")] = "pretrained"
    """`pretrained` (from the hub), a local file, or `random`."""
    last_stride: Literal[1, 2] = 2
    """1 doubles the resolution of a ResNet's last stage."""


class PoolingConfig(Settings):
    gem: float = Field(default=1, ge=1, le=8)
    """The exponent of the generalised mean that pools features. 1 is the plain average."""


class ReidModelConfig(Component):
    parts: ClassVar[SchemeName | None] = None
    """The classes that the model wants masks of. None needs no parser."""

    size: tuple[Side, Side | None] = (256, 128)
    """Input height and width. A width of `null` follows the training images' mean aspect ratio."""

    @property
    def input_size(self) -> tuple[int, int]:
        height, width = self.size
        assert width is not None, "A run sets the width before it builds the network."
        return height, width

    def mask_classes(self) -> SchemeName | None:
        return self.parts

    def mask_size(self) -> tuple[int, int]:
        """The size at which the parser's masks are kept."""
        return self.input_size[0] // 4, self.input_size[1] // 4


class BaselineConfig(BackboneConfig, PoolingConfig, ReidModelConfig):
    pass


class ParserModelConfig(Component):
    size: Size = (192, 88)
    """Input height and width."""


class UpscalerModelConfig(Component):
    scale: ClassVar[int] = 4
