"""Any timm backbone as a map of features."""

from typing import Any

import timm
import torch
from timm.models import get_pretrained_cfg, split_model_name_tag
from timm.models._features import FeatureGetterNet
from torch import Tensor, nn

from reidkit.errors import UserError, blaming, suggestion
from reidkit.models.config import BackboneConfig

_ODD_SEED = 0x5EED_1DEA


class Trunk(nn.Module):
    """Starts at random. A run calls `load_pretrained`, which a saved model has no need of."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        config: BackboneConfig,
        size: tuple[int, int],
        *,
        drop_last_stage: bool = False,
        output_stride: int | None = None,
    ) -> None:
        """With an `output_stride` the trunk is dilated, and `maps` has one at stride 4 too."""
        super().__init__()
        self.config, self._name = config, _tagged(config.backbone)
        published = get_pretrained_cfg(self._name)
        assert published is not None
        for name, values in (("mean", published.mean), ("deviation", published.std)):
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1))
        self._options: dict[str, Any] = {"img_size": size} if published.fixed_input_size else {}
        if output_stride:
            self._options["output_stride"] = output_stride
        with blaming(f"model.backbone: {config.backbone} cannot serve here"):
            with torch.device("meta"):
                outline: Any = timm.create_model(self._name, features_only=True, **self._options)
            self._is_transformer = isinstance(outline, FeatureGetterNet)
            stages = outline.feature_info.info
            # VGG's last pooling counts as a stage of its own.
            last = len(stages) - 1 - drop_last_stage * (1 + self._name.startswith("vgg"))
            fine = [[stage["reduction"] for stage in stages].index(4)] if output_stride else []
            self._taps = (*fine, last)
            self.body = self._create(pretrained=False)
        self.widths: list[int] = [stages[tap]["num_chs"] for tap in self._taps]
        self.width = self.widths[-1]
        if drop_last_stage and self._name.startswith("inception_v3"):
            _pad_stem(self.body)
        if config.last_stride == 1 and not drop_last_stage:
            _keep_resolution(self.body, config.backbone)

    def maps(self, images: Tensor) -> list[Tensor]:
        """Feature maps [B, C, h, w] of images from 0 to 1."""
        maps: list[Tensor] = self.body((images - self.mean) / self.deviation)
        if getattr(self.body, "output_fmt", "NCHW") == "NHWC":
            return [features.permute(0, 3, 1, 2) for features in maps]
        return maps

    def forward(self, images: Tensor) -> Tensor:
        return self.maps(images)[-1]

    def load_pretrained(self) -> None:
        source = self.config.weights
        if source == "random":
            return
        overlay = {} if source == "pretrained" else {"file": source, "custom_load": False}
        fault = f"{source} does not hold" if overlay else "the hub did not give"
        with blaming(
            f"model.weights: {fault} the weights of {self._name}. Set it to a file of those "
            "weights, or to `random` to train from scratch."
        ):
            loaded = self._seeded_state(pretrained=True, pretrained_cfg_overlay=overlay)
            # timm passes over the layers that a file lacks, which would leave them random.
            for name, drawn in self._seeded_state().items() if overlay else ():
                if (
                    name.endswith("weight")
                    and drawn.ndim > 1
                    and drawn.any()
                    and torch.equal(drawn, loaded[name])
                ):
                    raise ValueError(f"it lacks {name}")
        self.body.load_state_dict(loaded)

    def _seeded_state(self, **options: Any) -> dict[str, Tensor]:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(_ODD_SEED)
            return self._create(**options).state_dict()

    def _create(self, **options: Any) -> nn.Module:
        options |= self._options
        if self._is_transformer:  # `features_only` would leave out the final normalisation.
            model = timm.create_model(self._name, **options)
            return FeatureGetterNet(model, self._taps, norm=True)
        return timm.create_model(self._name, features_only=True, out_indices=self._taps, **options)


def trunks_of(network: nn.Module) -> dict[str, Trunk]:
    return {name: part for name, part in network.named_modules() if isinstance(part, Trunk)}


def backbones_of(network: nn.Module) -> list[nn.Module]:
    """Where nearly all the arithmetic is. A network with no trunk is its own backbone."""
    return [trunk.body for trunk in trunks_of(network).values()] or [network]


def _tagged(name: str) -> str:
    """Prefers the weights that the papers used to timm's later ones."""
    family, tag = split_model_name_tag(name)
    if not timm.is_model(family):
        raise UserError(
            f"model.backbone: unknown '{name}'. {suggestion(family, timm.list_models())}"
        )
    known = timm.list_pretrained(f"{family}.*")
    if tag and name not in known:
        raise UserError(f"model.backbone: unknown weights '{name}'. {suggestion(name, known)}")
    classic = (f"{family}.{each}" for each in ("tv_in1k", "tf_in1k"))
    return name if tag else next((each for each in classic if each in known), name)


def _pad_stem(inception: nn.Module) -> None:
    """Unpadded, Inception's stem leaves one pixel of a 56 × 56 patch, and none of a smaller."""
    for name, stage in inception.named_children():
        for layer in () if name.startswith("Mixed") else stage.modules():
            if isinstance(layer, nn.Conv2d | nn.MaxPool2d) and layer.kernel_size in (3, (3, 3)):
                layer.padding = (1, 1)


def _keep_resolution(body: nn.Module, name: str) -> None:
    stage = dict(body.named_children()).get("layer4")
    if stage is None:
        raise UserError(f"model.last_stride: 1 is for ResNets, not for {name}. Set it to 2.")
    for layer in stage.modules():
        if isinstance(layer, nn.AvgPool2d):
            layer.kernel_size = 1
        if isinstance(layer, nn.Conv2d | nn.AvgPool2d):
            layer.stride = (1, 1)
