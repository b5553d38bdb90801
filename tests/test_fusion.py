"""The fused training pass against torch's own layers. Without a GPU, Triton interprets it."""

from copy import deepcopy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

pytest.importorskip("triton")

from padp import UNetConfig
from reidkit.devices import autocast, compute_dtype, place
from reidkit.fused import for_training
from reidkit.fused.batch_norm import batch_norm
from reidkit.fused.for_inference import fuse_for_inference
from reidkit.fused.for_training import fuse_for_training, is_covered
from reidkit.fused.max_pool import max_pool
from reidkit.inference.folding import fold_batch_norm
from reidkit.models.config import BackboneConfig
from reidkit.models.pooling import pool, pool_under
from reidkit.models.trunk import Trunk
from support import ROOT, TINY, start

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
needs_gpu = pytest.mark.skipif(DEVICE.type != "cuda", reason="needs a GPU")


@pytest.fixture(autouse=True, scope="module")
def true_fp32():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


def by_torch(norm, maps, residual, relu):
    out = nn.BatchNorm2d.forward(norm, maps)
    out = out if residual is None else out + residual
    return (out.relu() if relu else out,) * 2


def error(found, expected):
    return ((found.double() - expected).norm() / expected.norm().clamp(min=1e-6)).item()


def unsettled(network):
    """ResNets start with some scales at zero, which would hide whole branches."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            nn.init.uniform_(layer.weight, 0.5, 1)
            nn.init.normal_(layer.bias, std=0.3)
    place(network, DEVICE)
    return network


def norm_errors(shape, has_residual, relu, readers, dtype=torch.float32, mean=0):
    """Of the output, every gradient and the statistics, against fp64."""
    torch.manual_seed(0)
    maps, residual, *weights = torch.randn(4, *shape, device=DEVICE).to(dtype)
    start = unsettled(nn.BatchNorm2d(shape[1]))

    def outcome(operation, norm, dtype):
        inputs = [each.to(dtype, copy=True).requires_grad_() for each in (maps + mean, residual)]
        outs = operation(norm, inputs[0], inputs[1] if has_residual else None, relu)
        sum((outs[reader] * weights[reader]).sum() for reader in readers).backward()
        learnt = (*inputs[: 1 + has_residual], *norm.parameters())
        return [outs[0], *(each.grad for each in learnt), *norm.buffers()]

    expected = outcome(by_torch, deepcopy(start).double(), torch.double)
    found = outcome(batch_norm, start, dtype)
    return [error(own, exact.double()) for own, exact in zip(found, expected, strict=True)]


@settings(max_examples=20)
@given(
    st.tuples(
        st.integers(2, 4), st.sampled_from([8, 64, 72]), st.integers(2, 9), st.integers(1, 7)
    ),
    st.booleans(),
    st.booleans(),
    st.sampled_from([(0,), (1,), (0, 1)]),
)
def test_the_kernels_match_torch(shape, has_residual, relu, readers):
    assert max(norm_errors(shape, has_residual, relu, readers)) < 1e-4


def test_a_large_mean_does_not_swamp_the_variance():
    assert max(norm_errors((4, 8, 9, 7), False, False, (0,), mean=1_000)) < 1e-3


@needs_gpu
@pytest.mark.parametrize("shape", [(64, 64, 128, 64), (32, 728, 24, 12), (64, 2048, 16, 8)])
@pytest.mark.parametrize("has_residual", [False, True])
def test_full_size_maps_match_in_bf16(shape, has_residual):
    assert max(norm_errors(shape, has_residual, True, (0, 1), torch.bfloat16)) < 0.01


def test_a_nan_is_not_hidden_by_the_relu():
    maps = torch.full((2, 8, 2, 2), torch.nan, device=DEVICE)
    assert batch_norm(unsettled(nn.BatchNorm2d(8)), maps, None, True)[0].isnan().all()


@given(
    st.sampled_from([(3, 2, 1), (2, 2, 0), (3, 2, 0), (3, 1, 1)]),
    st.sampled_from([8, 12, 72]),
    st.integers(3, 9),
    st.integers(3, 6),
)
@settings(max_examples=12)
def test_max_pooling_matches_torch_also_in_a_tie(window, channels, height, width):
    layer = nn.MaxPool2d(*window)
    maps = torch.randn(3, channels, height, width, device=DEVICE).relu().requires_grad_()
    found, expected = max_pool(layer, maps), layer(maps)
    assert torch.equal(found, expected)
    flow = torch.randn_like(expected)
    torch.testing.assert_close(*(torch.autograd.grad(out, maps, flow) for out in (found, expected)))


@pytest.fixture
def calls(monkeypatch):
    """Each fused batch-norm's: has it a residual, and a ReLU? On a CPU, torch computes them."""

    def counted(norm, maps, residual, relu):
        seen.append((residual is not None, relu))
        return (batch_norm if maps.is_cuda else by_torch)(norm, maps, residual, relu)

    seen = []
    monkeypatch.setattr(for_training, "batch_norm", counted)
    if DEVICE.type == "cpu":  # The interpreter would take minutes.
        monkeypatch.setattr(for_training, "max_pool", nn.MaxPool2d.forward)
    return seen


def assert_trains_alike(network, side, tolerance):
    """Fusing changes no output, gradient or statistic, and evaluation goes on as before."""
    fuse_for_training(fused := deepcopy(plain := unsettled(network)))
    images = torch.rand(4, 3, side, side, device=DEVICE)

    def outcome(network):
        out = network(images)
        out.square().mean().backward()
        gradients = [each.grad.flatten() for each in network.parameters() if each.grad is not None]
        state = torch.cat([each.flatten() for each in network.state_dict().values()])
        return out, torch.cat(gradients), state, network.eval()(images)

    assert fused.state_dict().keys() == plain.state_dict().keys()
    for found, expected in zip(outcome(fused), outcome(plain), strict=True):
        assert error(found, expected) < tolerance


