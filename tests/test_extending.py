"""The shipped third method, from a folder outside the checkout."""

import shutil

import pytest

import reidkit
from reidkit.errors import UserError
from support import ROOT, read_json, refused, reid


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = shutil.copytree(ROOT / "examples", tmp_path_factory.mktemp("outside") / "my method")
    reid("train", folder / "halves.yaml", "--out", folder / "run")
    return folder


def test_it_learns_with_its_own_loss(outside):
    first, *_, last = read_json(outside / "run/history.json")["losses"]
    assert last["loss"] < first["loss"] / 1.5
    assert last["apart"] != first["apart"]


def test_its_model_file_loads_and_exports_only_when_trusted(outside, tmp_path):
    with pytest.raises(UserError, match="names the outside code"):
        reidkit.load(outside / "run")
    assert "--trust-code" in refused("export", outside / "run", "--out", tmp_path / "m.onnx")
    assert (
        reid("export", outside / "run", "--trust-code", "--out", tmp_path / "m.onnx")[
            "relative_error"
        ]
        < 0.01
    )


def test_a_run_is_stale_once_its_code_changes(outside, tmp_path):
    moved = shutil.copytree(outside, tmp_path / "moved")
    stored = moved / "run/config.yaml"
    stored.write_text(stored.read_text().replace("my method", "gone"))
    command = ("train", moved / "halves.yaml", "--out", moved / "run")
    assert reid(*command) == read_json(outside / "run/metrics.json")
    with (moved / "halves.py").open("a") as file:
        file.write("CHANGED = True\n")
    assert "its model code changed" in refused(*command)


def test_its_sweep_is_ranked_by_validation_map(outside):
    rows = reid("reproduce", outside / "sweep.yaml", "--out", outside / "sweep")["rows"]
    scores = [row["ours"]["mAP"] for row in rows]
    assert len(set(scores)) > 2 and scores == sorted(scores, reverse=True)
    assert len(list(outside.glob("sweep/runs/parser-*"))) == 1
