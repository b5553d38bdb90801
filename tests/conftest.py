import os

os.environ.update(HF_HUB_OFFLINE="1", TQDM_DISABLE="1", OMP_NUM_THREADS="1")

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from support import QUICK, ROOT, reid

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # Runs the GPU's kernels with NumPy.
settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared(tmp_path_factory):
    """A folder for the cache and the trained runs, common to all test processes."""
    base = tmp_path_factory.getbasetemp()
    folder = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["REIDKIT_CACHE"] = str(folder / "cache")
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "common")])
    return folder


@pytest.fixture(autouse=True)
def seeded_on_the_cpu(request, monkeypatch):
    """Exact comparisons need fp32, so only the fast path's tests see a GPU."""
    torch.manual_seed(0)
    if request.path.name not in ("test_fast_path.py", "test_fusion.py"):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)


def _trained(shared, name, config, *overrides):
    out = shared / "runs" / name
    with FileLock(shared / f"{name}.lock"):
        if not (out / "metrics.json").exists():
            reid("train", config, "device=cpu", *overrides, "--out", out)
    return out


@pytest.fixture(scope="session")
def padp_run(shared):
    return _trained(shared, "padp", "smoke/padp")


@pytest.fixture(scope="session")
def bmpp_run(shared):
    return _trained(shared, "bmpp", "smoke/bmpp")


@pytest.fixture(scope="session")
def baseline_run(shared):
    return _trained(shared, "baseline", "smoke/baseline")


@pytest.fixture(scope="session")
def parser_run(padp_run):
    return next((padp_run / "stages").glob("parser-*"))


@pytest.fixture
def quick(tmp_path):
    """Trains a baseline for a few steps."""

    def train(*overrides, out="run", command=reid):
        return command("train", "smoke/baseline", *QUICK, *overrides, "--out", tmp_path / out)

    return train


@pytest.fixture
def mine(tmp_path):
    """The command that reproduces a table with this text."""

    def command(text):
        (tmp_path / "mine.yaml").write_text(text)
        return "reproduce", tmp_path / "mine.yaml", "--out", tmp_path / "out"

    return command
