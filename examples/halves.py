"""A method in one file: the body's two halves, pooled under the parser's masks and kept apart."""

import torch
import torch.nn.functional as F
from torch import Tensor

from reidkit.config.settings import Fraction
from reidkit.data.view import View
from reidkit.models.config import BackboneConfig, ReidModelConfig
from reidkit.models.contracts import Descriptor, Head, ReidModel
from reidkit.models.neck import Neck
from reidkit.models.pooling import pool_under
from reidkit.models.trunk import Trunk


class HalvesConfig(BackboneConfig, ReidModelConfig):
    parts = "padp"  # Masks of background, head, torso and lower body.

    apart: Fraction = 0.1
    """The weight of the loss that keeps the halves' features unlike each other."""


class Halves(ReidModel):
    def __init__(self, config: HalvesConfig, identities: int) -> None:
        super().__init__()
        self.config = config
        self.trunk = Trunk(config, config.input_size)
        self.upper, self.lower = (Neck(self.trunk.width, identities) for _ in range(2))

    def forward(self, view: View) -> dict[str, Head]:
        upper, lower = self.halves(view)
        return {"upper": self.upper(upper), "lower": self.lower(lower)}

    def embed(self, view: View) -> Descriptor:
        upper, lower = self.halves(view)
        return Descriptor([self.upper.norm(upper), self.lower.norm(lower)])

    def losses(self, heads: dict[str, Head], identities: Tensor) -> dict[str, Tensor]:
        upper, lower = (head.features for head in heads.values() if head.features is not None)
        return {"apart": self.config.apart * F.cosine_similarity(upper, lower).mean()}

    def halves(self, view: View) -> tuple[Tensor, ...]:
        features = self.trunk(view.images(self.config.input_size))
        _, head, torso, legs = view.part_masks((features.shape[2], features.shape[3])).unbind(1)
        return pool_under(features, torch.stack([head + torso, legs], 1)).unbind(1)
