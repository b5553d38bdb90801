import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import masks_to_boxes

from padp import PADP, PADPConfig, UNet, UNetConfig
from padp.boxes import ASPECT_RANGES, PartBoxes
from padp.dropparts import drop_parts, part_weights
from padp.unet import mirror_border
from reidkit.data.boxes import enclosing_boxes
from reidkit.data.view import View
from support import TINY

HEAD, TORSO, LEGS = (4, 24, 20, 40), (20, 16, 64, 48), (64, 18, 124, 46)


def config(**settings):
    return PADPConfig(type="padp:PADP", **{"size": (224, 112), "weights": "random"} | settings)


def figure(*parts):
    """A label map from each part's top, left, bottom and right."""
    labels = torch.zeros(1, 128, 64, dtype=torch.long)
    for label, box in enumerate(parts, start=1):
        if box:
            labels[0, box[0] : box[2], box[1] : box[3]] = label
    return labels


def masks_of(*figures):
    return (F.one_hot(torch.cat(figures), 4).permute(0, 3, 1, 2) * 255).byte()


def view_of(*figures):
    images = torch.randint(256, (len(figures), 3, 128, 64), dtype=torch.uint8)
    return View.of(images, masks_of(*figures))


def in_pixels(corners):
    return (corners + 1) / 2 * torch.tensor([64, 128, 64, 128])


def test_the_shapes_are_those_of_table_1():
    network, seen = PADP(config(), 751), {}
    for name, module in network.named_modules():
        module.register_forward_hook(
            lambda _, given, out, name=name: seen.update({name: (given, out)})
        )
    network(view_of(*[figure(HEAD, TORSO, LEGS)] * 2))
    torso = [(3, 112, 56), (64, 56, 28), (64, 28, 14), (128, 14, 7), (256, 7, 4)]
    table = {
        "trunk": [
            (3, 224, 112),
            (64, 112, 56),
            (64, 56, 28),
            (128, 28, 14),
            (256, 14, 7),
            (512, 7, 4),
        ],
        "part_trunks.0": [(3, 56, 56), (64, 28, 28), (64, 14, 14), (128, 7, 7), (256, 4, 4)],
        "part_trunks.1": torso,
        "part_trunks.2": torso,
    }
    for branch, shapes in table.items():
        layers = [f"{branch}.body.{n}" for n in ("conv1", "layer1", "layer2", "layer3", "layer4")]
        maps = [seen[branch][0][0], *(seen[layer][1] for layer in layers if layer in seen)]
        assert [tuple(each.shape[1:]) for each in maps] == shapes
    assert [seen[f"norms.{n}"][1].shape[1] for n in range(4)] == [512, 256, 256, 256]
    assert (seen["fuse"][0][0].shape[1], seen["fuse"][1].shape[1]) == (1280, 512)
    assert seen["classifier"][1].shape == (2, 751)


@pytest.mark.parametrize(
    ("backbone", "whole", "part"),
    [
        ("vgg19_bn", 512, 512),
        ("resnet18", 512, 256),
        ("resnet34", 512, 256),
        ("resnet50", 2048, 1024),
        ("densenet121", 1024, 1024),
        ("inception_v3", 2048, 768),
    ],
)
def test_every_backbone_loses_its_last_stage_in_the_part_branches(backbone, whole, part):
    with torch.device("meta"):
        network = PADP(config(backbone=backbone), 5).eval()
        for trunk, size in zip((network.trunk, *network.part_trunks), network.sizes, strict=True):
            features = trunk(torch.empty(1, 3, *size))
            assert features.shape[1] == (whole if trunk is network.trunk else part)
            assert min(features.shape[2:]) >= 2
    sizes = [
        sum(p.numel() for p in t.parameters()) for t in (network.part_trunks[0], network.trunk)
    ]
    assert sizes[0] < 0.75 * sizes[1]


@given(st.integers(0, 100), st.integers(0, 40), st.integers(7, 28), st.integers(7, 24))
def test_a_clean_part_gets_its_minimum_enclosing_box(top, left, height, width):
    labels = figure((top, left, top + height, left + width))
    corners, present = enclosing_boxes(labels, 1)
    expected = masks_to_boxes(labels == 1) + torch.tensor([0, 0, 1, 1])
    torch.testing.assert_close(in_pixels(corners[0]), expected)
    assert present.all()


def test_stray_pixels_do_not_stretch_a_box_but_a_second_leg_does():
    labels = figure(HEAD, TORSO, (64, 18, 124, 28))
    labels[0, 64:124, 36:46] = 3
    labels[0, 125:, :4] = labels[0, 10, 60] = 1
    boxes = in_pixels(enclosing_boxes(labels, 3).corners[0])
    assert boxes.tolist() == [[24, 4, 40, 20], [16, 20, 48, 64], [18, 64, 46, 124]]


