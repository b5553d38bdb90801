"""What `benchmark.py` times. Networks have random weights, which take as long as trained ones."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch

from benchmark_plain import plain_step
from reidkit.config.draft import Draft
from reidkit.data.config import AugmentConfig, ReidDataConfig
from reidkit.data.discovery import find_reid
from reidkit.data.feeding import Feeder, Split
from reidkit.data.images import decode
from reidkit.data.labels import SCHEMES
from reidkit.devices import choose_device, inference_batch, place
from reidkit.inference.embedder import Embedder
from reidkit.inference.folding import finalise
from reidkit.inference.parser import Parser
from reidkit.metrics.distances import Embedded
from reidkit.metrics.retrieval import score
from reidkit.runs.config import RUN, RunConfig
from reidkit.runs.model_file import Model
from reidkit.runs.plan import open_task
from reidkit.serving.model import TrainedModel
from reidkit.tasks.task import Task
from reidkit.training.learner import Learner
from reidkit.training.steps import fastest_step

Figures = dict[str, float]
IDENTITIES = 751


@dataclass(frozen=True)
class Setting:
    device: str
    data: str
    small: bool


def seconds(work: Callable[[], object], at_least: float = 0) -> float:
    """The mean time of `work`, repeated for `at_least` seconds."""

    def now() -> float:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter()

    start, calls = now(), 0
    while not calls or now() - start < at_least:
        for _ in range(repeats := max(1, calls)):
            work()
        calls += repeats
    return (now() - start) / calls


def milliseconds(steps: dict[str, Callable[[], object]]) -> Figures:
    """The median of five spells. The steps take turns, so that a busy machine slows all alike."""
    turns = [{name: seconds(step, _spell()) for name, step in steps.items()} for _ in range(5)]
    return {name: 1e3 * median(turn[name] for turn in turns) for name in steps}


def _spell() -> float:
    return 0.25 if torch.cuda.is_initialized() else 1


def peak_memory(device: torch.device) -> Callable[[], Figures]:
    """Starts watching. Calling the result gives the peak above the present use, on Linux."""

    def resident(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().partition(field)[2].split()[0])

    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        held = torch.cuda.memory_allocated()
        return lambda: {"GiB": (torch.cuda.max_memory_allocated() - held) / 2**30}
    Path("/proc/self/clear_refs").write_text("5")
    held = resident("VmRSS:")
    return lambda: {"GiB": (resident("VmHWM:") - held) / 2**30}


def start_up(setting: Setting, arguments: str) -> Figures:
    command = [sys.executable, "-m", "reidkit", *arguments.split()]
    return {"s": seconds(partial(subprocess.run, command, capture_output=True), 2)}


def _paths(setting: Setting, count: int) -> list[Path]:
    splits = find_reid(ReidDataConfig(root=setting.data)).splits
    return list(islice(cycle(sample.path for split in splits.values() for sample in split), count))


def decoding(setting: Setting, count: int) -> Figures:
    work, memory = (
        partial(decode, _paths(setting, count), (128, 64)),
        peak_memory(torch.device("cpu")),
    )
    return {"s": seconds(work), "cached s": seconds(work), **memory()}


def _job(setting: Setting, name: str, *overrides: str) -> tuple[Task[Any, Any], Model]:
    draft = Draft.read(name, [f"data.root={setting.data}", *overrides])
    if draft.values.get("task") == "parsing":
        draft.override(["data.root=generated:16", "data.labels=bmpp", "data.size=null"])
    if draft.values.get("task") == "super_resolution":
        draft.override(["data.root=generated:16"])
    if "upscale" in draft.values:  # Training reads enlarged images from the cache.
        draft.override(["upscale=none", f"data.size={draft.values['model']['size']}"])
    task = open_task(draft.check(RUN))
    model = Model.assemble(task.config, [""] * max(IDENTITIES, len(task.people())), {})
    place(model.pipeline, choose_device(setting.device))
    return task, model


def _training_data(task: Task[Any, Any], model: Model) -> Split:
    split, pipeline = task.training_data(model.pipeline), model.pipeline
    if isinstance(pipeline, Embedder) and pipeline.scheme:
        shape = (len(split["images"]), len(pipeline.scheme), *pipeline.mask_size)
        split["masks"] = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    return split


def training(setting: Setting, config: tuple[str, ...], small_batch: int = 8) -> Figures:
    """A step with its batch and augmentation. The first one also compiles and captures."""
    task, model = _job(setting, *config, *[f"train.batch_size={small_batch}"] * setting.small)
    run: RunConfig = task.config
    device, memory = model.pipeline.device, peak_memory(model.pipeline.device)
    feed, batches = (
        Feeder(split := _training_data(task, model), device),
        task.batches(run.train.batch_size),
    )
    learner = Learner(model.pipeline.network, partial(task.loss, model.pipeline), run)
    started = time.perf_counter()
    step = fastest_step(learner, feed(next(batches)), run.train)
    step(feed(next(batches)))
    figures = {"batch": run.train.batch_size, "first step s": time.perf_counter() - started}
    step(feed(next(batches)))  # The first with the optimiser's state beside the activations.
    figures |= memory()
    plain = _plain(setting, config, run, split)
    seconds(plain, _spell())
    return figures | milliseconds({"ms": lambda: step(feed(next(batches))), "plain ms": plain})


def _plain(
    setting: Setting, config: tuple[str, ...], run: RunConfig, split: Split
) -> Callable[[], object]:
    task, model = _job(setting, *config)
    task.config = run.model_copy(update={"augment": AugmentConfig(flip=0)})
    size = (
        model.pipeline.size if isinstance(model.pipeline, Embedder) else split["images"].shape[2:]
    )
    loss, paths = partial(task.loss, model.pipeline), task.dataset.paths("train")
    return plain_step(model.pipeline.network, loss, paths, split, size, run)


def frozen_pass(setting: Setting, config: str) -> Figures:
    """A parser or an RDN on images of 128 × 64."""
    pipeline = _job(setting, config)[1].pipeline
    finalise(pipeline.network)
    batch = (
        pipeline.batch_size
        if isinstance(pipeline, Parser)
        else inference_batch(pipeline.device, (512, 256))
    )
    images = torch.randint(256, (batch, 3, 128, 64), dtype=torch.uint8, device=pipeline.device)

    def work() -> object:
        if isinstance(pipeline, Parser):
            return pipeline.masks(images, SCHEMES["padp"], (112, 56)).cpu()
        return pipeline(images / 255).cpu()

    memory = peak_memory(pipeline.device)
    with pipeline.inferring():
        work()
        return {"images/s": batch / seconds(work, 3 * _spell()), **memory()}


def embedding(setting: Setting) -> Figures:
    """From JPEG files, as `reid embed` does."""
    embedder = _job(setting, "baseline/market1501", "test.flip=false")[1].pipeline
    assert isinstance(embedder, Embedder)
    finalise(embedder.network)
    model, paths = TrainedModel(embedder), _paths(setting, 64 if setting.small else 19_281)
    memory = peak_memory(embedder.device)
    model.embed(paths[: embedder.batch_size])
    return {"images/s": len(paths) / seconds(partial(model.embed, paths)), **memory()}


def whole_test(setting: Setting) -> Figures:
    """From the cache of decoded images to the scores. The first time also loads the kernels."""
    few = ("data.root=generated:32", "data.size=[128, 64]") * setting.small
    task, model = _job(setting, "baseline/market1501", "test.flip=false", *few)
    finalise(model.pipeline.network)
    task.read_files()
    memory = peak_memory(model.pipeline.device)
    # Each time with a task of its own, which has yet to check the files against the cache.
    first, again = (
        seconds(partial(open_task(task.config).evaluate, model.pipeline)) for _ in range(2)
    )
    images = sum(len(task.dataset.split(name)) for name in ("query", "gallery"))
    return {"images": images, "first s": first, "s": again, **memory()}


def scoring(
    setting: Setting, queries: int, gallery: int, width: int, rerank: bool = False
) -> Figures:
    """On features scattered about one centre for every 20 images."""
    device = choose_device(setting.device)
    torch.manual_seed(0)
    centres = torch.randn(gallery // 20, width, device=device)

    def side(count: int) -> Embedded:
        ids, cameras = (torch.randint(n, (count,), device=device) for n in (len(centres), 6))
        return Embedded(
            torch.randn(count, width, device=device).mul_(1.5).add_(centres[ids]), ids, cameras
        )

    asking, offered = side(queries), side(gallery)
    warming = (asking, offered) if device.type == "cuda" else (offered[:1_000], offered[:2_000])
    score(*warming, rerank=rerank)  # Loads the kernels.
    memory = peak_memory(device)
    return {"s": seconds(partial(score, asking, offered, rerank=rerank)), **memory()}


def _padp(backbone: str) -> tuple[str, ...]:
    return "padp/market1501", f"model.backbone={backbone}"


_VIT = "model={backbone: vit_small_patch14_dinov2, size: [252, 126], last_stride: 2, gem: 1}"
_MARKET = partial(scoring, queries=3_368, gallery=15_913)
_MSMT = partial(scoring, queries=11_659, gallery=82_161)
CASES: dict[str, Callable[[Setting], Figures]] = {
    "start: reid --help": partial(start_up, arguments="--help"),
    "start: a config error": partial(start_up, arguments="train bmpp/market1501 sed=1 --out x"),
    **{f"decode: {n:,} images": partial(decoding, count=n) for n in (32_217, 322_170)},
    "step: baseline resnet50": partial(training, config=("baseline/market1501",)),
    "step: baseline ViT-S/14": partial(training, config=("baseline/market1501", _VIT)),
    "step: strong PADP resnet50": partial(training, config=("padp/market1501_strong",)),
    "step: strong BMPP resnet50": partial(training, config=("bmpp/market1501_strong",)),
    **{
        f"step: PADP {name}": partial(training, config=_padp(name))
        for name in ("resnet18", "resnet34", "resnet50", "densenet121", "inception_v3", "vgg19_bn")
    },
    **{
        f"step: classifier {name}": partial(
            training, config=("bmpp/classifier", f"model.backbone={name}"), small_batch=4
        )
        for name in ("legacy_xception", "inception_v3", "resnet50", "resnet152")
    },
    "step: BMPP legacy_xception": partial(training, config=("bmpp/market1501",), small_batch=4),
    "step: U-Net": partial(training, config=("padp/parser_ccp",)),
    "step: standard U-Net": partial(training, config=("padp/parser_standard",), small_batch=2),
    "step: DeepLabv3+": partial(training, config=("bmpp/parser",), small_batch=2),
    "step: RDN": partial(training, config=("bmpp/rdn",), small_batch=2),
    "pass: U-Net": partial(frozen_pass, config="padp/parser_ccp"),
    "pass: DeepLabv3+": partial(frozen_pass, config="bmpp/parser"),
    "pass: RDN": partial(frozen_pass, config="bmpp/rdn"),
    "pass: embed files, baseline resnet50": embedding,
    "test: baseline resnet50": whole_test,
    "score: Market's size, 256-d": partial(_MARKET, width=256),
    "score: Market's size, 2,048-d": partial(_MARKET, width=2_048),
    "score: MSMT17's size, 256-d": partial(_MSMT, width=256),
    **{
        f"score: {n:,} × 500,000, 256-d": partial(scoring, queries=n, gallery=500_000, width=256)
        for n in (250, 2_000)
    },
    "rerank: Market's size, 256-d": partial(_MARKET, width=256, rerank=True),
    "rerank: MSMT17's size, 256-d": partial(_MSMT, width=256, rerank=True),
}


def run_case(name: str, setting: Setting) -> Figures:
    """Counts are exact, and measurements have three digits."""
    figures = {
        key: float(value if isinstance(value, int) else f"{value:.3g}")
        for key, value in CASES[name](setting).items()
    }
    return {key: int(value) if value.is_integer() else value for key, value in figures.items()}
