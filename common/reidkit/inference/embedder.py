"""From stored pixels to features: enlarge, parse, describe."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from reidkit.data.feeding import Batch
from reidkit.data.labels import SCHEMES
from reidkit.data.view import View
from reidkit.devices import inference_batch
from reidkit.inference.flip_fusion import fuse, l1_normalised
from reidkit.inference.parser import Parser
from reidkit.inference.pipeline import Pipeline, quantise, resize
from reidkit.inference.upscaler import SCALE, Upscaler, bicubic
from reidkit.models.config import ReidModelConfig
from reidkit.models.contracts import ReidModel


class Embedder(Pipeline):
    """A run caches what `enlarge` and `masks` give. Calling the embedder takes all three steps."""

    network: ReidModel

    def __init__(
        self,
        model: ReidModelConfig,
        identities: int,
        stored: tuple[int, int],
        *,
        enlarges: bool,
        flip: bool,
        parser: Parser | None,
        rdn: Upscaler | None,
    ) -> None:
        super().__init__()
        self.network = model.build(identities)
        self.parser, self.rdn = parser, rdn
        self.stored, self.size, self.mask_size = stored, model.input_size, model.mask_size()
        self.enlarges, self.flip = enlarges, flip
        self.scheme = SCHEMES[classes] if (classes := model.mask_classes()) else None

    @property
    def batch_size(self) -> int:
        """For the step that needs the most memory."""
        largest = (self.stored[0] * SCALE, self.stored[1] * SCALE) if self.enlarges else self.size
        own = min(inference_batch(self.device, size) for size in (self.size, largest))
        return min(own, self.parser.batch_size) if self.parser else own

    def enlarge(self, images: Tensor) -> Tensor:
        """uint8 images, four times enlarged and then brought to the network's input size."""
        if not self.enlarges:
            return images
        enlarged = self.rdn(images / 255) if self.rdn else bicubic(images / 255, SCALE)
        return quantise(resize(enlarged, self.size))

    def masks(self, enlarged: Tensor) -> Tensor | None:
        if self.parser is None or self.scheme is None:
            return None
        return self.parser.masks(enlarged, self.scheme, self.mask_size)

    def describe(self, enlarged: Tensor, masks: Tensor | None) -> Batch:
        """`features`, and `present` and `visibility` where the model has them."""
        view = View.of(enlarged, masks)
        descriptor = self.network.embed(view)
        if self.flip:
            mirrored = self.network.embed(view.flipped())
            blocks = [fuse(*pair) for pair in zip(descriptor.blocks, mirrored.blocks, strict=True)]
        else:
            blocks = [l1_normalised(block) for block in descriptor.blocks]
        if descriptor.visible is None:
            outputs = {"features": self.network.join(blocks)}
        else:
            outputs = _in_equal_slices(blocks, descriptor.visible)
        return outputs | ({} if descriptor.present is None else {"present": descriptor.present})

    def forward(self, images: Tensor) -> Batch:
        enlarged = self.enlarge(images)
        return self.describe(enlarged, self.masks(enlarged))


def _in_equal_slices(blocks: list[Tensor], visible: Tensor) -> Batch:
    """Blocks of any widths as slices of one width and weight, which is how files store them."""
    widths = [block.shape[1] for block in blocks]
    features, visibility = [], []
    for block, seen in zip(blocks, visible.float().split(1, 1), strict=True):
        features.append(F.normalize(block) * math.sqrt(block.shape[1] / sum(widths)) * (seen > 0))
        visibility += [seen] * (block.shape[1] // math.gcd(*widths))
    return {"features": torch.cat(features, 1), "visibility": torch.cat(visibility, 1)}
