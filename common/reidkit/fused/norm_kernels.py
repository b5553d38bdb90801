"""Triton kernels for batch-norm with its residual and ReLU.

Sums run backwards and the pass after them forwards, so that each starts on what the cache still
holds. A tensor that is None compiles its code away.
"""

import triton.language as tl

from reidkit.fused.tiles import CHANNELS, PIXELS, inlined, kernel, load, row, set_row, tile


@inlined
def _set_sums(sums: tl.tensor, first: tl.tensor, second: tl.tensor, eights: tl.tensor) -> None:
    set_row(sums, 2 * tl.program_id(1), tl.sum(first, 0, keep_dims=True), eights)
    set_row(sums, 2 * tl.program_id(1) + 1, tl.sum(second, 0, keep_dims=True), eights)


@kernel
def add_up(
    sums: tl.tensor, totals: tl.tensor, strips: tl.tensor, eights: tl.tensor, STRIPS: tl.constexpr
) -> None:
    """[strips, 2, channels] to [2, channels]. Atomics would add in another order each time."""
    strip, place = tl.arange(0, STRIPS)[:, None], tl.program_id(0) * 8 + tl.arange(0, 8)
    values = tl.load(sums + strip * (eights * 16) + place[None, :], strip < strips, other=0)
    tl.store(totals + place, tl.sum(values, 0))


@kernel
def sum_moments(maps: tl.tensor, sums: tl.tensor, pixels: tl.tensor, eights: tl.tensor) -> None:
    """About the first pixel, since squares about zero would lose a small variance in rounding."""
    pivot = row(maps, 0, eights)
    first = tl.zeros((PIXELS, CHANNELS), tl.float32)
    second = tl.zeros((PIXELS, CHANNELS), tl.float32)
    tiles = tl.cdiv(pixels, PIXELS)
    for index in range(tl.program_id(1), tiles, tl.num_programs(1)):
        offsets, inside = tile(tiles - 1 - index, pixels, eights)
        values = tl.where(inside, load(maps, offsets, inside) - pivot, 0)
        first += values
        second += values * values
    _set_sums(sums, first, second, eights)


@kernel
def normalise(
    maps: tl.tensor,
    residual: tl.tensor,
    out: tl.tensor,
    totals: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    statistics: tl.tensor,
    running_mean: tl.tensor,
    running_var: tl.tensor,
    batches: tl.tensor,
    momentum: tl.tensor,
    epsilon: tl.tensor,
    pixels: tl.tensor,
    eights: tl.tensor,
    RELU: tl.constexpr,
) -> None:
    """`statistics` gets the mean, the inverse deviation, and the scale and shift that follow."""
    mean = row(totals, 0, eights) / pixels
    variance = tl.maximum(row(totals, 1, eights) / pixels - mean * mean, 0)
    mean += row(maps, 0, eights)
    inverse = tl.rsqrt(variance + epsilon)
    scale = row(weight, 0, eights) * inverse
    shift = row(bias, 0, eights) - mean * scale
    if tl.program_id(1) == 0:
        set_row(statistics, 0, mean, eights)
        set_row(statistics, 1, inverse, eights)
        set_row(statistics, 2, scale, eights)
        set_row(statistics, 3, shift, eights)
        _follow(running_mean, mean, momentum, eights)
        _follow(running_var, variance * pixels / (pixels - 1), momentum, eights)
        if tl.program_id(0) == 0:
            tl.atomic_add(batches, 1, sem="relaxed")
    for index in range(tl.program_id(1), tl.cdiv(pixels, PIXELS), tl.num_programs(1)):
        offsets, inside = tile(index, pixels, eights)
        values = load(maps, offsets, inside) * scale + shift
        if residual is not None:
            values += load(residual, offsets, inside)
        if RELU:
            values = tl.where(values < 0, 0, values)  # Unlike a maximum, this keeps a NaN.
        tl.store(out + offsets, values, inside)


@inlined
def _follow(running: tl.tensor, value: tl.tensor, momentum: tl.tensor, eights: tl.tensor) -> None:
    old = row(running, 0, eights)
    tl.debug_barrier()  # Each warp loads the row, and all must before one stores it.
    set_row(running, 0, old + momentum * (value - old), eights)


@inlined
def _read(statistics: tl.tensor, eights: tl.tensor) -> tuple[tl.tensor, ...]:
    """The four rows that `normalise` stored."""
    mean, inverse = row(statistics, 0, eights), row(statistics, 1, eights)
    return mean, inverse, row(statistics, 2, eights), row(statistics, 3, eights)


@kernel
def sum_gradients(
    maps: tl.tensor,
    out: tl.tensor,
    gradient: tl.tensor,
    second_gradient: tl.tensor,
    passed: tl.tensor,
    statistics: tl.tensor,
    sums: tl.tensor,
    pixels: tl.tensor,
    eights: tl.tensor,
    RELU: tl.constexpr,
) -> None:
    """The bias's and the weight's gradients. `passed` gets what flows back through the ReLU."""
    mean, inverse, scale, shift = _read(statistics, eights)
    of_bias = tl.zeros((PIXELS, CHANNELS), tl.float32)
    of_weight = tl.zeros((PIXELS, CHANNELS), tl.float32)
    tiles = tl.cdiv(pixels, PIXELS)
    for index in range(tl.program_id(1), tiles, tl.num_programs(1)):
        offsets, inside = tile(tiles - 1 - index, pixels, eights)
        values, flow = load(maps, offsets, inside), load(gradient, offsets, inside)
        if second_gradient is not None:
            flow += load(second_gradient, offsets, inside)
        if out is not None:
            flow = tl.where(load(out, offsets, inside) > 0, flow, 0)
        elif RELU:
            flow = tl.where(values * scale + shift > 0, flow, 0)
        if passed is not None:
            tl.store(passed + offsets, flow, inside)
        of_bias += flow
        of_weight += flow * (values - mean)
    _set_sums(sums, of_bias, of_weight * inverse, eights)


@kernel
def map_gradients(
    maps: tl.tensor,
    gradient: tl.tensor,
    out: tl.tensor,
    statistics: tl.tensor,
    totals: tl.tensor,
    pixels: tl.tensor,
    eights: tl.tensor,
    RELU: tl.constexpr,
) -> None:
    mean, inverse, scale, shift = _read(statistics, eights)
    slope = row(totals, 1, eights) * inverse / pixels
    level = row(totals, 0, eights) / pixels - mean * slope
    for index in range(tl.program_id(1), tl.cdiv(pixels, PIXELS), tl.num_programs(1)):
        offsets, inside = tile(index, pixels, eights)
        values, flow = load(maps, offsets, inside), load(gradient, offsets, inside)
        if RELU:
            flow = tl.where(values * scale + shift > 0, flow, 0)
        tl.store(out + offsets, (flow - level - values * slope) * scale, inside)
