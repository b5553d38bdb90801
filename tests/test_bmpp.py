import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bmpp import (
    BMPP,
    RDN,
    BMPPConfig,
    Classifier,
    ClassifierConfig,
    DeepLab,
    DeepLabConfig,
    RDNConfig,
)
from bmpp.parts import elementwise_maximum, region_masks
from reidkit.data.view import View
from reidkit.errors import UserError
from reidkit.inference.embedder import Embedder
from reidkit.inference.flip_fusion import fuse
from reidkit.inference.upscaler import bicubic
from reidkit.metrics.psnr import luma_error, psnr
from reidkit.models.pooling import pool_under
from support import TINY, call, read_json, reid, same_tensors, weights, write_image

SMALL_RDN = {"type": "bmpp:RDN", "blocks": 2, "layers": 2, "growth": 4, "width": 4}


def test_pooling_divides_each_mask_by_its_sum():
    features = torch.tensor([[[[1.0, 3.0]], [[-2.0, 6.0]]]])
    masks = torch.tensor([[[[0.2, 0.6]], [[1.0, 0.0]], [[0.0, 0.0]]]])
    expected = torch.tensor([[[2.5, 4.0], [1.0, -2.0], [0.0, 0.0]]])
    torch.testing.assert_close(pool_under(features, masks), expected)


def test_generalised_pooling_is_safe_under_an_empty_mask():
    features = torch.tensor([[[[1.0, 3.0]]]], requires_grad=True)
    pooled = pool_under(features, torch.tensor([[[[1.0, 1.0]], [[0.0, 0.0]]]]), exponent=3)
    pooled.sum().backward()
    assert pooled.flatten().tolist() == pytest.approx([14 ** (1 / 3), 0], abs=1e-4)
    assert features.grad.isfinite().all()


def test_the_foreground_is_one_minus_the_background():
    masks = region_masks(torch.tensor([0.4, 0.1, 0.2, 0.3, 0.0]).view(1, 5, 1, 1))
    assert masks.flatten().tolist() == pytest.approx([0.6, 0.1, 0.2, 0.3, 0])


def test_the_maximum_passes_over_empty_parts():
    parts = torch.tensor([[1.0, -5.0], [4.0, -2.0], [0.0, 0.0], [2.0, -3.0]]).expand(2, 4, 2)
    filled = torch.tensor([[True, True, False, True], [False] * 4])
    assert elementwise_maximum(parts, filled).tolist() == [[4, -2], [0, 0]]


@pytest.mark.parametrize(
    ("original", "flipped", "expected"),
    [
        ([1.0, 3.0], [6.0, 2.0], [0.5, 0.5]),
        ([2.0, 0.0], [1.0, 3.0], [0.625, 0.375]),
        ([1.0, -1.0], [3.0, 1.0], [1.25 / 1.5, -0.25 / 1.5]),
        ([0.0, 0.0], [0.0, 0.0], [0.0, 0.0]),
    ],
)
def test_flip_fusion_is_equations_1_and_2(original, flipped, expected):
    assert fuse(torch.tensor([original]), torch.tensor([flipped]))[0].tolist() == pytest.approx(
        expected
    )


@given(st.integers(0, 99), st.booleans())
def test_the_descriptor_is_the_fused_foreground_then_the_fused_maximum(seed, flip):
    torch.manual_seed(seed)
    config = BMPPConfig(type="bmpp:BMPP", size=(64, 64), **TINY)
    embedder = Embedder(
        config, 3, (64, 64), enlarges=False, flip=flip, parser=None, rdn=None
    ).eval()
    image = torch.randint(256, (1, 3, 64, 64), dtype=torch.uint8)
    masks = (torch.rand(1, 5, 16, 16).softmax(1) * 255).byte()

    def by_hand(image, masks):
        features = embedder.network.trunk(image / 255)[0].detach().numpy()
        cells = masks[0].numpy().reshape(5, 2, 8, 2, 8).mean((2, 4)) / 255
        pooled = [(features * m).sum((1, 2)) / m.sum() for m in (1 - cells[0], *cells[1:])]
        return np.array([v / v.sum() for v in (pooled[0], np.max(pooled[1:], 0))])

    expected = by_hand(image, masks) + flip * by_hand(image.flip(3), masks.flip(3))
    found = embedder.describe(image, masks)["features"][0].detach()
    np.testing.assert_allclose(
        found, (expected / expected.sum(1, keepdims=True)).ravel(), atol=1e-6
    )


