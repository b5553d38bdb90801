"""Independent branches side by side on a GPU."""

from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch import Tensor


def side_by_side(
    branches: Sequence[Callable[[Tensor], Tensor]], inputs: Sequence[Tensor]
) -> list[Tensor]:
    """Each branch's output for its input. In a CUDA graph and its warm-up, each has a stream.

    Eager steps, on the default stream, are bound by the host and take the branches in turn. That
    also makes them a fair reference for the graph. Autograd follows the streams backwards.
    """
    pairs = list(zip(branches, inputs, strict=True))
    if not inputs[0].is_cuda or torch.cuda.current_stream() == torch.cuda.default_stream():
        return [branch(given) for branch, given in pairs]
    main, streams, outputs = torch.cuda.current_stream(), _streams(inputs[0].device, len(pairs)), []
    for (branch, given), stream in zip(pairs, streams, strict=True):
        stream.wait_stream(main)
        # Without these records, the allocator could reuse memory that another stream still reads.
        given.record_stream(stream)
        with torch.cuda.stream(stream):
            outputs.append(branch(given))
        outputs[-1].record_stream(main)
    for stream in streams:
        main.wait_stream(stream)
    return outputs


@cache
def _streams(device: torch.device, count: int) -> list[torch.cuda.Stream]:
    return [torch.cuda.Stream(device) for _ in range(count)]
