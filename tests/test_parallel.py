"""Two CPU processes over gloo, against one."""

import os
import shutil
import socket

import pytest
import torch

from support import (
    QUICK,
    ROOT,
    copy_generated,
    read_json,
    refused,
    reid,
    retrieval,
    same_tensors,
    start,
    weights,
)

# With nothing drawn at random and plain SGD, the change of the weights is the gradient.
EXACT = [
    "device=cpu",
    "augment={flip: 0, rotation: 0, shift: 0, zoom: 1, colour: 0, tint: 0}",
    "train={steps: 1, batch_size: 16, freeze_batch_norm: true, precision: fp32}",
    "optimizer={name: sgd, lr: 1, momentum: 0, weight_decay: 0}",
    "schedule={name: constant, warmup: 0, stop_patience: null}",
    "loss={triplet: 1, contrastive: 1, instances: 4}",
]


def torchrun(script, *arguments):
    launcher = ("--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0")
    launcher += ("--local-addr=127.0.0.1", ROOT / "scripts" / script)
    process = start(*launcher, *arguments, module="torch.distributed.run")
    out, err = process.communicate(timeout=300)
    return process.returncode, out, err


@pytest.mark.parametrize(
    ("method", "steady"), [("padp", "model.keep=1"), ("bmpp", "model.dropout=0")]
)
def test_two_processes_give_the_gradients_and_scores_of_one(request, tmp_path, method, steady):
    earlier = request.getfixturevalue(f"{method}_run")
    stages = [
        f"{role}={run}" for role in ("parser", "rdn") for run in earlier.glob(f"stages/{role}-*")
    ]
    command = (f"smoke/{method}", *EXACT, steady, *stages, f"init={earlier}")
    reid("train", *command, "--out", tmp_path / "one")
    status, out, err = torchrun("train.py", *command, "--out", tmp_path / "two")
    assert status == 0 and out.count("rank-1 ") == 1, err
    before, one, two = map(weights, (earlier, tmp_path / "one", tmp_path / "two"))
    for name in (name for name in before if name.startswith("network") and "weight" in name):
        torch.testing.assert_close(
            two[name] - before[name], one[name] - before[name], atol=1e-4, rtol=1e-2
        )
    assert not same_tensors(before, one)
    sharded = read_json(tmp_path / "two/metrics.json")
    assert sharded["processes"] == 2 and len(list(tmp_path.glob("two/events.*"))) == 1
    assert retrieval(reid("eval", tmp_path / "two", "device=cpu")) == retrieval(sharded)


def test_two_processes_run_a_chain_and_resume_exactly(tmp_path):
    """The model's own code signals one of the processes at step 3, if a file asks it to."""
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    with (tmp_path / "halves.py").open("a") as file:
        file.write(f"""
import os, signal, itertools
def losses(self, *given, steps=itertools.count(1), original=Halves.losses):
    if next(steps) == 3 and os.environ["RANK"] == "1" and os.path.exists(r"{tmp_path}/stop"):
        os.remove(r"{tmp_path}/stop")
        signal.raise_signal(signal.SIGTERM)
    return original(self, *given)
Halves.losses = losses
""")
    command = (
        "train.py",
        tmp_path / "halves.yaml",
        "device=cpu",
        "train.steps=6",
        "parser.train.steps=4",
    )
    assert torchrun(*command, "--out", tmp_path / "unbroken")[0] == 0
    (tmp_path / "stop").touch()
    assert "Stopped and saved at step 3" in torchrun(*command, "--out", tmp_path / "run")[2]
    assert torchrun(*command, "--out", tmp_path / "run")[0] == 0
    assert same_tensors(weights(tmp_path / "run"), weights(tmp_path / "unbroken"))


@pytest.mark.parametrize(("batch", "cause"), [(12, "multiple of the 8"), (8, "two images or more")])
def test_a_batch_that_cannot_be_shared_out_is_refused(quick, monkeypatch, batch, cause):
    monkeypatch.setattr("reidkit.runs.plan.world", lambda: 8)
    assert cause in quick(f"train.batch_size={batch}", command=refused)


def on_two_machines(folder, *arguments):
    """Each has its own working folder and cache, and the variables that torchrun would set."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    processes = []
    for rank, name in enumerate("ab"):
        own = {"RANK": str(rank), "LOCAL_RANK": "0", "WORLD_SIZE": "2", "REIDKIT_CACHE": "cache"}
        options = {"cwd": folder / name, "env": os.environ | meeting | own}
        processes.append(start(*arguments, **options))
    errors = [process.communicate(timeout=300)[1] for process in processes]
    return [process.returncode for process in processes], errors


def test_machines_must_share_the_run_folder_and_hold_the_same_data(tmp_path):
    for name in "ab":
        copy_generated(tmp_path / name / "data")
    command = ("train", "smoke/baseline", *QUICK, "data.root=data", "optimizer.name=muon", "--out")
    statuses, errors = on_two_machines(tmp_path, *command, "local")
    assert statuses == [2, 2] and all("that all machines share" in error for error in errors)
    statuses, errors = on_two_machines(tmp_path, *command, tmp_path / "run")
    assert statuses == [0, 0], errors
    sharded = read_json(tmp_path / "run/metrics.json")
    assert retrieval(reid("eval", tmp_path / "run", "device=cpu")) == retrieval(sharded)
    next(tmp_path.glob("b/data/*train/*")).unlink()
    for arguments in ((*command, tmp_path / "other"), ("eval", tmp_path / "run", "data.root=data")):
        statuses, errors = on_two_machines(tmp_path, *arguments)
        assert statuses == [2, 2] and all("differ in their data" in error for error in errors)
