"""Compiles the Triton kernels for an H100, which takes no GPU, and prints their names."""

from types import SimpleNamespace

import torch
import triton
from torch import nn
from triton.backends.compiler import GPUTarget

from reidkit.fused.batch_norm import batch_norm
from reidkit.fused.max_pool import max_pool

H100 = SimpleNamespace(
    get_current_device=lambda: 0,
    get_current_stream=lambda device: 0,
    get_current_target=lambda: GPUTarget("cuda", 90, 32),
)
run = triton.JITFunction.run


def only_compile(kernel, *arguments, **options):
    if run(kernel, *arguments, **options | {"warmup": True}).asm["cubin"]:
        print(kernel.__name__)


if __name__ == "__main__":
    triton.runtime.driver.set_active(H100)
    triton.JITFunction.run = only_compile
    maps = torch.zeros(2, 8, 4, 4, dtype=torch.bfloat16, requires_grad=True)
    first, second = batch_norm(nn.BatchNorm2d(8), maps, maps, relu=True)
    max_pool(nn.MaxPool2d(3, 2, 1), first + second).sum().backward()
