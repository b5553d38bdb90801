"""One network trained by several processes."""

from collections.abc import Callable

from timm.layers.norm_act import convert_sync_batchnorm
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from reidkit.data.feeding import Batch
from reidkit.devices import device_of
from reidkit.parallel import world

Loss = Callable[[Batch, float], Batch]


class _Objective(nn.Module):
    def __init__(self, network: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.network, self.forward = network, loss


def replicated(network: nn.Module, loss: Loss) -> Loss:
    """`loss`, with gradients averaged over the processes, and batch-norm over the whole batch."""
    if world() == 1:
        return loss
    device = device_of(network)
    if device.type == "cuda":  # torch's SyncBatchNorm takes no CPU tensors.
        convert_sync_batchnorm(network)
    devices = [device] if device.type == "cuda" else None
    return DistributedDataParallel(_Objective(network, loss), devices, find_unused_parameters=True)


def freeze_batch_norm(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.modules.batchnorm._BatchNorm):
            module.eval()
