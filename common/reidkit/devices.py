"""Which device computes, in what precision, and how much at once."""

import os
import platform
from pathlib import Path

import torch
from torch import nn

from reidkit.config.settings import Precision
from reidkit.errors import UserError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    index = int(name.partition(":")[2] or os.environ.get("LOCAL_RANK", "0"))
    if index >= (count := torch.cuda.device_count()):
        raise UserError(f"device is '{name}', but torch sees {count} CUDA devices.")
    torch.cuda.set_device(index)
    # cuDNN is left to choose its kernels by rule. Timing them takes many seconds for each size,
    # gains a ResNet-50 nothing, and could make two processes round differently.
    return torch.device("cuda", index)


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def place(module: nn.Module, device: torch.device) -> None:
    """Channels-last weights make every convolution's output channels-last too."""
    module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def compute_dtype(device: torch.device, precision: Precision = "mixed") -> torch.dtype:
    """For `mixed`, the narrowest type in which the hardware computes natively."""
    if precision == "fp32":
        return torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    # A CUDA graph must cast the weights anew at each replay, so casts are not cached.
    enabled = dtype != torch.float32
    return torch.autocast(device.type, dtype if enabled else None, enabled, cache_enabled=False)


def full_precision(device: torch.device) -> torch.autocast:
    return autocast(device, torch.float32)


def inference_batch(device: torch.device, size: tuple[int, int]) -> int:
    """How many images of `size` fill a GPU within a few GB, or stay near a CPU's caches."""
    pixels = 2**23 if device.type == "cuda" else 2**18
    return max(1, min(512, pixels // (size[0] * size[1])))


def hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.machine())}, {os.cpu_count()} cores"
