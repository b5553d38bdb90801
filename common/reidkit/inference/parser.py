"""A parsing network, applied to images of any size."""

import torch
from torch import Tensor

from reidkit.data.labels import IGNORED, Scheme
from reidkit.devices import inference_batch
from reidkit.inference.pipeline import Pipeline, quantise, resize
from reidkit.models.config import ParserModelConfig


class Parser(Pipeline):
    mirrored: Tensor

    def __init__(self, model: ParserModelConfig, scheme: Scheme, stored: tuple[int, int]) -> None:
        super().__init__()
        self.network = model.build(len(scheme))
        self.scheme, self.size, self.stored = scheme, model.size, stored
        mirrored = [*scheme.mirrored(), *range(len(scheme), IGNORED + 1)]
        self.register_buffer("mirrored", torch.tensor(mirrored), persistent=False)

    @property
    def batch_size(self) -> int:
        """Capped, since the standard U-Net works on six times its input's pixels."""
        return min(64, inference_batch(self.device, self.size))

    def forward(self, images: Tensor) -> Tensor:
        """Logits [B, classes, h, w] for uint8 images, shown no sharper than in training."""
        height, width = map(min, zip(images.shape[2:], self.stored, strict=True))
        logits: Tensor = self.network(resize(resize(images / 255, (height, width)), self.size))
        return logits.float()

    def mirror(self, labels: Tensor, chosen: Tensor) -> Tensor:
        """Swaps the left and right classes in the `chosen` [B] of label maps [B, H, W]."""
        return torch.where(chosen[:, None, None], self.mirrored[labels], labels)

    def masks(self, images: Tensor, scheme: Scheme, size: tuple[int, int]) -> Tensor:
        """uint8 probabilities [B, classes, *size], summed into the classes of `scheme`."""
        chances = self(images).softmax(1).unbind(1)
        groups = self.scheme.grouped_as(scheme)
        members = (
            [chance for chance, group in zip(chances, groups, strict=True) if group == target]
            for target in range(len(scheme))
        )
        return quantise(resize(torch.stack([torch.stack(m).sum(0) for m in members], 1), size))


def label_map(scores: Tensor, size: tuple[int, int]) -> Tensor:
    """[*size]: the likeliest class of each pixel, from one image's scores [classes, h, w]."""
    return resize(scores[None].float(), size)[0].max(0).indices
