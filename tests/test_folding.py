"""Batch-norm folded for inference."""

import pytest
import torch
from torch import nn

from bmpp import DeepLabConfig
from padp import UNetConfig
from reidkit.inference.folding import fold_batch_norm
from reidkit.models.config import BackboneConfig
from reidkit.models.trunk import Trunk
from reidkit.runs.evaluate import open_model
from reidkit.runs.model_file import load_model
from support import TINY


def norms(network):
    return sum(isinstance(layer, nn.BatchNorm2d) for layer in network.modules())


def norms_left_with_the_same_output(network):
    images = torch.rand(4, 3, 80, 80)
    with torch.no_grad():
        network(images)  # Moves the statistics off their defaults.
        expected = network.eval()(images)
        fold_batch_norm(network)
        assert (network(images) - expected).abs().max() <= 1e-4 * expected.abs().max()
    return norms(network)


@pytest.mark.parametrize(
    ("backbone", "left"),
    [
        ("resnet18", 0),
        ("legacy_xception", 0),
        ("inception_v3", 0),
        ("tf_efficientnet_b0", 0),
        ("test_vit", 0),
        ("densenet121", 62),  # Those that read a concatenation.
    ],
)
def test_a_backbone_keeps_its_features(backbone, left):
    trunk = Trunk(BackboneConfig(backbone=backbone, weights="random"), (80, 80))
    assert norms_left_with_the_same_output(trunk) == left


@pytest.mark.parametrize(
    "config",
    [
        UNetConfig(type="padp:UNet", width=4),
        UNetConfig(type="padp:UNet", width=4, padded=False),
        DeepLabConfig(type="bmpp:DeepLab", width=16, **TINY),
    ],
)
def test_a_parser_keeps_its_logits(config):
    assert norms_left_with_the_same_output(config.build(4)) == 0


class Wired(nn.Module):
    def __init__(self, wiring):
        super().__init__()
        self.conv, self.norm, self.wiring = nn.Conv2d(3, 3, 1), nn.BatchNorm2d(3), wiring
        self.plain = nn.Sequential(nn.Conv2d(3, 3, 1), nn.BatchNorm2d(3))

    def forward(self, images):
        return self.plain(self.wiring(self.conv, self.norm, images))


@pytest.mark.parametrize(
    "wiring",
    [
        lambda conv, norm, x: norm(raw := conv(x)) + raw,
        lambda conv, norm, x: conv(norm(conv(x))),
        lambda conv, norm, x: norm(norm(conv(x))),
        lambda conv, norm, x: norm(conv(x).relu()),
        lambda conv, norm, x: norm(conv(x)) if x.sum() > 0 else conv(x),
    ],
)
def test_a_pair_that_is_not_surely_one_stays(wiring):
    assert norms_left_with_the_same_output(Wired(wiring)) == 1


def test_a_run_saves_its_parser_whole_and_uses_it_folded(padp_run):
    assert norms(load_model(padp_run).pipeline.parser) > 0
    assert norms(open_model(padp_run, []).pipeline) == 0
