"""Several processes under `torchrun`. With one process, everything here does nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
import torch.distributed as dist
from torch import Tensor

from reidkit.errors import UserError, some


@contextmanager
def process_group() -> Iterator[None]:
    """Joins the processes that `torchrun` started, if there are several."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or dist.is_initialized():
        yield
        return
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    # One machine may be building a cache for long while another waits for it.
    dist.init_process_group(backend, timeout=timedelta(hours=6))
    try:
        yield
    finally:
        dist.destroy_process_group()


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def world() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def is_writer() -> bool:
    return rank() == 0


def from_each[Value](value: Value) -> list[Value]:
    """Every process's value, by rank. Tensors in it must be on the CPU."""
    values: list[Any] = [value] * world()
    if world() > 1:
        dist.all_gather_object(values, value)
    return values


def highest(*numbers: int) -> list[int]:
    """The largest of each number over the processes. This does not wait for a GPU."""
    if world() == 1:
        return list(numbers)
    dist.all_reduce(shared := torch.tensor(numbers), dist.ReduceOp.MAX)
    return shared.tolist()


def write_once(write: Callable[..., None], *arguments: object) -> None:
    """One process writes, after all have looked at the folder and before any looks again."""
    highest(0)
    if is_writer():
        write(*arguments)
    highest(0)


def refuse_disagreement(values: dict[str, Any]) -> None:
    """Machines with other data would number the identities differently, and never notice."""
    first, *others = from_each(values)
    for number, other in enumerate(others, 1):
        if names := [name for name in first | other if first.get(name) != other.get(name)]:
            raise UserError(f"Processes 0 and {number} differ in their {some(names)}.")


def refuse_unshared(folder: Path) -> None:
    """A machine that cannot see the checkpoint would resume from other weights."""
    if world() == 1:
        return
    sign = folder / from_each(f".{uuid4()}")[0]
    write_once(sign.touch)
    seen = from_each(sign.exists())
    write_once(sign.unlink)
    if not all(seen):
        raise UserError(
            f"Process {seen.index(False)} does not see the first one's {folder}. "
            "Choose an --out that all machines share."
        )


def whole_batch(share: Tensor) -> Tensor:
    """Joins the processes' shares of a batch, so that each can compute the whole batch's loss."""
    return _Join.apply(share) if world() > 1 else share


class _Join(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, share: Tensor) -> Tensor:
        shares = [
            torch.empty_like(share, memory_format=torch.contiguous_format) for _ in range(world())
        ]
        dist.all_gather(shares, share.contiguous())
        return torch.cat(shares)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        # The processes' gradients are averaged afterwards, but these have to add up.
        return gradient.chunk(world())[rank()] * world()
