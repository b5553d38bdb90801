"""From a split on disk to batches on the device."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from reidkit.data.cache import Array

Split = dict[str, Array]
"""Named arrays of equal length, read by row."""
Batch = dict[str, Tensor]

# The share of a GPU's free memory that a split may take. The rest is for the step.
_RESIDENT_SHARE = 0.25


def take(array: Array, rows: Array, device: torch.device) -> Tensor:
    """Copies rows to the device. A pinned buffer lets the host run ahead of a GPU."""
    dtype = torch.from_numpy(np.empty(0, array.dtype)).dtype
    shape = (len(rows), *array.shape[1:])
    buffer = torch.empty(shape, dtype=dtype, device="cpu", pin_memory=device.type == "cuda")
    np.take(array, rows, axis=0, out=buffer.numpy(), mode="clip")  # "raise" would copy twice.
    return buffer.to(device, non_blocking=True)


def in_order(
    split: Split, batch_size: int, device: torch.device, rows: Array | None = None
) -> Iterator[Batch]:
    """One pass over a split, or over some of its rows."""
    rows = np.arange(len(next(iter(split.values())))) if rows is None else rows
    for start in range(0, len(rows), batch_size):
        chosen = rows[start : start + batch_size]
        yield {name: take(array, chosen, device) for name, array in split.items()}


class Feeder:
    """Serves any rows: from a copy on the GPU if the split fits there, else from its cache."""

    def __init__(self, split: Split, device: torch.device) -> None:
        self._split, self._device = split, device
        size = sum(array.nbytes for array in split.values())
        fits = device.type == "cuda" and size < _RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]
        self._resident = upload(split, device) if fits else None

    def __call__(self, rows: Array) -> Batch:
        if self._resident is None:
            return {name: take(array, rows, self._device) for name, array in self._split.items()}
        index = take(rows, np.arange(len(rows)), self._device)
        return {name: tensor.index_select(0, index) for name, tensor in self._resident.items()}


def upload(split: Split, device: torch.device, chunk: int = 256) -> Batch:
    """The whole split on the device, without a second copy in memory."""
    whole: Batch = {}
    for index, batch in enumerate(in_order(split, chunk, device)):
        for name, tensor in batch.items():
            if index == 0:
                whole[name] = tensor.new_empty(split[name].shape)
            whole[name][index * chunk : (index + 1) * chunk] = tensor
    return whole
