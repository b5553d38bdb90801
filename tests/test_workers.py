"""Rows in processes of their own, as on GPUs."""

import json
import signal

import pytest
import torch

from reidkit.tables import figures
from reidkit.tables.definition import load_table
from reidkit.tables.rows import Request
from reidkit.tables.workers import find_devices, repeats_last
from support import refused, reid, start

TABLE = """
title: Spread
config: smoke/baseline
set: [model.type=FOLDER/net.py:Net, train.steps=3]
columns: {mAP: mAP}
rows:
"""
NET = """
import os, signal, time
import torch
from reidkit.models.baseline import Baseline
from reidkit.models.config import BaselineConfig as NetConfig

class Net(Baseline):
    def __init__(self, config, identities):
        super().__init__(config, identities)
        self.steps = 0

    def losses(self, heads, identities):
        self.steps += 1
        ACTION
        return {}
"""


@pytest.fixture
def spread(mine, tmp_path):
    """Starts a table on two processes, with a model that takes an action at each step."""

    def started(action, *rows):
        (tmp_path / "net.py").write_text(NET.replace("ACTION", action))
        table = TABLE.replace("FOLDER", str(tmp_path)) + "".join(f"- {row}\n" for row in rows)
        return start(*mine(table), "--devices", "cpu, cpu", "--json")

    return started


def test_rows_share_a_run_and_outlive_a_crash_beside_them(spread, tmp_path):
    out, err = spread(
        "os._exit(7) if torch.initial_seed() else print('noise')",
        "{name: plain}",
        "{name: no flip, evaluate: [test.flip=false]}",
        "{name: crash, set: [seed=1]}",
    ).communicate()
    plain, unflipped, crash = json.loads(out)["rows"]
    assert crash["failed"] == "its process ended with status 7"
    assert plain["run"] == unflipped["run"] and plain["ours"] != unflipped["ours"]
    assert len(list(tmp_path.glob("out/runs/*/metrics.json"))) == 1
    assert "cpu: Row: no flip" in err and err.count("noise") == 3


def test_rows_that_train_come_before_those_that_score_their_runs_again():
    table, request = load_table("bmpp-table3"), Request(None, None, [], 1, False)
    jobs = [job for row in table.all_rows()[:3] for job in request.jobs(table, row)]
    assert [number for number, _ in repeats_last(jobs[::-1])] == [0, 2, 1]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_worker_saves_and_ends_with_its_command(spread, tmp_path, number, status):
    stop = f"os.kill(os.getppid(), {number}) if self.steps == 1 else time.sleep(0.01)"
    command = spread(stop, "{name: long, set: [train.steps=2000]}")
    err = command.communicate()[1]  # Returns once the worker has closed its output too.
    assert command.returncode == status and "Stopped and saved" in err and "Traceback" not in err
    assert list(tmp_path.glob("out/runs/*/checkpoint.pt"))
    assert not list(tmp_path.glob("out/runs/*/metrics.json"))


@pytest.mark.parametrize(
    ("listed", "overrides", "expected"),
    [
        (None, [], ["cuda:0", "cuda:1", "cuda:2"]),
        ("0, 2", [], ["cuda:0", "cuda:2"]),
        ("cuda:1,cpu", ["device=cpu"], ["cuda:1", "cpu"]),
        (None, ["seed=1", "device=cuda:2"], ["cuda:2"]),
    ],
)
def test_only_the_devices_named_are_taken(monkeypatch, listed, overrides, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    assert find_devices(listed, overrides) == expected


def test_a_missing_device_is_named_before_any_work(tmp_path):
    assert "no device 'cuda:1'" in refused("reproduce", "fast", "--devices", 1, "--out", tmp_path)
    assert not list(tmp_path.iterdir())


def test_figures_keep_to_the_devices_named(mine, monkeypatch):
    opened, open_model = [], figures.open_model

    def watched(*arguments, **options):
        opened.append(open_model(*arguments, **options))
        return opened[-1]

    monkeypatch.setattr(figures, "open_model", watched)
    table = TABLE.replace("model.type=FOLDER/net.py:Net, ", "") + "- name: a\nfigures: [matches]"
    reid(*mine(table), "--devices", "cpu")
    assert [model.config.device for model in opened] == ["cpu"]
