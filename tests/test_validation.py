"""Tuning on people held out of the training set."""

import numpy as np

from reidkit.runs.config import load_config
from reidkit.tasks.reid import ReidTask
from support import call, copy_generated, read_json, refused, reid, retrieval, write_image

HELD = "data.validation_identities=3"


def test_validation_holds_people_and_images_out_of_training():
    settings = ["data.validation_identities=3", "data.validation_images=0.2"]
    task = ReidTask(load_config("smoke/baseline", settings))
    people = np.array([sample.identity for sample in task.dataset.split("train")])
    batches = task.batches(8)
    drawn = np.unique([next(batches) for _ in range(200)])
    assert len(set(people[drawn])) == len(task.people()) == 5
    assert len(drawn) == 48 and not set(drawn) & set(task.held_out)


def test_validation_tracks_the_map_of_the_people_held_out(quick, tmp_path):
    quick("data.validation_identities=3", "train.validate_every=1")
    tracked = read_json(tmp_path / "run/history.json")["validations"]
    assert [each["step"] for each in tracked] == [1, 2]
    assert all(0 < each["mAP"] <= 1 for each in tracked)


def test_a_plateau_needs_something_held_out(quick):
    assert "needs held-out data" in quick("schedule.name=plateau", command=refused)


def test_the_validation_scores_are_those_of_the_saved_weights(quick, tmp_path):
    settings = ("train.steps=7", "train.validate_every=4", "train.average=0.5")
    final = quick(HELD, *settings)["validation"]
    (midway,) = read_json(tmp_path / "run/history.json")["validations"]
    again = reid("eval", tmp_path / "run", "test.split=validation")
    assert (final["step"], final["mAP"]) == (7, again["mAP"]) and final["mAP"] != midway["mAP"]


def test_scores_on_the_validation_split_owe_nothing_to_the_test_set(quick, tmp_path):
    root = copy_generated(tmp_path / "data")
    clean = quick(HELD, f"data.root={root}", "test.split=validation")
    covered = reid("eval", tmp_path / "run", "test.occlude=true")
    assert covered["queries_scored"] == clean["queries_scored"] and covered["mAP"] != clean["mAP"]
    for seed, path in enumerate([*root.glob("query/*"), *root.glob("*test/*")]):
        write_image(path, seed)
    assert retrieval(reid("eval", tmp_path / "run", "test.occlude=true")) == retrieval(covered)
    assert "not the test set" in call("eval", tmp_path / "run")[1]
    assert reid("eval", tmp_path / "run", "test.split=test")["mAP"] != clean["mAP"]


def test_the_validation_split_must_be_people_that_training_never_saw(quick, baseline_run):
    assert "data.validation_identities" in quick("test.split=validation", command=refused)
    message = refused("eval", baseline_run, HELD, "test.split=validation")
    assert "trained on validation identities" in message
