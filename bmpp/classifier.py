"""Section 3.1: the human classification model."""

import torch
from torch import Tensor, nn

from bmpp.config import ClassifierConfig
from reidkit.data.view import View
from reidkit.models.contracts import Descriptor, Head, ReidModel
from reidkit.models.pooling import pool
from reidkit.models.trunk import Trunk


class Classifier(ReidModel):
    def __init__(self, config: ClassifierConfig, identities: int) -> None:
        super().__init__()
        self.config = config
        self.trunk = Trunk(config, config.input_size)
        self.dense = nn.Sequential(
            nn.Linear(self.trunk.width, config.hidden_width),
            nn.ReLU(),
            nn.Dropout(config.dropout),
            nn.Linear(config.hidden_width, config.width),
        )
        self.classifier = nn.Linear(config.width, identities)

    def forward(self, view: View) -> dict[str, Head]:
        (features,) = self.embed(view).blocks
        return {"global": Head(self.classifier(features), features)}

    def embed(self, view: View) -> Descriptor:
        """The global representation [B, 2048]."""
        return Descriptor([self.dense(pool(self.trunk(view.images(self.config.input_size))))])

    def join(self, blocks: list[Tensor]) -> Tensor:
        """As Eq. 2 leaves it."""
        return torch.cat(blocks, 1)