def test_by_part_the_joined_logits_are_the_mean_over_what_an_image_shows():
    config = BMPPConfig(type="bmpp:BMPP", size=(64, 32), by_part=True, branch_heads=True, **TINY)
    masks = torch.full((2, 5, 16, 8), 51)
    masks[0, 4] = 0
    heads = BMPP(config, 3)(View.of(torch.randint(256, (2, 3, 64, 32)), masks))
    joined, *each = (head.logits for head in heads.values())
    assert list(heads)[-1] == "shoes"
    torch.testing.assert_close(joined[0], sum(each[:-1])[0] / 4)
    torch.testing.assert_close(joined[1], sum(each)[1] / 5)


@pytest.mark.parametrize("backbone", ["legacy_xception", "inception_v3", "resnet50", "resnet152"])
def test_the_classifier_has_the_papers_layers_on_every_backbone(backbone):
    with torch.device("meta"):
        network = Classifier(ClassifierConfig(type="bmpp:Classifier", backbone=backbone), 751)
        (head,) = network(View.of(torch.empty(2, 3, 128, 64))).values()
    linear = [tuple(m.weight.shape) for m in network.dense if isinstance(m, torch.nn.Linear)]
    assert linear == [(512, 2048), (2048, 512)]
    assert (head.features.shape, head.logits.shape, network.dense[2].p) == (
        (2, 2048),
        (2, 751),
        0.5,
    )


def test_xception_wants_a_mean_of_one_half_and_learns():
    network = BMPP(BMPPConfig(type="bmpp:BMPP", size=(64, 32), weights="random", dropout=0), 4)
    view = View.of(torch.randint(256, (4, 3, 64, 32)), torch.full((4, 5, 16, 8), 51))
    optimizer, losses = torch.optim.Adam(network.parameters(), 1e-3, fused=True), []
    for _ in range(6):
        optimizer.zero_grad()
        losses.append(
            torch.nn.functional.cross_entropy(network(view)["joined"].logits, torch.arange(4))
        )
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 2
    assert torch.cat(network.embed(view).blocks, 1).shape == (4, 4096)
    assert (
        network.trunk.mean.unique().tolist() == network.trunk.deviation.unique().tolist() == [0.5]
    )


