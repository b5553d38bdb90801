"""The update rules. Their rate is a tensor, which a captured graph reads anew at each replay."""

from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from reidkit.training.config import OptimizerConfig
from reidkit.training.muon import Muon, hidden_matrices


def make_optimizers(
    network: nn.Module, config: OptimizerConfig, capturable: bool
) -> dict[str, Optimizer]:
    """By their names in a checkpoint. No two share a parameter."""
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    options: dict[str, Any] = {
        "lr": torch.tensor(float(config.lr), device=parameters[0].device),
        "weight_decay": config.weight_decay,
    }
    matrices = hidden_matrices(network) if config.name == "muon" else []
    taken = set(matrices)
    shares = {
        "optimizer": [parameter for parameter in parameters if parameter not in taken],
        "muon": matrices,
    }
    return {
        name: Muon(share, **options)
        if name == "muon"
        else _of_torch(share, config, capturable, options)
        for name, share in shares.items()
        if share
    }


def _of_torch(
    parameters: list[nn.Parameter],
    config: OptimizerConfig,
    capturable: bool,
    options: dict[str, Any],
) -> Optimizer:
    if config.name == "sgd":
        sgd = torch.optim.SGD(parameters, momentum=config.momentum, fused=True, **options)
        # Left to itself, fused SGD keeps uninitialised momentum if fp16 skips its first step.
        for parameter in parameters if config.momentum else ():
            sgd.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        return sgd
    options = options | {"capturable": capturable}
    if config.name == "adadelta":
        return torch.optim.Adadelta(parameters, rho=config.momentum, **options)
    adam = torch.optim.Adam if config.name == "adam" else torch.optim.AdamW
    return adam(parameters, betas=(float(config.momentum), 0.999), fused=True, **options)
