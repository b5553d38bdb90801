"""What users stored with a release must open in every later one. These files never change."""

import shutil

import pytest
import torch

from reidkit.runs.config import load_config
from reidkit.runs.model_file import load_model
from reidkit.training.learner import Learner
from reidkit.training.progress import Progress
from support import ROOT, read_json, reid, same_tensors, weights

RELEASED = ROOT / "tests/released/format-1"


def test_a_run_folder_scores_as_it_did_and_its_checkpoint_resumes(tmp_path):
    run = shutil.copytree(RELEASED / "parser", tmp_path / "run")
    stored = read_json(run / "metrics.json")
    assert reid("eval", run)["mIoU"] == pytest.approx(stored["mIoU"], abs=0.01)
    network = load_model(run).pipeline.network
    torch.nn.init.zeros_(network.classifier.weight)
    progress = Progress(run, Learner(network, dict, load_config(str(run / "config.yaml"))))
    progress.close()
    assert progress.history.step == stored["steps"]
    assert same_tensors(network.state_dict(prefix="network."), weights(run))


@pytest.mark.parametrize("method", ["baseline", "padp", "bmpp"])
def test_the_networks_keep_their_layers(request, method):
    tensors = weights(request.getfixturevalue(f"{method}_run"))
    own = {
        name: list(t.shape)
        for name, t in tensors.items()
        if ".body.layer" not in name and t.ndim > 1
    }
    assert own == read_json(RELEASED / "layers.json")[method]
