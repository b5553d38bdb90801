"""Section 3.3: the classification model's trunk, pooled under the parser's masks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bmpp.config import BMPPConfig
from bmpp.parts import elementwise_maximum, region_masks
from reidkit.data.view import View
from reidkit.models.contracts import Descriptor, Head, ReidModel
from reidkit.models.neck import Neck
from reidkit.models.pooling import pool_under
from reidkit.models.trunk import Trunk

PARTS = ("head", "upper body", "lower body", "shoes")


class BMPP(ReidModel):
    def __init__(self, config: BMPPConfig, identities: int) -> None:
        super().__init__()
        self.config = config
        self.trunk = Trunk(config, config.input_size)
        whole = ("global", "foreground") if config.with_global else ("foreground",)
        self.described = (*whole, *(PARTS if config.by_part else ("maximum",)))
        trained = dict.fromkeys((*self.described, *(PARTS if config.branch_heads else ())))
        self.necks = nn.ModuleDict(
            {
                name: Neck(self.trunk.width, identities, batch_norm=config.bn_neck)
                for name in trained
            }
        )
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, view: View) -> dict[str, Head]:
        """One softmax on the concatenation, whose logits are the sum of each vector's.

        By part, they are the mean over the vectors that the image shows.
        """
        vectors, present = self.vectors(view)
        seen = dict(zip(PARTS, present.unbind(1), strict=True))
        heads = {
            name: neck(self.dropout(vectors[name]), seen.get(name))._replace(features=vectors[name])
            for name, neck in self.necks.items()
        }
        logits = torch.stack([heads[name].logits for name in self.described], 1)
        if self.config.by_part:
            # A sum of six heads that each fit smoothed labels is too sure to fit them too.
            logits = logits * F.normalize(self._visible(present), p=1)[..., None]
        joined = Head(logits.sum(1), torch.cat([vectors[name] for name in self.described], 1))
        return {"joined": joined} | (heads if self.config.branch_heads else {})

    def embed(self, view: View) -> Descriptor:
        """The foreground and the maximum, which flip fusion treats separately."""
        vectors, present = self.vectors(view)
        blocks = [
            self.get_submodule(f"necks.{name}.norm")(vectors[name]) for name in self.described
        ]
        return Descriptor(blocks, present, self._visible(present) if self.config.by_part else None)

    def join(self, blocks: list[Tensor]) -> Tensor:
        """The concatenation: [B, 4096] on Xception."""
        return torch.cat(blocks, 1)

    def vectors(self, view: View) -> tuple[dict[str, Tensor], Tensor]:
        """Each pooled vector [B, C] by name, and which parts are present [B, 4]."""
        features, gem = self.trunk(view.images(self.config.input_size)), self.config.gem
        # Sampled finely and then averaged, so that a small part cannot fall between two cells.
        fine = view.part_masks((features.shape[2] * 8, features.shape[3] * 8))
        masks = region_masks(F.avg_pool2d(fine, 8))
        areas, everywhere = masks[:, 1:].mean((2, 3)), torch.ones_like(masks[:, :1])
        pooled = pool_under(features, torch.cat([everywhere, masks], 1), gem)
        vectors = dict(zip(("global", "foreground", *PARTS), pooled.unbind(1), strict=True))
        vectors["maximum"] = elementwise_maximum(pooled[:, 2:], areas > 0)
        return vectors, areas >= self.config.min_area

    def _visible(self, present: Tensor) -> Tensor:
        """[B, described]: the parts that are `present`, after the vectors that always are."""
        return F.pad(present.float(), (len(self.described) - len(PARTS), 0), value=1)
