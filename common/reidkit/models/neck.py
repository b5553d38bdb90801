"""A classifier behind a batch-norm neck (Luo et al., 2019)."""

from torch import Tensor, nn

from reidkit.models.contracts import Head


class Neck(nn.Module):
    """The triplet loss takes features before `norm`. All else takes them after."""

    def __init__(self, width: int, identities: int, *, batch_norm: bool = True) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(width) if batch_norm else nn.Identity()
        self.classifier = nn.Linear(width, identities, bias=not batch_norm)
        nn.init.normal_(self.classifier.weight, std=0.001)
        if isinstance(self.norm, nn.BatchNorm1d):
            self.norm.bias.requires_grad_(False)  # Keeps the features centred on the origin.

    def forward(self, features: Tensor, present: Tensor | None = None) -> Head:
        normalised = self.norm(features)
        return Head(self.classifier(normalised), features, present, normalised)
