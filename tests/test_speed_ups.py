"""Muon, the heads' rate, a growing resolution, and the detours for CPUs."""

from copy import deepcopy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from reidkit.fused.dilation import undilate
from reidkit.models.trunk import Trunk
from reidkit.runs.config import load_config
from reidkit.training import avx2
from reidkit.training.learner import Learner
from reidkit.training.muon import Muon, hidden_matrices, orthogonalised
from reidkit.training.schedule import Schedule
from support import refused, reid, weights

FIXED_SIZE = "model={backbone: vit_tiny_patch16_224, last_stride: 2}"


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_muon_moves_each_weight_as_torchs_moves_it_flattened(layout):
    shapes = [(16, 8, 3, 3), (16, 8, 3, 3), (40, 8, 1, 1), (8, 24)]
    starts = [torch.randn(shape) / 10 for shape in shapes]
    ours = [nn.Parameter(w.clone(memory_format=layout) if w.ndim == 4 else w + 0) for w in starts]
    theirs = [nn.Parameter(weight.flatten(1).clone()) for weight in starts]
    muon = Muon(ours, torch.tensor(0.01), weight_decay=0.5)
    reference = torch.optim.Muon(theirs, 0.01, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        for own, other in zip(ours, theirs, strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.flatten(1).clone()
        muon.step()
        reference.step()
    for own, other, start in zip(ours, theirs, starts, strict=True):
        # torch's orthogonalises in bf16.
        assert (own.flatten(1) - other).norm() < 0.04 * (own - start).norm()


@given(st.integers(1, 12), st.integers(1, 12), st.floats(-4, 4))
def test_orthogonalising_keeps_the_directions_and_evens_their_weights(rows, columns, magnitude):
    left, _, right = torch.linalg.svd(torch.randn(2, rows, columns), full_matrices=False)
    values = torch.logspace(0, -1.5, min(rows, columns)) * 10**magnitude
    inner = left.mT @ orthogonalised(left * values @ right) @ right.mT
    evened = inner.diagonal(dim1=1, dim2=2)
    assert evened.min() > 0.65 and evened.max() < 1.25
    torch.testing.assert_close(inner, evened.diag_embed(), atol=1e-3, rtol=0)


def test_muon_leaves_the_stem_depthwise_layers_and_heads_to_adamw():
    config = load_config("smoke/baseline", ["model={backbone: test_efficientnet, last_stride: 2}"])
    network = config.model.build(5)
    taken = set(hidden_matrices(network))
    left = [name for name, p in network.named_parameters() if p.ndim > 1 and p not in taken]
    assert {"trunk.body.conv_stem.weight", "neck.classifier.weight"} <= set(left)
    names = {name for name, p in network.named_parameters() if p in taken}
    assert any("conv_pw" in name for name in names) and not any("_dw" in name for name in names)


@pytest.mark.parametrize("name", ["sgd", "muon"])
def test_heads_scales_the_update_outside_the_backbone_alone(quick, tmp_path, name):
    settings = (f"optimizer={{name: {name}, weight_decay: 0}}", "train.steps=1")
    quick("train.steps=0", out="start")
    quick(*settings, out="plain")
    quick(*settings, "optimizer.heads=4", out="faster")
    start, plain, faster = (weights(tmp_path / run) for run in ("start", "plain", "faster"))
    for key in (key for key in start if key.endswith("weight")):
        expected = (plain[key] - start[key]) * (1 if ".trunk." in key else 4)
        torch.testing.assert_close(faster[key] - start[key], expected, atol=1e-6, rtol=1e-3)
    classifier = "network.neck.classifier.weight"
    assert not torch.equal(plain[classifier], start[classifier])


def test_muon_learns_at_a_growing_resolution(quick):
    settings = ("data.root=generated:64", "optimizer={name: muon, lr: 1e-2}")
    untrained = quick(*settings, "train.steps=0", out="untrained")["mAP"]
    trained = quick(*settings, "train={steps: 80, batch_size: 16, scales: [0.5, 1]}")["mAP"]
    assert trained > 1.5 * untrained


@given(st.integers(1, 200), st.integers(1, 4))
def test_scales_share_the_run_evenly_and_end_at_full_size(steps, count):
    scales = [0.25, 0.5, 0.75, 1][-count:]
    config = load_config("smoke/baseline", [f"train={{steps: {steps}, scales: {scales}}}"])
    taken = [Schedule(config).scale(step) for step in range(steps)]
    assert taken == sorted(taken) and taken[-1] == 1
    assert all(abs(taken.count(scale) - steps / count) < 1 for scale in scales)


def test_every_branch_grows_and_is_scored_at_full_size(parser_run, tmp_path, monkeypatch):
    seen, original = {}, Trunk.maps

    def maps(trunk, images):
        if isinstance(images, torch.Tensor):  # Folding traces it too.
            seen.setdefault(trunk, []).append((trunk.training, *images.shape[2:]))
        return original(trunk, images)

    monkeypatch.setattr(Trunk, "maps", maps)
    settings = ("model.size=[128, 64]", "train={steps: 3, scales: [0.5, 0.75, 1]}")
    reid("train", "smoke/padp", f"parser={parser_run}", *settings, "--out", tmp_path)
    whole, head, _, _, scored, *_ = (list(dict.fromkeys(sizes)) for sizes in seen.values())
    assert whole == [(True, 64, 32), (True, 96, 48), (True, 128, 64)]
    assert head == [(True, 16, 16), (True, 32, 32)] and scored == [(False, 128, 64)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (["train.scales=[1, 0.5]"], "must rise and end at 1"),
        (["train.scales=[]"], "must rise and end at 1"),
        (["train.scales=[0, 1]"], "greater than 0"),
        (["train.scales=[0.5, 1]", FIXED_SIZE], "cannot take"),
    ],
)
def test_scales_that_cannot_work_are_named(quick, settings, expected):
    message = quick(*settings, command=refused)
    assert "train.scales" in message and expected in message


def pairs(lowest, highest):
    return st.tuples(*[st.integers(lowest, highest)] * 2)


def assert_the_detour_changes_nothing(detour, theirs, size):
    detour(ours := deepcopy(theirs))
    assert "_conv_forward" in vars(ours)
    maps = torch.randn(3, theirs.in_channels, *size)
    maps = maps.to(memory_format=torch.channels_last).requires_grad_()
    upstream = torch.randn_like(theirs(maps))
    found, expected = (
        (output := layer(maps), torch.autograd.grad(output, [maps, *layer.parameters()], upstream))
        for layer in (ours, theirs)
    )
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@given(pairs(1, 4), pairs(1, 3), pairs(0, 2), pairs(4, 11), st.booleans(), st.integers(0, 16))
def test_matrix_gradients_are_torchs(kernel, stride, padding, size, bias, at_once):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(avx2, "_ELEMENTS_AT_ONCE", 2**at_once)
        layer = nn.Conv2d(16, 128, kernel, stride, padding, bias=bias)
        assert_the_detour_changes_nothing(avx2.avoid_slow_kernels, layer, size)


@given(pairs(1, 4), pairs(0, 4), pairs(4, 11))
def test_matrix_gradients_of_a_narrowing_layer_are_torchs(kernel, padding, size):
    layer = nn.Conv2d(128, 16, kernel, padding=padding)
    assert_the_detour_changes_nothing(avx2.avoid_slow_kernels, layer, size)


@given(pairs(2, 18), pairs(1, 20), st.sampled_from([16, 32]), st.booleans())
def test_a_dilated_depthwise_convolution_is_torchs(dilation, size, outputs, bias):
    layer = nn.Conv2d(16, outputs, 3, padding=dilation, dilation=dilation, groups=16, bias=bias)
    assert_the_detour_changes_nothing(undilate, layer, size)


@pytest.mark.parametrize(
    "change",
    [{"kernel_size": 5}, {"stride": 2}, {"padding": 0}, {"groups": 4}, {"padding_mode": "reflect"}],
)
def test_other_dilated_convolutions_stay_right(change):
    usual = {"kernel_size": 3, "padding": 2, "dilation": 2, "groups": 16}
    layer, maps = nn.Conv2d(16, 16, **usual | change), torch.randn(2, 16, 11, 12)
    expected = layer(maps)
    undilate(layer)
    torch.testing.assert_close(layer(maps), expected)


def test_an_export_keeps_the_dilated_convolution():
    layer, maps = nn.Conv2d(4, 4, 3, padding=2, dilation=2, groups=4), torch.randn(2, 4, 7, 5)
    expected = layer(maps)
    undilate(layer)
    program = torch.export.export(layer, (maps,))
    calls = [node.target for node in program.graph.nodes if node.op == "call_function"]
    assert calls == [torch.ops.aten.conv2d.default]
    torch.testing.assert_close(program.module()(maps), expected)


def test_a_vit_in_bf16_on_a_cpu_gets_the_same_gradients_without_fused_attention(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    vit = "model={backbone: test_vit, last_stride: 2}"
    configs = [
        load_config("smoke/baseline", [vit, f"train.precision={p}"]) for p in ("mixed", "fp32")
    ]
    start, images = Trunk(configs[0].model, (64, 32)), torch.rand(4, 3, 64, 32)

    def gradients(config):
        network = deepcopy(start)
        Learner(network, lambda *_: {"loss": network(images)[:, 0].mean()}, config).step({})
        return torch.cat([p.grad.flatten() for p in network.parameters() if p.grad is not None])

    exact = gradients(configs[1])
    monkeypatch.setattr(nn.functional, "scaled_dot_product_attention", None)
    assert (gradients(configs[0]) - exact).norm() < 0.05 * exact.norm()
