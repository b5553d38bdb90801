import pytest

from support import reid

HELD_OUT = """
title: Held out
config: smoke/baseline
set: [train.steps=2, data.validation_identities=4, data.validation_images=0.1]
columns: {mAP: validation.mAP, loss: validation.loss}
"""


def scored(run, *overrides):
    return pytest.approx(100 * reid("eval", run, *overrides)["mAP"], abs=1e-3)


def test_a_validation_column_follows_the_rows_scoring(mine, tmp_path):
    changes = ["test.flip=false", "test.occlude=true", "model.gem=1"]
    rows = ", ".join(f"{{name: row, evaluate: [{change}]}}" for change in changes)
    table = HELD_OUT.replace("columns: {", "columns: {test: mAP, ") + f"rows: [{rows}]"
    results = [row["ours"] for row in reid(*mine(table))["rows"]]
    (run,) = tmp_path.glob("out/runs/*")
    for ours, change in zip(results, changes, strict=True):
        assert ours["mAP"] == scored(run, change, "test.split=validation")
        assert ours["test"] == scored(run, change)
    assert len({ours["mAP"] for ours in results}) == 3
    assert ["loss" in ours for ours in results] == [True, True, False]


def test_a_sweep_of_the_scoring_trains_once_and_shows_no_test_score(mine, tmp_path):
    sweep = "figures: [cmc]\nsweep: {test.rerank: [no, yes], model.size: [[64, null]]}"
    rows = reid(*mine(HELD_OUT + sweep))["rows"]
    (run,) = tmp_path.glob("out/runs/*")
    assert rows[0]["ours"]["mAP"] > rows[1]["ours"]["mAP"]
    for row in rows:
        held = reid("eval", run, row["name"].split()[0], "test.split=validation")
        assert row["ours"]["mAP"] == pytest.approx(100 * held["mAP"], abs=1e-3)
        assert (row["cmc"], row["protocol"]) == (held["cmc"], held["protocol"])


def test_a_sweep_with_nobody_held_out_trains_nothing(mine, tmp_path):
    table = HELD_OUT.replace("data.validation_identities=4, ", "") + "sweep: {seed: [1]}"
    planned = reid(*mine(table)[:2], "--dry-run")
    assert "needs data.validation_identities" in planned["rows"][0]["state"]
    assert "needs data.validation_identities" in reid(*mine(table))["rows"][0]["failed"]
    assert not (tmp_path / "out/runs").exists()


def test_a_sweep_of_parsers_is_ranked_by_accuracy(mine):
    table = """
    title: Parsers
    config: padp/parser_ccp
    set:
      - "data={root: 'generated:8', labels: bmpp, size: [16, 16], validation_images: 0.2}"
      - "model={width: 2, size: [16, 16]}"
      - "train={steps: 8, batch_size: 4}"
    columns: {accuracy: validation.accuracy}
    sweep:
      seed: """
    for seeds in ("[0, 1]", "[1, 0]"):
        better, worse = reid(*mine(table + seeds))["rows"]
        assert better["ours"]["accuracy"] > worse["ours"]["accuracy"]
