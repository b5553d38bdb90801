"""Batch-norm in training, the residual after it and the ReLU after that, as one operation."""

from typing import Any

import torch
from torch import Tensor, nn

from reidkit.fused import norm_kernels as kernels
from reidkit.fused.tiles import MOST_STRIPS, Tiling, dense, launch


def batch_norm(
    norm: nn.BatchNorm2d, maps: Tensor, residual: Tensor | None, relu: bool
) -> tuple[Tensor, Tensor]:
    """The result twice. Given to two readers, it spares autograd the sum of their gradients."""
    unlike = residual is not None and (residual.shape, residual.dtype) != (maps.shape, maps.dtype)
    if unlike or maps.numel() == maps.shape[1] or not norm.training:
        out = nn.BatchNorm2d.forward(norm, maps)
        out = out if residual is None else out + residual
        return (out.relu() if relu else out,) * 2
    twins: tuple[Tensor, Tensor] = _BatchNorm.apply(
        dense(maps), dense(residual), norm.weight, norm.bias, norm, relu
    )
    return twins


def _total(tiling: Tiling, kernel: Any, *arguments: object, **constants: object) -> Tensor:
    """[2, channels]: what `kernel` sums in each strip, over all of them."""
    sums, totals = tiling.table(2 * tiling.strips), tiling.table(2)
    tiling.run(kernel, *arguments, sums, **constants)
    eights, most = tiling.channels // 8, 128 if tiling.strips <= 128 else MOST_STRIPS
    launch(kernels.add_up, (2 * eights,), sums, totals, tiling.strips, eights, most)
    return totals


class _BatchNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        maps: Tensor,
        residual: Tensor | None,
        weight: Tensor,
        bias: Tensor,
        norm: nn.BatchNorm2d,
        relu: bool,
    ) -> tuple[Tensor, Tensor]:
        tiling, out = Tiling(maps), torch.empty_like(maps)
        totals, statistics = _total(tiling, kernels.sum_moments), tiling.table(4)
        running = (norm.running_mean, norm.running_var, norm.num_batches_tracked)
        tensors = (residual, out, totals, weight, bias, statistics, *running)
        tiling.run(kernels.normalise, *tensors, float(norm.momentum or 0), norm.eps, RELU=relu)
        context.relu, context.has_residual = relu, residual is not None
        # Without a residual, the input tells where the ReLU cut, and the output need not be read.
        context.save_for_backward(maps, statistics, out if relu and context.has_residual else None)
        context.set_materialize_grads(False)
        return out, out.detach()

    @staticmethod
    def backward(context: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        maps, statistics, out = context.saved_tensors
        first, second = map(dense, sorted(gradients, key=lambda each: each is None))
        tiling, of_maps = Tiling(maps), torch.empty_like(maps)
        passed = None if out is None and second is None else torch.empty_like(maps)
        tensors = (out, first, second, passed, statistics)
        totals = _total(tiling, kernels.sum_gradients, *tensors, RELU=context.relu)
        flow, relu = (first, context.relu) if passed is None else (passed, False)
        tiling.run(kernels.map_gradients, flow, of_maps, statistics, totals, RELU=relu)
        return of_maps, flow if context.has_residual else None, totals[1], totals[0], None, None
