"""One vector for the whole image: what the part models have to beat."""

from torch import Tensor

from reidkit.data.view import View
from reidkit.models.config import BaselineConfig
from reidkit.models.contracts import Descriptor, Head, ReidModel
from reidkit.models.neck import Neck
from reidkit.models.pooling import pool
from reidkit.models.trunk import Trunk


class Baseline(ReidModel):
    def __init__(self, config: BaselineConfig, identities: int) -> None:
        super().__init__()
        self.config = config
        self.trunk = Trunk(config, config.input_size)
        self.neck = Neck(self.trunk.width, identities)

    def forward(self, view: View) -> dict[str, Head]:
        return {"global": self.neck(self._pooled(view))}

    def embed(self, view: View) -> Descriptor:
        return Descriptor([self.neck.norm(self._pooled(view))])

    def _pooled(self, view: View) -> Tensor:
        return pool(self.trunk(view.images(self.config.input_size)), self.config.gem)