@pytest.mark.parametrize(("backbone", "stride"), [("xception65", 16), ("resnet50", 8)])
def test_deeplab_stops_at_a_quarter_of_its_input(backbone, stride):
    with torch.device("meta"):
        network = DeepLab(
            DeepLabConfig(type="bmpp:DeepLab", backbone=backbone, output_stride=stride), 5
        )
        images = torch.empty(2, 3, 512, 512)
        assert network(images).shape == (2, 5, 128, 128)
        assert [each.shape[2] for each in network.trunk.maps(images)] == [128, 512 // stride]


def test_the_rdn_has_the_names_and_size_of_the_public_one():
    with torch.device("meta"):
        state = RDN(RDNConfig(type="bmpp:RDN")).state_dict()
    blocks = [
        f"rdbs.{d}.{n}" for d in range(16) for n in ("lff", *(f"layers.{c}.conv" for c in range(8)))
    ]
    layers = {"sfe1", "sfe2", "gff.0", "gff.1", "upscale.0", "upscale.2", "output", *blocks}
    assert {name.rpartition(".")[0] for name in state} == layers
    assert sum(tensor.numel() for tensor in state.values()) == 22_271_107


@pytest.mark.parametrize("mmagic", [False, True])
def test_the_rdn_loads_public_weights(tmp_path, mmagic):
    state = {n: torch.rand_like(t) for n, t in RDN(RDNConfig(**SMALL_RDN)).state_dict().items()}
    wrapped = {"meta": {"iter": 1}, "state_dict": {f"generator.{n}": t for n, t in state.items()}}
    torch.save(wrapped if mmagic else state, tmp_path / "rdn.pth")
    settings = [f"model.{key}={value}" for key, value in SMALL_RDN.items()]
    settings += ["data.root=generated:4", "train.steps=0", "tiles.side=16", "tiles.per_image=1"]
    reid(
        "train",
        "bmpp/rdn",
        *settings,
        f"model.weights={tmp_path}/rdn.pth",
        "--out",
        tmp_path / "run",
    )
    assert same_tensors(weights(tmp_path / "run"), {f"network.{n}": t for n, t in state.items()})
    with pytest.raises(UserError, match="differs from this RDN"):
        RDN(
            RDNConfig(**SMALL_RDN | {"blocks": 1}, weights=str(tmp_path / "rdn.pth"))
        ).load_pretrained()


def test_an_untrained_rdn_interpolates():
    ramp = torch.linspace(0.2, 0.8, 16).expand(1, 3, 16, 16) * torch.tensor([1, 0.5, 0.2]).view(
        3, 1, 1
    )
    inner = np.s_[..., 12:-12, 12:-12]
    found = RDN(RDNConfig(**SMALL_RDN))(ramp)
    torch.testing.assert_close(found[inner], bicubic(ramp, 4)[inner], atol=1e-5, rtol=0)


@pytest.mark.parametrize("factor", [4, 0.25])
def test_bicubic_is_pillows(factor):
    plane = torch.rand(32, 16)
    size = (int(16 * factor), int(32 * factor))
    expected = np.asarray(Image.fromarray(plane.numpy()).resize(size, Image.Resampling.BICUBIC))
    np.testing.assert_allclose(
        bicubic(plane[None, None], factor)[0, 0], expected.clip(0, 1), atol=1e-5
    )


def test_psnr_is_on_luma_without_the_border():
    truth, found = torch.zeros(1, 3, 12, 12), torch.full((1, 3, 12, 12), 0.1)
    found[..., :4, :] = 1
    assert psnr(luma_error(found, truth, 4)).item() == pytest.approx(
        20 * np.log10(255 / 21.9), abs=1e-3
    )


def test_the_chain_runs_each_stage_once_and_starts_from_the_classifiers_trunk(bmpp_run, tmp_path):
    stages = {path.name.partition("-")[0]: path for path in (bmpp_run / "stages").iterdir()}
    assert sorted(stages) == ["classifier", "parser", "rdn"]
    stages["init"] = stages.pop("classifier")
    assert {"loss", "accuracy"} <= read_json(stages["init"] / "metrics.json")["validation"].keys()
    named = [f"{role}={path}" for role, path in stages.items()]
    reid("train", "smoke/bmpp", *named, "train.steps=0", "--out", tmp_path)
    first, start = (
        {name: t for name, t in weights(run).items() if name.startswith("network.trunk")}
        for run in (stages["init"], tmp_path)
    )
    assert first and same_tensors(first, start)


def test_enlarged_images_can_be_written_out(bmpp_run, tmp_path):
    image = write_image(tmp_path / "in" / "a.png", size=(10, 20))
    assert call("upscale", bmpp_run, image, "--out", tmp_path / "out")[0] == 0
    assert Image.open(tmp_path / "out" / "a.png").size == (40, 80)
    assert "would replace an input" in call("upscale", bmpp_run, image, "--out", image.parent)[2]
