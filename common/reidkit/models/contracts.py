"""What a re-ID network offers to the loop.

A parser needs no base class: it is built as `Net(config, classes)` and maps images from 0 to 1
to logits of any resolution. An upscaler is built as `Net(config)` and maps images to images.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidkit.data.boxes import Boxes
from reidkit.data.view import View


class Head(NamedTuple):
    """One classifier's output in training."""

    logits: Tensor
    """[B, identities], for the softmax loss."""
    features: Tensor | None = None
    """[B, D], for the triplet loss."""
    present: Tensor | None = None
    """[B], false where this head has nothing to see. Those images cost it no loss."""
    compared: Tensor | None = None
    """[B, D] as retrieval sees them, for the contrastive loss. Unset: `features`."""
    covers: Tensor | None = None
    """[B], set by the loop for `losses`: the identity that hides part of each image, or -1."""


class Descriptor(NamedTuple):
    blocks: list[Tensor]
    """Vectors [B, D] that are normalised, and fused with their mirror image's, one by one."""
    present: Tensor | None = None
    """[B, parts]: which parts the image shows."""
    visible: Tensor | None = None
    """[B, blocks], from 0 to 1. If set, two images are compared only on blocks that both show."""


class ReidModel(nn.Module, ABC):
    """Built as `Net(config, identities)`. Shapes may not depend on the images' contents."""

    @abstractmethod
    def forward(self, view: View) -> dict[str, Head]:
        """The named heads, the main one first."""

    @abstractmethod
    def embed(self, view: View) -> Descriptor: ...

    def join(self, blocks: list[Tensor]) -> Tensor:
        """The feature vector [B, D] from L1-normalised blocks. By default they weigh the same."""
        return F.normalize(torch.cat([F.normalize(block) for block in blocks], 1))

    def losses(self, heads: dict[str, Head], identities: Tensor) -> dict[str, Tensor]:
        """The model's own losses, added to the configured ones."""
        return {}

    def boxes(self, view: View) -> Boxes | None:
        """The part boxes that the model crops, for `reid parse` to draw."""
        return None
