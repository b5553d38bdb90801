"""The demo, from a built wheel."""

import json
import os
import subprocess
import sys
from zipfile import ZipFile

from PIL import Image

from support import ROOT


def test_the_wheel_runs_the_demo_and_both_methods_learn(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    assert {path.name for path in site.glob("*") if "dist-info" not in path.name} == {
        "reidkit",
        "padp",
        "bmpp",
    }
    (tmp_path / "common.py").write_text("raise ImportError")

    def python(*arguments):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
        return subprocess.check_output([sys.executable, *arguments], **options)

    assert python("-c", "from reidkit.config.yaml_files import *; print(SHIPPED)").startswith(
        str(site)
    )
    scores = json.loads(python("-m", "reidkit", "demo", "--out", "demo", "--json"))
    for method in ("padp", "bmpp"):
        assert scores[method]["mAP"] > scores[f"{method}_untrained"]["mAP"] + 0.3
        assert Image.open(tmp_path / f"demo/matches_{method}.png").width > 1000
    assert Image.open(tmp_path / "demo/masks.png").height > 500
    assert (
        max(
            json.loads(p.read_text())["mIoU"]
            for p in tmp_path.glob("demo/stages/parser*/metrics.json")
        )
        > 0.7
    )
    rdn = json.loads(next(tmp_path.glob("demo/stages/rdn*/metrics.json")).read_text())
    assert rdn["PSNR"] > rdn["PSNR_bicubic"]
