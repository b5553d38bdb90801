"""The strong baseline, from files to features, against a loop made of torchvision's parts."""

import pytest
import torch
import torch.nn.functional as F
import torchvision
from PIL import Image
from torch import nn
from torchvision.transforms.v2 import functional as transforms

import reidkit
from reidkit.runs.config import load_config
from reidkit.runs.plan import open_task
from support import read_json, reid, weights

STEPS, BATCH, SIZE, RATE, DECAY = 3, 8, (144, 72), 1e-3, 5


class Reference(nn.Module):
    """ResNet-18 with last stride 1, GeM and a BN neck, from the weights of an untrained run."""

    def __init__(self, start):
        super().__init__()
        resnet = torchvision.models.resnet18()
        resnet.layer4[0].conv1.stride = resnet.layer4[0].downsample[0].stride = (1, 1)
        resnet.load_state_dict(
            {name.removeprefix("network.trunk.body."): value for name, value in start.items()},
            strict=False,
        )
        self.trunk = nn.Sequential(*list(resnet.children())[:-2])
        self.neck = nn.BatchNorm1d(512)
        self.neck.bias.requires_grad_(False)
        self.classifier = nn.Parameter(start["network.neck.classifier.weight"])

    def forward(self, images):
        pooled = self.trunk(images).clamp(min=1e-6).pow(3).mean((2, 3)).pow(1 / 3)
        return pooled, self.neck(pooled)

    def loss(self, images, people):
        pooled, normalised = self(images)
        distances = (pooled[:, None] - pooled).norm(dim=2)
        gaps = [
            row[people == person].max() - row[people != person].min()
            for row, person in zip(distances, people, strict=True)
        ]
        softmax = F.cross_entropy(normalised @ self.classifier.T, people, label_smoothing=0.1)
        return softmax + torch.stack(gaps).exp().log1p().mean()


def read(paths):
    images = torch.stack([transforms.pil_to_tensor(Image.open(path)) for path in paths]) / 255
    resized = transforms.resize(images, SIZE)
    return transforms.normalize(resized, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def test_training_and_embedding_give_a_plain_loops_losses_and_features(tmp_path):
    """SGD stands in for Adam, whose first steps turn the rounding of a gradient into its sign."""
    settings = [
        "device=cpu",
        "inference_precision=fp32",
        "data.root=generated:6",
        f"model={{backbone: resnet18, size: {list(SIZE)}}}",
        "augment={flip: 0, shift: 0, erase: 0, occlude: 0}",
        f"train={{steps: {STEPS}, batch_size: {BATCH}, precision: fp32, log_every: 1}}",
        f"optimizer={{name: sgd, lr: {RATE}, weight_decay: {DECAY}}}",
        "schedule.warmup=0",
        "test.flip=false",
    ]
    reid("train", "smoke/baseline", *settings, "train.steps=0", "--out", tmp_path / "start")
    reid("train", "smoke/baseline", *settings, "--out", tmp_path / "run")
    task = open_task(load_config("smoke/baseline", settings))
    samples = task.dataset.split("train")
    people = sorted({sample.identity for sample in samples})

    network = Reference(weights(tmp_path / "start"))
    optimizer = torch.optim.SGD(network.parameters(), RATE, momentum=0.9, weight_decay=DECAY)
    schedule, losses = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS), []
    for rows, _ in zip(task.batches(BATCH), range(STEPS), strict=False):
        numbers = torch.tensor([people.index(samples[row].identity) for row in rows])
        loss = network.loss(read(samples[row].path for row in rows), numbers)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())

    logged = read_json(tmp_path / "run/history.json")["losses"]
    assert [entry["loss"] for entry in logged] == pytest.approx(losses, rel=3e-4)
    queries = task.dataset.paths("query")
    expected = F.normalize(network.eval()(read(queries))[1]).detach()
    found = torch.from_numpy(reidkit.load(tmp_path / "run").embed(queries))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
