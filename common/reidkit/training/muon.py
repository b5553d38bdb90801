"""Muon (Jordan et al., 2024): momentum, orthogonalised for each weight matrix."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from reidkit.devices import compute_dtype
from reidkit.models.trunk import backbones_of

MOMENTUM = 0.95
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """torch's takes no convolutions, cannot be captured, and goes through matrices one by one.

    Updates are scaled to the size of AdamW's, so that the two can share a learning rate.
    """

    def __init__(self, weights: list[nn.Parameter], lr: Tensor, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,), by_shape = self.param_groups, defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            self._update(weights, group["lr"], group["weight_decay"])

    def _update(self, weights: list[Any], rate: Tensor, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum_buffer"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        nesterov = torch._foreach_lerp(gradients, momenta, MOMENTUM)
        # With the channels last, as in memory, so that nothing has to be transposed.
        stacked = torch.stack([each.movedim(1, -1) for each in nesterov])
        directions = orthogonalised(stacked.flatten(2), compute_dtype(rate.device))
        size = rate * (0.2 * math.sqrt(max(directions.shape[1:])))
        moves = (directions.float() * size).reshape(stacked.shape).movedim(-1, 2)
        torch._foreach_mul_(weights, 1 - rate * decay)
        torch._foreach_sub_(weights, moves.unbind())


def orthogonalised(matrices: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """[N, rows, columns] with their singular values brought near 1, by Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT, dtype).mT
    a, b, c = _QUINTIC
    matrices = (matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)).to(dtype)
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


def hidden_matrices(network: nn.Module) -> list[nn.Parameter]:
    """What Muon suits: a backbone's weights, but not depthwise ones or those that meet colours."""
    layers = (layer for backbone in backbones_of(network) for layer in backbone.modules())
    weights: Any = (layer.weight for layer in layers if isinstance(layer, nn.Conv2d | nn.Linear))
    return [weight for weight in weights if weight.requires_grad and min(weight.shape[:2]) > 3]
