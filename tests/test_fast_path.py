"""Each test runs on a recorded stand-in for the graph, and on the real one where there is a GPU."""

from copy import deepcopy
from functools import partial
from itertools import count

import numpy as np
import pytest
import torch

import recorded_graph
from reidkit import devices
from reidkit.data.feeding import Feeder
from reidkit.errors import UserError
from reidkit.runs.config import load_config
from reidkit.runs.model_file import Model, load_model
from reidkit.runs.plan import open_task
from reidkit.training import graph, learner
from reidkit.training.graph import CapturedStep
from reidkit.training.learner import Learner
from reidkit.training.muon import hidden_matrices
from support import ROOT, read_json, reid, same_tensors

STRONG = [
    "loss.triplet=1",
    "loss.contrastive=1",
    "loss.instances=4",
    "model.gem=3",
    "model.by_part=true",
    "augment.erase=0.5",
    "augment.occlude=0.5",
]
JOBS = {
    "padp": ("smoke/padp", "optimizer.name=sgd", "augment.blur=0.5"),
    "padp strong": ("smoke/padp", *STRONG),
    "bmpp": ("smoke/bmpp",),
    "bmpp strong": ("smoke/bmpp", "model.bn_neck=true", "model.with_global=true", *STRONG),
    "baseline": ("smoke/baseline", "train.average=0.2"),
    "muon": ("smoke/baseline", "optimizer={name: muon, heads: 3}"),
    "third method": (str(ROOT / "examples/halves.yaml"),),
    "unet": ("smoke/parser",),
    "deeplab": ("smoke/bmpp:parser",),
    "rdn": ("smoke/bmpp:rdn",),
    "classifier": ("smoke/bmpp:init",),
}
CALLS = count(1)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpu)])
def device(request, monkeypatch):
    if request.param == "cpu":
        monkeypatch.setattr(graph, "capture", recorded_graph.capture)
        monkeypatch.setattr(graph, "warm_up", recorded_graph.warm_up)
    return devices.choose_device(request.param)


@pytest.fixture
def job(device, bmpp_run):
    def prepare(name, *more):
        (config, _, stage), overrides = JOBS[name][0].partition(":"), JOBS[name][1:]
        config = load_config(config, [*overrides, *more])
        task = open_task(getattr(config, stage) if stage else config)
        frozen = {r: m for r, m in load_model(bmpp_run).frozen.items() if r in task.config.stages()}
        torch.manual_seed(0)
        pipeline = Model.assemble(task.config, task.people(), frozen).pipeline
        devices.place(pipeline, device)
        feed, rows = Feeder(task.training_data(pipeline), device), task.batches(8)
        trainee = Learner(pipeline.network, partial(task.loss, pipeline), task.config)
        return trainee, [feed(next(rows)) for _ in range(3)], task, pipeline

    return prepare


def total(losses):
    return sum(loss.item() for loss in losses.values())


@pytest.mark.parametrize("name", JOBS)
def test_the_graph_gives_the_eager_losses(job, device, name):
    # On a CPU, torch has no Adadelta that can be captured.
    job = partial(
        job, name, *["parser.optimizer.name=adam"] * (name == "deeplab" and device.type == "cpu")
    )
    trainee, batches, *_ = job()
    eager = [total(trainee.step(batch)) for batch in batches]
    trainee, batches, *_ = job()
    step = CapturedStep(trainee, batches[0])
    tolerance = 1e-5 if device.type == "cpu" else 0.03
    assert [total(step(batch)) for batch in batches] == pytest.approx(eager, rel=tolerance)


@pytest.mark.parametrize("name", ["padp", "baseline"])
def test_capturing_leaves_weights_statistics_and_random_state_as_they_were(job, name):
    trainee, batches, *_ = job(name)
    trainee.step(batches[1])
    before = deepcopy(trainee.state_dict())
    CapturedStep(trainee, batches[0])
    after = trainee.state_dict()
    assert same_tensors(before["network"], after["network"])
    assert same_tensors(before["random"][0], after["random"][0])
    assert all(
        same_tensors(state, after["optimizer"][n]) for n, state in before["optimizer"].items()
    )


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adamw", "muon"])
def test_each_replay_draws_afresh_and_reads_the_learning_rate(job, optimizer):
    trainee, (batch, *_), *_ = job("padp", f"optimizer.name={optimizer}")
    step, weight = CapturedStep(trainee, batch), hidden_matrices(trainee.network)[0]
    before = weight.detach().clone()
    trainee.set_rate(0)
    assert len({total(step(batch)) for _ in range(3)}) == 3
    assert torch.equal(weight, before)
    trainee.set_rate(0.01)
    step(batch)
    assert not torch.equal(weight, before)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda loss: loss * loss.item(), "cannot be captured"),
        (lambda loss: loss * next(CALLS), "differ from the eager"),
    ],
)
def test_a_step_that_a_graph_would_get_wrong_names_the_setting(job, device, spoil, expected):
    if device.type == "cuda" and "captured" in expected:
        pytest.skip("a failed capture spoils the process's CUDA state")
    _, batches, task, pipeline = job("baseline")
    trainee = Learner(
        pipeline.network,
        lambda batch, _: {"l": spoil(task.loss(pipeline, batch)["global"])},
        task.config,
    )
    with pytest.raises(UserError, match=f"{expected}.*train.graph=false"):
        CapturedStep(trainee, batches[0])


@pytest.mark.parametrize("name", JOBS)
def test_no_tensor_is_made_on_the_default_device(job, name):
    """Where the default is not the model's device, a forgotten `device=` fails as on a GPU."""
    _, batches, task, pipeline = job(name)
    expected = task.evaluate(pipeline)
    with torch.device("meta"):
        assert task.evaluate(pipeline) == expected
        assert np.isfinite(total(task.loss(pipeline, batches[0])))


@pytest.mark.parametrize("name", JOBS)
def test_bf16_gives_nearly_the_fp32_loss(job, monkeypatch, name):
    trainee, batches, *_ = job(name, "train.precision=fp32")
    exact = total(trainee.step(batches[0]))
    monkeypatch.setattr(learner, "compute_dtype", lambda *_: torch.bfloat16)
    trainee, batches, *_ = job(name)
    assert total(trainee.step(batches[0])) == pytest.approx(exact, rel=0.1)
    assert trainee.is_finite()


def test_a_run_that_captures_each_resolution_ends_like_an_eager_one(device, tmp_path, monkeypatch):
    def losses(name, *more):
        settings = ("optimizer.name=muon", "train={steps: 4, scales: [0.5, 1], log_every: 1}")
        reid(
            "train",
            "smoke/baseline",
            f"device={device}",
            *settings,
            *more,
            "--out",
            tmp_path / name,
        )
        return [each["loss"] for each in read_json(tmp_path / name / "history.json")["losses"]]

    eager = losses("eager", "train.graph=false")
    monkeypatch.setattr(
        Learner, "captures", property(lambda _: True, lambda *_: None), raising=False
    )
    assert losses("graph") == pytest.approx(eager, rel=1e-5 if device.type == "cpu" else 0.03)


@needs_gpu
@pytest.mark.parametrize("name", ["baseline", "padp", "bmpp"])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_whole_run_on_a_gpu_scores_the_same_on_a_cpu(tmp_path, name, compiled):
    scores = reid(
        "train", f"smoke/{name}", "device=cuda", f"train.compile={compiled}", "--out", tmp_path
    )
    assert reid("eval", tmp_path, "device=cpu")["mAP"] == pytest.approx(scores["mAP"], abs=0.05)
