"""The loop that the fast path is measured against: a DataLoader, PIL transforms, mixed precision.

It trains the very same network, in the default memory layout. Part crops stay on the device.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from reidkit.data.config import AugmentConfig
from reidkit.data.feeding import Batch, Split
from reidkit.devices import autocast, compute_dtype, device_of
from reidkit.runs.config import RunConfig


class _Files(Dataset[dict[str, Tensor]]):
    def __init__(
        self, paths: Sequence[Path], rest: Split, size: Sequence[int], config: AugmentConfig
    ) -> None:
        self.paths, self.rest = paths, rest
        steps = [v2.Resize(list(size)), v2.RandomHorizontalFlip(config.flip)]
        if config.rotation or config.shift:
            steps.append(
                v2.RandomAffine(config.rotation, (config.shift, config.shift), interpolation=2)
            )
        if config.colour:
            steps.append(v2.ColorJitter(config.colour, config.colour, config.colour))
        if config.blur:
            steps.append(v2.RandomApply([v2.GaussianBlur(5)], config.blur))
        self.transform = v2.Compose([*steps, v2.PILToTensor(), v2.RandomErasing(config.erase)])

    def __len__(self) -> int:
        return 100_000  # Long enough that the workers are started only once.

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        row = index % len(self.rest["images"])
        image = self.transform(Image.open(self.paths[row % len(self.paths)]).convert("RGB"))
        return {name: torch.tensor(array[row]) for name, array in self.rest.items()} | {
            "images": image
        }


def plain_step(
    network: nn.Module,
    loss: Callable[[Batch], Batch],
    paths: Sequence[Path],
    rest: Split,
    size: Sequence[int],
    config: RunConfig,
) -> Callable[[], object]:
    """`loss` must not augment. `rest` has the masks, labels or identities."""
    network.to(memory_format=torch.contiguous_format)
    device, workers = device_of(network), min(8, os.cpu_count() or 1)
    files, dtype = _Files(paths, rest, size, config.augment), compute_dtype(device)
    loader = DataLoader(
        files,
        config.train.batch_size,
        shuffle=True,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        multiprocessing_context="fork",
    )
    batches: Iterator[Batch] = chain.from_iterable(repeat(loader))
    kinds: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "sgd": partial(torch.optim.SGD, momentum=0.9),
        "adadelta": torch.optim.Adadelta,
    }
    optimizer = kinds.get(config.optimizer.name, torch.optim.Adam)(
        network.parameters(), config.optimizer.lr
    )

    def step() -> float:
        batch = {name: tensor.to(device) for name, tensor in next(batches).items()}
        with autocast(device, dtype):
            total = torch.stack(list(loss(batch).values())).sum()
        optimizer.zero_grad()
        total.backward()
        optimizer.step()
        return total.item()

    return step
