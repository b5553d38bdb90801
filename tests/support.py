"""Calling the command as a user does, and making small datasets."""

import io
import json
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file

from reidkit.cli.main import main
from reidkit.data.generated import generated_root

ROOT = Path(__file__).parents[1]
QUICK = ("device=cpu", "train.steps=2", "train.batch_size=8")
TINY = {"backbone": "test_resnet", "weights": "random"}
RETRIEVAL = ("rank1", "rank5", "rank10", "mAP", "mAP_trapezoid", "mINP", "queries_scored")


def call(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([str(argument) for argument in arguments])
    return status, out.getvalue(), err.getvalue()


def reid(*arguments):
    """The JSON that a command prints."""
    status, out, err = call(*arguments, "--json")
    assert status == 0, err
    return json.loads(out)


def refused(*arguments):
    """The message with which a command turns a mistake down."""
    status, out, err = call(*arguments)
    assert (status, out) == (2, ""), err
    return err


def start(*arguments, module="reidkit", **options):
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def retrieval(scores):
    return {name: scores[name] for name in RETRIEVAL}


def read_json(path):
    return json.loads(path.read_text())


def weights(run):
    return load_file(run / "model.safetensors")


def same_tensors(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def copy_generated(folder, identities=16):
    return shutil.copytree(generated_root(f"generated:{identities}"), folder)


def write_image(path, seed=0, size=(16, 32)):
    """Noise that differs with the seed. `size` is width and height."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(256, size=(size[1], size[0], 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path, "PNG" if path.suffix.lower() == ".png" else "JPEG")
    return path


def write_images(root, names):
    return [write_image(root / name, seed) for seed, name in enumerate(names)]


def counts(summary):
    return {name: tuple(each.values()) for name, each in summary.items() if isinstance(each, dict)}
