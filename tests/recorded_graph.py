"""A stand-in for a CUDA graph, so that a CPU can test what relies on one.

Like the real thing, it records a step's operations with their memory and their Python values,
replays them without running any Python of the step, and refuses what needs the host.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
_NEED_THE_HOST = (aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal)


class _Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket
        from_python = name is aten.lift_fresh and args[0].ndim > 0
        by_mask = name is aten.index and any(
            i is not None and i.dtype == torch.bool for i in args[1]
        )
        if name in _NEED_THE_HOST or from_python or by_mask:
            raise RuntimeError(f"{name} is not permitted when stream is capturing")
        result = operation(*args, **(kwargs or {}))
        only_a_view = operation.is_view or torch.Tag.inplace_view in operation.tags
        if operation.namespace == "aten" and not only_a_view:
            self.calls.append((operation, args, kwargs or {}, result))
        return result


def capture(step):
    with _Recorder() as recorder:
        losses = step()

    @torch.no_grad()
    def replay():
        for operation, args, kwargs, recorded in recorder.calls:
            fresh = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(recorded), tree_leaves(fresh), strict=True):
                if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                    old.data.copy_(new)
        return losses

    return replay


def warm_up(step):
    step()