def test_a_part_below_five_per_mille_is_missing():
    figures = [figure(head, TORSO, LEGS) for head in ((0, 0, 5, 8), (0, 0, 6, 7), None)]
    present = PartBoxes(config())(masks_of(*figures)).present
    assert present.tolist() == [[False, True, True], [True] * 3, [False, True, True]]


def test_the_printed_rule_gives_up_boxes_outside_their_aspect_range():
    square, wide = (20, 16, 52, 48), (20, 16, 51, 48)
    figures = figure(HEAD, square, LEGS), figure((0, 24, 20, 36), wide, (64, 20, 125, 40))
    present = PartBoxes(config(aspect="drop"))(masks_of(*figures)).present
    assert present.tolist() == [[True] * 3, [False] * 3]


@given(
    st.integers(0, 2),
    st.integers(0, 60),
    st.integers(0, 30),
    st.integers(7, 68),
    st.integers(7, 34),
)
def test_a_grown_box_is_in_range_holds_its_part_and_stays_inside(part, top, left, height, width):
    labels = figure(*[None] * part, (top, left, top + height, left + width))
    box = in_pixels(PartBoxes(config())(masks_of(labels)).corners[0, part])
    lowest, highest = ASPECT_RANGES[part]
    assert lowest - 1e-3 <= (box[3] - box[1]) / (box[2] - box[0]) <= highest + 1e-3
    assert (box[:2] <= torch.tensor([left, top]) + 1e-3).all()
    assert (box[2:] >= torch.tensor([left + width, top + height]) - 1e-3).all()
    assert box.min() >= -1e-3 and box[2] <= 64.001 and box[3] <= 128.001


def test_part_weights_are_equation_17():
    present = torch.tensor([[1, 1, 1], [1, 0, 1], [0, 1, 0], [0, 0, 0]]).bool()
    expected = torch.tensor([[1 / 3] * 3, [0.5, 0, 0.5], [0, 1, 0], [0, 0, 0]])
    torch.testing.assert_close(part_weights(present), expected)
    torch.testing.assert_close(part_weights(present, "l2"), expected.sqrt())


def test_dropparts_keeps_present_parts_with_chance_p():
    kept = drop_parts(torch.tensor([[True, False, True]]).expand(5000, 3), 0.8).float()
    assert kept.mean(0).tolist() == pytest.approx([0.8, 0, 0.8], abs=0.02)
    assert (kept[:, 0] * kept[:, 2]).mean() == pytest.approx(0.64, abs=0.03)


@pytest.mark.parametrize("keep", [0.0, 1.0])
def test_dropparts_acts_in_training_alone(keep):
    network = PADP(config(**TINY, size=(64, 32), keep=keep), 3)
    view = view_of(*[figure(HEAD, TORSO, LEGS)] * 4)
    network(view)["fused"].logits.square().sum().backward()
    assert network.part_trunks[0].body.conv1[0].weight.grad.any() == bool(keep)
    assert network.eval().embed(view).blocks[0][:, -1].all()


def test_an_absent_part_leaves_zeros_in_the_descriptor_yet_feeds_its_branch():
    network = PADP(config(**TINY, size=(64, 32), part_weight=2), 3).eval()
    view = view_of(figure(None, TORSO, LEGS), figure())
    (descriptor,) = network.embed(view).blocks
    whole, head, torso, _ = descriptor.split([96, 192, 192, 192], 1)
    assert not head.any() and whole.any(1).all() and not descriptor[1, 96:].any()
    torch.testing.assert_close(torso[0], network.normalise(network.branches(view)[0])[2][0] * 2 / 2)
    assert network.patches(view)[0][1].std() > 0.1


def test_align_feeds_a_zero_patch_and_base_has_one_branch():
    view = view_of(figure(None, TORSO, LEGS))
    align, base = (PADP(config(**TINY, variant=v), 3).eval() for v in ("align", "base"))
    assert [bool(patch.any()) for patch in align.patches(view)[0]] == [True, False, True, True]
    assert base.embed(View.of(view.pixels)).blocks[0].shape == (1, 96)
    assert base.config.mask_classes() is None


@pytest.mark.parametrize("settings", [{}, {"poolings": 4, "residual_blocks": 0, "padded": False}])
def test_both_unets_label_every_pixel(settings):
    network = UNet(UNetConfig(type="padp:UNet", width=2, **settings), 20)
    assert network(torch.rand(2, 3, 192, 88)).shape == (2, 20, 192, 88)
    assert (len(network.up), len(network.residual)) == ((4, 0) if settings else (3, 2))


def test_the_standard_unet_mirrors_388_pixels_to_572():
    images = torch.rand(1, 1, 388, 388)
    extended = mirror_border(images, 4)
    assert extended.shape[2:] == (572, 572)
    assert torch.equal(extended[..., 92:-92, 92:-92], images)
    assert torch.equal(extended[..., :92, 92:-92], images[..., :92, :].flip(2))
