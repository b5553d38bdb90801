"""The update rules. Their rate is a tensor, which a captured graph reads anew at each replay."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from reidkit.models.trunk import backbones_of
from reidkit.training.config import OptimizerConfig
from reidkit.training.muon import Muon, hidden_matrices


def make_optimizers(
    network: nn.Module, config: OptimizerConfig, capturable: bool
) -> dict[str, Optimizer]:
    """By their names in a checkpoint. No two share a parameter."""
    matrices = set(hidden_matrices(network) if config.name == "muon" else ())
    in_backbones = {each for backbone in backbones_of(network) for each in backbone.parameters()}
    shares: dict[str, list[nn.Parameter]] = defaultdict(list)
    for parameter in (each for each in network.parameters() if each.requires_grad):
        is_head = config.heads != 1 and parameter not in in_backbones
        name = "muon" if parameter in matrices else "heads" if is_head else "optimizer"
        shares[name].append(parameter)

    def make(name: str, share: list[nn.Parameter]) -> Optimizer:
        rate = torch.tensor(rate_of(name, config.lr, config), device=share[0].device)
        if name == "muon":
            return Muon(share, rate, config.weight_decay)
        return _of_torch(share, rate, config, capturable)

    return {name: make(name, share) for name, share in shares.items()}


def rate_of(name: str, scheduled: float, config: OptimizerConfig) -> float:
    return float(scheduled * config.heads if name == "heads" else scheduled)


def _of_torch(
    parameters: list[nn.Parameter], rate: Tensor, config: OptimizerConfig, capturable: bool
) -> Optimizer:
    options: dict[str, Any] = {"lr": rate, "weight_decay": config.weight_decay}
    if config.name == "sgd":
        sgd = torch.optim.SGD(parameters, momentum=config.momentum, fused=True, **options)
        # Left to itself, fused SGD keeps uninitialised momentum if fp16 skips its first step.
        for parameter in parameters if config.momentum else ():
            sgd.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        return sgd
    options["capturable"] = capturable
    if config.name == "adadelta":
        return torch.optim.Adadelta(parameters, rho=config.momentum, **options)
    adam = torch.optim.Adam if config.name == "adam" else torch.optim.AdamW
    return adam(parameters, betas=(float(config.momentum), 0.999), fused=True, **options)
