"""One update, and all the state that updates change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from reidkit.data.feeding import Batch
from reidkit.devices import autocast, compute_dtype, device_of
from reidkit.fused.dilation import undilate
from reidkit.parallel import from_each, rank, world
from reidkit.training.avx2 import avoid_slow_kernels, is_avx2
from reidkit.training.config import TrainingConfig
from reidkit.training.optimizers import make_optimizers, rate_of
from reidkit.training.replicas import Loss, freeze_batch_norm, replicated

Losses = dict[str, Tensor]


def _unfuse_attention(network: nn.Module) -> None:
    """In bf16 on a CPU, the gradient of torch's fused attention is slower than timm's products."""
    layers: list[Any] = [layer for layer in network.modules() if hasattr(layer, "fused_attn")]
    for layer in layers:
        layer.fused_attn = False


class Learner:
    """`step` works in place and never waits for the device, so that it can be captured."""

    def __init__(self, network: nn.Module, loss: Loss, config: TrainingConfig) -> None:
        self.network, self.device = network.train(), device_of(network)
        self._loss = replicated(network, loss)
        if config.train.freeze_batch_norm:
            freeze_batch_norm(network)
        self.captures = config.train.graph and self.device.type == "cuda" and world() == 1
        if self.device.type == "cpu":
            undilate(network)
        if is_avx2(self.device):
            avoid_slow_kernels(network)
        self._config = config.optimizer
        self._optimizers = make_optimizers(network, config.optimizer, self.captures)
        self._dtype = compute_dtype(self.device, config.train.precision)
        if self.device.type == "cpu" and self._dtype == torch.bfloat16:
            _unfuse_attention(network)
        # Only a fused optimiser skips an overflowed step without asking the host.
        is_fused = all(each.defaults.get("fused") for each in self._optimizers.values())
        if self._dtype == torch.float16 and not is_fused:
            self._dtype = torch.float32
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=self._dtype == torch.float16)
        self._weights = [t for t in network.state_dict().values() if t.is_floating_point()]
        self._average = [t.clone() for t in self._weights] if config.train.average else []
        self._average_rate = 1 / max(1, config.train.average * config.train.steps)

    def step(self, batch: Batch, scale: float = 1) -> Losses:
        for optimizer in self._optimizers.values():
            optimizer.zero_grad()
        with autocast(self.device, self._dtype):
            losses = self._loss(batch, scale)
        self._scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        for optimizer in self._optimizers.values():
            self._scaler.step(optimizer)
        self._scaler.update()
        if self._average:
            torch._foreach_lerp_(self._average, self._weights, self._average_rate)
        return {name: loss.detach().float() for name, loss in losses.items()}

    def set_rate(self, rate: float) -> None:
        for name, optimizer in self._optimizers.items():
            optimizer.param_groups[0]["lr"].fill_(rate_of(name, rate, self._config))

    def adopt_average(self) -> None:
        if self._average:
            torch._foreach_copy_(self._weights, self._average)

    def is_finite(self) -> bool:
        return bool(torch.stack([weight.sum() for weight in self._weights]).isfinite().all())

    def state_dict(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            **{name: each.state_dict()["state"] for name, each in self._optimizers.items()},
            "average": self._average,
            "scaler": self._scaler.state_dict(),
            "random": from_each(self._random_state()),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Takes only what training changed, so that a run can move to another kind of device."""
        self.network.load_state_dict(state["network"])
        for name, optimizer in self._optimizers.items():
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state[name]})
        for own, saved in zip(self._average, state["average"], strict=True):
            own.copy_(saved)
        self._set_scale(state["scaler"])
        if rank() < len(state["random"]):
            self._set_random_state(state["random"][rank()])

    @contextmanager
    def rewound(self) -> Iterator[None]:
        """Undoes the steps taken inside, in place, where a captured graph expects the tensors."""
        saved = {tensor.data_ptr(): tensor.clone() for tensor in self._tensors()}
        random, scale = self._random_state(), self._scaler.state_dict()
        yield
        for tensor in self._tensors():
            if tensor.data_ptr() in saved:
                tensor.copy_(saved[tensor.data_ptr()])
            else:  # An optimiser makes its state in its first step, starting from zero.
                tensor.zero_()
        self._set_random_state(random)
        self._set_scale(scale)

    def _tensors(self) -> list[Tensor]:
        states = (state for each in self._optimizers.values() for state in each.state.values())
        moments = [value for state in states for value in state.values()]
        tensors = (*self.network.parameters(), *self.network.buffers(), *moments, *self._average)
        return [tensor.detach() for tensor in tensors if isinstance(tensor, Tensor)]

    def _random_state(self) -> dict[str, Tensor]:
        random = {"cpu": torch.get_rng_state()}
        if self.device.type == "cuda":
            random["cuda"] = torch.cuda.get_rng_state(self.device)
        return random

    def _set_random_state(self, random: dict[str, Tensor]) -> None:
        torch.set_rng_state(random["cpu"])
        if self.device.type == "cuda" and "cuda" in random:
            torch.cuda.set_rng_state(random["cuda"], self.device)

    def _set_scale(self, scale: dict[str, Any]) -> None:
        if scale:
            self._scaler.load_state_dict(scale)
