import pytest
import timm
import torch
import torchvision

from reidkit.errors import UserError
from reidkit.models.config import BackboneConfig
from reidkit.models.trunk import Trunk


def trunk(backbone, size=(64, 32), drop_last_stage=False, **settings):
    return Trunk(
        BackboneConfig(backbone=backbone, **settings), size, drop_last_stage=drop_last_stage
    )


@pytest.mark.parametrize(("drop_last_stage", "layers"), [(False, -2), (True, -3)])
def test_torchvisions_weights_give_torchvisions_features(tmp_path, drop_last_stage, layers):
    reference, images = torchvision.models.resnet18().eval(), torch.rand(2, 3, 64, 32)
    torch.save(reference.state_dict(), tmp_path / "resnet.pth")
    ours = trunk(
        "resnet18", drop_last_stage=drop_last_stage, weights=str(tmp_path / "resnet.pth")
    ).eval()
    ours.load_pretrained()
    preset = torchvision.models.ResNet18_Weights.IMAGENET1K_V1.transforms()
    normalised = torchvision.transforms.functional.normalize(images, preset.mean, preset.std)
    expected = torch.nn.Sequential(*list(reference.children())[:layers])(normalised)
    torch.testing.assert_close(ours(images), expected, atol=1e-4, rtol=1e-4)


def test_weights_of_another_network_are_an_error(tmp_path):
    torch.save(timm.create_model("test_vit").state_dict(), tmp_path / "vit.pth")
    with pytest.raises(UserError, match="does not hold the weights of resnet18"):
        trunk("resnet18", weights=str(tmp_path / "vit.pth")).load_pretrained()


@pytest.mark.parametrize(
    ("backbone", "settings", "expected"),
    [
        ("resnet43", {}, "Did you mean 'resnet"),
        ("resnet18.tv", {}, "unknown weights"),
        ("hf-hub:someone/model", {}, "unknown"),
        ("test_vit", {"last_stride": 1}, "is for ResNets"),
    ],
)
def test_a_backbone_that_cannot_be_had_is_named(backbone, settings, expected):
    with pytest.raises(UserError, match=expected):
        trunk(backbone, **settings)


@pytest.mark.parametrize(
    ("backbone", "settings", "shape"),
    [
        ("resnet50", {"last_stride": 1}, (2048, 16, 8)),
        ("resnet50d", {"last_stride": 1}, (2048, 16, 8)),
        ("vit_small_patch14_dinov2", {}, (384, 18, 9)),
        ("convnext_atto", {}, (320, 8, 4)),
        ("swin_tiny_patch4_window7_224", {}, (768, 8, 4)),
    ],
)
def test_any_timm_backbone_gives_a_map(backbone, settings, shape):
    with torch.device("meta"):
        assert (
            trunk(backbone, (256, 128), **settings)(torch.empty(1, 3, 256, 128)).shape[1:] == shape
        )


def test_a_transformer_keeps_its_final_normalisation(tmp_path):
    reference, images = timm.create_model("test_vit").eval(), torch.rand(1, 3, 160, 160)
    torch.save(reference.state_dict(), tmp_path / "vit.pth")
    ours = trunk("test_vit", (160, 160), weights=str(tmp_path / "vit.pth")).eval()
    ours.load_pretrained()
    tokens = reference.forward_features((images - ours.mean) / ours.deviation)[:, 1:]
    torch.testing.assert_close(ours(images).flatten(2).mT, tokens)
