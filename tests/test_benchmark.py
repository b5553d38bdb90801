"""That the benchmark's cases run. How fast they run is not a test's matter."""

import subprocess
import sys

import pytest

from support import ROOT, read_json


@pytest.fixture
def cases(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import benchmark_cases

    monkeypatch.setattr(benchmark_cases, "_spell", lambda: 0)
    return benchmark_cases


@pytest.mark.parametrize("config", ["smoke/padp", "smoke/parser"])
def test_a_step_is_timed_beside_the_plain_loop(cases, config):
    figures = cases.training(cases.Setting("cpu", "generated:16", small=True), (config,))
    assert figures.keys() == {"batch", "first step s", "ms", "GiB", "plain ms"}
    assert figures["batch"] == 8


def test_counts_are_exact_and_times_are_rounded(cases, monkeypatch):
    monkeypatch.setitem(
        cases.CASES, "made up", lambda _: {"images": 19_281, "s": 272.4, "GiB": 1.044}
    )
    assert cases.run_case("made up", None) == {"images": 19_281, "s": 272, "GiB": 1.04}


def test_a_failed_case_is_named_and_the_rest_are_kept(tmp_path):
    command = [sys.executable, ROOT / "scripts/benchmark.py", "--device=cpu", "--data=nowhere"]
    command += ["--only=decode: 32,|score: Market's size, 256", "--out=figures.json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.endswith("Not timed: decode: 32,217 images\n")
    assert "nowhere" in done.stderr
    assert list(read_json(tmp_path / "figures.json")["cases"]) == ["score: Market's size, 256-d"]
