import math
import resource
import shutil
import signal
import time

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from reidkit.runs.config import load_config
from reidkit.runs.folder import RunFolder
from reidkit.tasks.reid import ReidTask
from reidkit.training.schedule import Schedule
from support import (
    call,
    copy_generated,
    read_json,
    refused,
    reid,
    retrieval,
    same_tensors,
    start,
    weights,
    write_image,
)

EVERY_STEP = ("train.checkpoint_seconds=0", "train.steps=6")


def schedule(*overrides):
    return Schedule(
        load_config("smoke/baseline", ["optimizer.lr=1", "schedule.warmup=0", *overrides])
    )


def saved_step(run):
    return torch.load(run / "checkpoint.pt", weights_only=True)["history"]["step"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def at_step(monkeypatch):
    """Lets `change` meddle with the losses of one step."""

    def meddle(step, change):
        original, steps = ReidTask.loss, iter(range(1, 10**6))
        monkeypatch.setattr(
            ReidTask,
            "loss",
            lambda *a: change(original(*a)) if next(steps) == step else original(*a),
        )

    return meddle


def test_a_run_folder_holds_all_that_it_should(padp_run):
    metrics = read_json(padp_run / "metrics.json")
    assert {"mAP", "seed", "versions", "hardware", "training_seconds", "protocol"} <= metrics.keys()
    assert read_json(padp_run / "inputs.json").keys() == {"data", "parser"}
    assert load_config(str(padp_run / "config.yaml")).data.size == (64, 32)
    losses = EventAccumulator(str(padp_run)).Reload().Scalars("train/loss")
    assert losses[-1].step == saved_step(padp_run) == 30
    assert losses[-1].value < losses[0].value / 1.5


def test_a_finished_run_is_not_trained_again_even_from_its_own_config(padp_run, tmp_path):
    run = shutil.copytree(padp_run, tmp_path / "moved")
    before = contents(run)
    for config in ("smoke/padp", run / "config.yaml"):
        assert reid("train", config, "--out", run) == read_json(run / "metrics.json")
    assert contents(run) == before


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(
    padp_run, parser_run, tmp_path, number
):
    period = f"train.checkpoint_seconds={0 if number == signal.SIGKILL else 999}"
    command = (
        "train",
        "smoke/padp",
        "device=cpu",
        f"parser={parser_run}",
        period,
        "--out",
        tmp_path,
    )
    process = start(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    sign = "checkpoint.pt" if number == signal.SIGKILL else "events.*"
    while not any(tmp_path.glob(sign)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    time.sleep(0.2)
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode in (-number, 128 + number)
    assert 0 < saved_step(tmp_path) < 30
    reid(*command)
    assert same_tensors(weights(tmp_path), weights(padp_run))


@pytest.mark.parametrize("optimizer", ["sgd", "adadelta", "muon"])
def test_resuming_keeps_the_optimiser_the_plateau_the_scale_and_the_average(
    quick, tmp_path, at_step, optimizer
):
    settings = (
        *EVERY_STEP,
        f"optimizer={{name: {optimizer}, heads: 2}}",
        "train={average: 0.5, scales: [0.5, 0.5, 0.5, 0.75, 0.75, 1]}",
        "schedule.name=plateau",
    )
    settings += ("data.validation_images=0.1", "train.validate_every=1", "schedule.patience=1")
    quick(*settings, out="unbroken")
    at_step(4, lambda losses: signal.raise_signal(signal.SIGTERM) or losses)
    assert quick(*settings, command=call)[0] == 143
    quick(*settings)
    assert same_tensors(weights(tmp_path / "run"), weights(tmp_path / "unbroken"))
    last = torch.load(tmp_path / "run/checkpoint.pt", weights_only=True)["network"][
        "neck.norm.weight"
    ]
    assert not torch.equal(weights(tmp_path / "run")["network.neck.norm.weight"], last)


def test_a_changed_config_or_dataset_leaves_the_run_alone(quick, tmp_path):
    root = copy_generated(tmp_path / "data")
    quick(f"data.root={root}")
    before = contents(tmp_path / "run")
    assert "optimizer.lr was 0.003, now 0.5" in quick(
        f"data.root={root}", "optimizer.lr=0.5", command=refused
    )
    moved = root.rename(tmp_path / "moved")
    quick(f"data.root={moved}", "train.log_every=3")
    write_image(next((moved / "query").iterdir()))
    assert "its data changed" in quick(f"data.root={moved}", command=refused)
    assert contents(tmp_path / "run") == before


def test_a_run_on_another_parser_is_refused(padp_run, bmpp_run, tmp_path):
    run = shutil.copytree(padp_run, tmp_path / "run")
    other = next(bmpp_run.glob("stages/parser-*"))
    assert "its parser changed" in refused("train", "smoke/padp", f"parser={other}", "--out", run)


def test_someone_elses_folder_is_not_written_into(quick, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "files of something else" in quick(out=".", command=refused)
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_two_commands_cannot_share_a_run_folder(quick, tmp_path):
    with RunFolder(tmp_path / "run").locked():
        assert "Another command" in quick(command=refused)


@pytest.mark.parametrize(
    "spoil", [lambda loss: loss * math.nan, lambda loss: loss + (loss - loss.detach()).sqrt()]
)
def test_a_loss_or_gradient_that_is_not_finite_keeps_the_last_good_checkpoint(
    quick, tmp_path, at_step, spoil
):
    at_step(4, lambda losses: {name: spoil(loss) for name, loss in losses.items()})
    assert "not finite by step 4" in quick(*EVERY_STEP, command=refused)
    state = torch.load(tmp_path / "run/checkpoint.pt", weights_only=True)
    assert state["history"]["step"] == 3
    assert all(tensor.isfinite().all() for tensor in state["network"].values())
    assert not (tmp_path / "run/model.safetensors").exists()


def test_a_full_disk_keeps_the_last_checkpoint(quick, tmp_path, at_step):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    at_step(
        4, lambda losses: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, limits[1])) or losses
    )
    try:
        message = quick(*EVERY_STEP, command=refused)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Cannot write" in message and "checkpoint.pt" in message
    assert saved_step(tmp_path / "run") == 3
    assert not list(tmp_path.glob("run/*.partial"))
    assert quick(*EVERY_STEP)["steps"] == 6


def test_running_out_of_gpu_memory_names_the_setting_and_lets_it_be_lowered(quick, at_step):
    def exhaust(_):
        raise torch.OutOfMemoryError

    at_step(1, exhaust)
    assert "train.batch_size" in quick("train.batch_size=16", command=refused)
    assert quick()["steps"] == 2


def test_a_damaged_checkpoint_is_named_and_not_trained_over(quick, tmp_path):
    quick()
    (tmp_path / "run/metrics.json").unlink()
    (tmp_path / "run/checkpoint.pt").write_bytes(b"PK")
    assert "checkpoint.pt is damaged" in quick(command=refused)


def test_evaluating_again_agrees_and_is_stored_beside_the_metrics(bmpp_run, tmp_path):
    run = shutil.copytree(
        bmpp_run, tmp_path / "run", ignore=shutil.ignore_patterns("stages", "eval-*")
    )
    metrics = read_json(run / "metrics.json")
    assert retrieval(reid("eval", run, "device=cpu")) == pytest.approx(retrieval(metrics))
    changes = ["--rerank", "test.flip=false", "test.occlude=true"]
    others = [reid("eval", run / "model.safetensors", change) for change in changes]
    assert all(scores["mAP"] != metrics["mAP"] for scores in others)
    assert read_json(run / "eval-002.json") == others[0]
    assert read_json(run / "metrics.json") == metrics
    assert "takes only" in refused("eval", run, "optimizer.lr=1")


def test_the_step_and_cosine_schedules_are_torchs():
    def of_torch(kind, **options):
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
        scheduler = kind(optimizer, **options)
        for _ in range(30):
            yield scheduler.get_last_lr()[0]
            optimizer.step()
            scheduler.step()

    step, cosine = schedule("schedule.name=step", "schedule.step_size=7"), schedule()
    kinds = torch.optim.lr_scheduler
    assert [step.rate(n, []) for n in range(30)] == pytest.approx(
        [*of_torch(kinds.StepLR, step_size=7)]
    )
    assert [cosine.rate(n, []) for n in range(30)] == pytest.approx(
        [*of_torch(kinds.CosineAnnealingLR, T_max=30)]
    )
    assert [schedule("schedule.warmup=0.1").rate(n, []) for n in range(4)] == pytest.approx(
        [1 / 3, 2 / 3, 1, 1]
    )


def test_the_plateau_is_torchs_and_the_stop_watches_accuracy():
    ours = schedule("schedule={name: plateau, gamma: 0.2, patience: 2, stop_patience: 3}")
    optimizer, seen = torch.optim.SGD([torch.zeros(1)], lr=1), []
    theirs = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimizer, factor=0.2, patience=1, threshold=0
    )
    for loss in (5, 4, 4, 6, 5, 3, 3, 3, 3, 3):
        seen.append({"loss": loss, "accuracy": min(len(seen), 4)})
        theirs.step(loss)
        assert ours.rate(0, seen) == pytest.approx(optimizer.param_groups[0]["lr"])
        assert ours.is_over(0, seen) == (len(seen) >= 8)


def test_a_network_starts_from_an_earlier_run_with_other_people(baseline_run, quick, tmp_path):
    quick(f"init={baseline_run}", "train.steps=0", "data.root=generated:32")
    earlier, started = weights(baseline_run), weights(tmp_path / "run")
    assert [n for n in started if not torch.equal(started[n], earlier[n])] == [
        "network.neck.classifier.weight"
    ]
    other = (f"init={baseline_run}", "model.backbone=resnet18")
    assert "differs from this one" in quick(*other, out="other", command=refused)


@pytest.mark.parametrize("stage", ["init.", "parser."])
def test_a_fault_in_a_later_stage_shows_before_the_first_trains(tmp_path, stage):
    message = refused("train", "smoke/bmpp", f"{stage}model.weights=pretrained", "--out", tmp_path)
    assert f"error: {stage}model.weights: the hub did not give the weights" in message
    assert not list(tmp_path.rglob("*.pt"))
