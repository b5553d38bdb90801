"""Section 4.2: the residual dense network (Zhang et al., 2018), which enlarges four times.

The layers have the names of the public PyTorch weights.
"""

from collections import OrderedDict
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from bmpp.config import RDNConfig
from reidkit.errors import UserError, blaming


def conv(inputs: int, outputs: int, kernel: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)


class DenseBlock(nn.Module):
    def __init__(self, config: RDNConfig) -> None:
        super().__init__()
        *inputs, fused = (config.width + n * config.growth for n in range(config.layers + 1))
        self.layers = nn.ModuleList(
            nn.Sequential(OrderedDict(conv=conv(width, config.growth), relu=nn.ReLU(inplace=True)))
            for width in inputs
        )
        self.lff = conv(fused, config.width, 1)

    def forward(self, features: Tensor) -> Tensor:
        dense = features
        for layer in self.layers:
            dense = torch.cat([dense, layer(dense)], 1)
        fused: Tensor = self.lff(dense)
        return features + fused


class RDN(nn.Module):
    def __init__(self, config: RDNConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.sfe1, self.sfe2 = conv(3, width), conv(width, width)
        self.rdbs = nn.ModuleList(DenseBlock(config) for _ in range(config.blocks))
        self.gff = nn.Sequential(conv(config.blocks * width, width, 1), conv(width, width))
        self.upscale = nn.Sequential(
            conv(width, 4 * width), nn.PixelShuffle(2), conv(width, 4 * width), nn.PixelShuffle(2)
        )
        self.output = conv(width, 3)
        self._start_as_interpolation()

    def forward(self, images: Tensor) -> Tensor:
        """[B, 3, H, W] to [B, 3, 4H, 4W], both from 0 to 1."""
        shallow = self.sfe1(images)
        features, outputs = self.sfe2(shallow), []
        for block in self.rdbs:
            outputs.append(features := block(features))
        enlarged: Tensor = self.output(self.upscale(self.gff(torch.cat(outputs, 1)) + shallow))
        return enlarged

    def load_pretrained(self) -> None:
        """Reads a plain state dict, or mmagic's, which wraps it and prefixes its names."""
        if not (path := self.config.weights):
            return
        with blaming(f"model.weights: {path} cannot be read as plain tensors"):
            is_torch = not path.endswith(".safetensors")
            saved: Any = torch.load(path, "cpu", weights_only=True) if is_torch else load_file(path)
            tensors = {
                n.removeprefix("generator."): t for n, t in saved.get("state_dict", saved).items()
            }
        own = self.state_dict()
        for name in sorted({*own, *(name for name in tensors if name.startswith("rdbs."))}):
            if name not in own or name not in tensors or own[name].shape != tensors[name].shape:
                raise UserError(
                    f"model.weights: {path} differs from this RDN at {name}. It must enlarge four "
                    "times, with the config's blocks, layers, growth and width."
                )
        self.load_state_dict({name: tensors[name] for name in own})

    @torch.no_grad()
    def _start_as_interpolation(self) -> None:
        """Routes the colours through three channels, so that training only has to add detail."""
        taps = torch.tensor([[5, 30, -3], [-3, 30, 5]]) / 32  # Quadratic, a quarter pixel off.
        doubling = torch.einsum("iy,jx->ijyx", taps, taps).flatten(0, 1)
        passing = torch.zeros(1, 3, 3)
        passing[0, 1, 1] = 1
        routes = {"sfe1": passing, "gff.1": 0 * passing, "output": passing}
        for name, kernels in (routes | {"upscale.0": doubling, "upscale.2": doubling}).items():
            weight, bias = (self.get_parameter(f"{name}.{kind}") for kind in ("weight", "bias"))
            rows = 3 * len(kernels)
            weight[:rows], bias[:rows] = 0, 0
            weight[:rows, :3] = torch.einsum("oi,kyx->okiyx", torch.eye(3), kernels).flatten(0, 1)
