"""Batch-norm folded into the convolutions before it, for a network that is done training."""

from contextlib import suppress

from timm.models._features import FeatureListNet
from torch import nn
from torch.fx.experimental.optimization import fuse

from reidkit.models.trunk import trunks_of


def fold_batch_norm(network: nn.Module) -> None:
    """Saves a pass over each feature map. The network can no longer be trained or saved."""
    for trunk in trunks_of(network.eval()).values():
        # A trace would lose the maps that a backbone gives through hooks or in another layout.
        is_plain = isinstance(trunk.body, FeatureListNet) and trunk.body.output_fmt == "NCHW"
        if is_plain and any(type(layer) is nn.BatchNorm2d for layer in trunk.body.modules()):
            with suppress(Exception):  # One that cannot be traced stays as it is.
                trunk.body = fuse(trunk.body)