def trunk(backbone):
    return Trunk(BackboneConfig(backbone=backbone, weights="random"), (80, 80))


def test_a_small_resnet_learns_the_same_through_the_kernels():
    assert_trains_alike(Trunk(BackboneConfig(**TINY), (32, 32)), 32, 1e-3)


@pytest.mark.parametrize(
    ("backbone", "norms", "residuals"),
    [
        ("resnet50", 53, 16),
        ("legacy_xception", 40, 12),
        ("xception65", 132, 20),
        ("inception_v3", 94, 0),
        ("densenet121", 121, 0),
        ("vgg19_bn", 16, 0),
        ("test_vit", 0, 0),
    ],
)
def test_every_batch_norm_of_a_backbone_is_fused(calls, backbone, norms, residuals):
    network = trunk(backbone)
    assert is_covered(network) == (norms > 0)
    assert_trains_alike(network, 80, 0.05)
    assert (len(calls), sum(residual for residual, _ in calls)) == (norms, residuals)


def test_a_network_of_our_own_is_fused_inside_its_sequences(calls):
    config = UNetConfig(type="padp:UNet", width=8, poolings=1, residual_blocks=1)
    assert_trains_alike(config.build(4), 8, 1e-3)
    assert sorted(relu for _, relu in calls) == [False] + [True] * 7


class Remembering(nn.Sequential):
    def forward(self, images):
        self.last = super().forward(images)
        return self.last


def test_hooks_and_unknown_code_still_run(calls):
    hooked, seen = nn.Sequential(nn.Conv2d(3, 8, 1, bias=False), nn.BatchNorm2d(8), nn.ReLU()), []
    hooked[2].register_forward_hook(lambda *call: seen.append(call[2]))
    fuse_for_training(network := unsettled(nn.Sequential(hooked, Remembering(nn.BatchNorm2d(8)))))
    out = network(torch.rand(2, 3, 4, 4, device=DEVICE))
    assert network[1].last is out
    assert (len(seen), len(calls)) == (1, 2)


def test_frozen_and_unusual_batch_norms_are_left_to_torch(calls):
    unusual = (nn.BatchNorm2d(8, momentum=None), nn.BatchNorm2d(8, affine=False))
    network = nn.Sequential(
        nn.BatchNorm2d(3), nn.Conv2d(3, 8, 1), nn.BatchNorm2d(8).eval(), *unusual
    )
    fuse_for_training(network)
    network(torch.rand(2, 3, 4, 4))
    assert not calls
    assert not is_covered(network)


def test_mixed_precision_gives_fp32_gradients_of_bf16_convolutions(calls):
    plain = unsettled(nn.Sequential(nn.Conv2d(3, 8, 3, bias=False), nn.BatchNorm2d(8)))
    fuse_for_training(fused := deepcopy(plain))
    images = torch.rand(8, 3, 16, 16, device=DEVICE)
    for network in (plain, fused):
        with autocast(DEVICE, torch.bfloat16):
            out = network(images)
        assert out.dtype == torch.bfloat16
        out.float().relu().square().sum().backward()
    assert error(fused[0].weight.grad, plain[0].weight.grad) < 0.05


@pytest.mark.parametrize(
    "backbone",
    ["resnet50", "legacy_xception", "xception65", "inception_v3", "densenet121", "vgg19_bn"],
)
def test_fused_inference_keeps_the_features_also_in_a_copy(backbone):
    network, images = unsettled(trunk(backbone)), torch.rand(4, 3, 80, 80, device=DEVICE)
    fold_batch_norm(network)
    with torch.no_grad(), autocast(DEVICE, compute_dtype(DEVICE)):
        expected = network(images)
        fuse_for_inference(network)
        assert any("forward" in vars(each) for each in network.modules())
        fold_batch_norm(copy := deepcopy(network))
        fuse_for_inference(copy)
        assert max(error(each(images), expected) for each in (network, copy)) < 0.03


@pytest.mark.parametrize("exponent", [1, 3])
def test_pooling_bf16_is_exact_enough_and_keeps_its_gradient_channels_last(exponent):
    maps = torch.rand(4, 16, 8, 64, device=DEVICE).bfloat16().permute(0, 3, 1, 2).requires_grad_()
    expected = maps.double().pow(exponent).mean((2, 3)).pow(1 / exponent)
    (slope,) = torch.autograd.grad(expected.sum(), maps)
    everywhere = torch.ones(4, 1, 16, 8, device=DEVICE)
    for found in (pool(maps, exponent), pool_under(maps, everywhere, exponent)[:, 0]):
        assert error(found, expected) < 1e-3
        (gradient,) = torch.autograd.grad(found.sum(), maps)
        assert error(gradient, slope.double()) < 0.01
        assert gradient.is_contiguous(memory_format=torch.channels_last)


def test_the_kernels_compile_for_a_gpu_without_a_warning(tmp_path, monkeypatch):
    """The interpreter runs code that the compiler would refuse."""
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    names, complaints = start(module="compiled_kernels", cwd=ROOT / "tests").communicate()
    assert not complaints
    of_norm = {"sum_moments", "add_up", "normalise", "sum_gradients", "map_gradients"}
    assert set(names.split()) == of_norm | {"_pool", "_unpool"}
