"""The whole pipeline on generated pedestrians."""

from pathlib import Path
from typing import Any

from PIL import Image

from reidkit.data.generated import generated_root
from reidkit.data.images import list_images, read_image
from reidkit.reports.matches import ranked_matches
from reidkit.reports.parsed import parse
from reidkit.reports.pictures import save_png, sheet
from reidkit.runs.config import load_config
from reidkit.runs.evaluate import open_model
from reidkit.runs.train import train

METHODS = ("padp", "bmpp")
_SHOWN = 12


def run_demo(out: Path) -> tuple[dict[str, Any], str]:
    results, lines = {}, ["On people whom no network has seen:", f"{'':16}rank-1     mAP"]
    queries = list_images(generated_root(str(load_config("demo/padp").data.root)) / "query")
    shown = queries[:: len(queries) // _SHOWN + 1]
    masks: list[list[Image.Image]] = [[read_image(path) for path in shown]]
    for method in METHODS:
        runs = {f"{method}_untrained": ["train.steps=0", "init=null"], method: []}
        for name, overrides in runs.items():
            scores = train(load_config(f"demo/{method}", overrides), out / name, out / "stages")
            results[name] = scores
            label = name.replace(method, method.upper()).replace("_", " ")
            lines.append(f"{label:15}{scores['rank1']:7.1%}{scores['mAP']:8.1%}")
        model = open_model(out / method, [])
        masks.append([overlay for _, overlay in parse(model.pipeline, shown)])
        save_png(ranked_matches(model, top=_SHOWN - 1), out / f"matches_{method}.png")
    save_png(sheet(masks), out / "masks.png")
    return results, "\n".join([*lines, f"See masks.png and matches_*.png in {out}"])
