import json
import shutil
import socket

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import save_file

import reidkit
from reidkit.data.generated import generated_root
from reidkit.data.images import list_images, pixels, read_image
from reidkit.errors import UserError
from reidkit.runs.evaluate import open_model
from reidkit.runs.plan import open_task
from reidkit.serving import export, search
from reidkit.serving.model import TrainedModel
from reidkit.tasks.embedding import describe, prepare
from support import (
    QUICK,
    call,
    read_json,
    refused,
    reid,
    retrieval,
    weights,
    write_image,
    write_images,
)


@pytest.fixture
def data():
    return generated_root("generated:16")


@pytest.fixture(scope="module")
def by_part_run(parser_run, tmp_path_factory):
    out, strong = tmp_path_factory.mktemp("by_part"), ("model.by_part=true", "test.flip=true")
    reid("train", "smoke/padp", *QUICK, f"parser={parser_run}", *strong, "--out", out)
    return out


@pytest.fixture
def run(request):
    return request.getfixturevalue(f"{request.param}_run")


def rewritten(run, path, change):
    with safe_open(run / "model.safetensors", "pt") as file:
        description = json.loads(file.metadata()["reidkit"])
    change(description)
    save_file(weights(run), path, {"reidkit": json.dumps(description)})
    return path


@pytest.mark.parametrize("run", ["baseline", "padp", "bmpp"], indirect=True)
def test_the_model_file_alone_gives_the_evaluations_features(run, data, tmp_path, monkeypatch):
    model = open_model(run, ["device=cpu"])
    images = open_task(model.config).images("query")
    expected = describe(model.pipeline, prepare(model.pipeline, images))["features"]
    monkeypatch.setattr(socket, "socket", None)
    alone = reidkit.load(shutil.copy(run / "model.safetensors", tmp_path), device="cpu")
    paths = list_images(data / "query")
    for found in (alone.embed(paths), np.concatenate([alone.embed(path) for path in paths])):
        assert (
            (torch.from_numpy(found) - expected).norm(dim=1) / expected.norm(dim=1)
        ).max() < 1e-3


def test_a_cpu_with_bf16_uses_it_unless_told_and_keeps_two_caches(bmpp_run, monkeypatch):
    def described(*overrides, has_bf16):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
        model = open_model(bmpp_run, list(overrides))
        split = prepare(model.pipeline, open_task(model.config).images("query"))
        return split["masks"], describe(model.pipeline, split)["features"]

    masks, exact = described(has_bf16=False)
    rounded_masks, rounded = described(has_bf16=True)
    assert not np.array_equal(rounded_masks, masks)
    assert rounded.dtype == torch.float32
    assert 1e-4 < ((rounded - exact).norm(dim=1) / exact.norm(dim=1)).median() < 0.03
    assert torch.equal(described("inference_precision=fp32", has_bf16=True)[1], exact)


def test_the_fp32_option_gives_what_a_cpu_without_bf16_does(bmpp_run, data, tmp_path, monkeypatch):
    def outputs(name, *options, has_bf16):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
        given, out = (bmpp_run, *list_images(data / "query")[:2], *options), tmp_path / name
        reid("embed", *given, "--out", out / "features.npz")
        reid("upscale", *given, "--out", out / "enlarged")
        found = reid("search", *given, "--gallery", data / "query", "--page", out / "page.html")
        enlarged = [path.read_bytes() for path in list_images(out / "enlarged")]
        return np.load(out / "features.npz")["features"].tolist(), enlarged, found["results"]

    exact = outputs("exact", has_bf16=False)
    assert all(a != b for a, b in zip(outputs("rounded", has_bf16=True), exact, strict=True))
    assert outputs("told", "--fp32", has_bf16=True) == exact


def test_paths_images_and_arrays_of_any_size_give_the_same_features(baseline_run, tmp_path):
    model, path = (
        reidkit.load(baseline_run, device="cpu"),
        write_image(tmp_path / "a.png", size=(37, 91)),
    )
    array = np.array(Image.open(path))
    forms = [str(path), Image.open(path), array, array / 255, array.astype(np.uint16) * 257]
    forms += [torch.from_numpy(array).permute(2, 0, 1), np.dstack([array, array[..., :1]])]
    np.testing.assert_allclose(model.embed(iter(forms)), model.embed(path).repeat(7, 0), atol=1e-5)
    assert model.embed(np.stack([array] * 3)).shape == (3, 96)
    for wrong, expected in (
        (array * 1.0, "floats from 0 to 1"),
        ([], "no images"),
        ("x.png", "x.png"),
    ):
        with pytest.raises(UserError, match=expected):
            model.embed(wrong)


@pytest.mark.parametrize("run", ["padp", "by_part"], indirect=True)
def test_embedded_files_score_like_the_run(run, data, tmp_path):
    arrays = {}
    for side, folder in (("query", "query"), ("gallery", "bounding_box_test")):
        reid("embed", run, data / folder, "--out", tmp_path / f"{side}.npz")
        saved = dict(np.load(tmp_path / f"{side}.npz"))
        ids, cameras, _ = zip(
            *(p.rpartition("/")[2].split("_") for p in saved.pop("paths")), strict=True
        )
        arrays |= {f"{side}_{k}": v for k, v in (saved | {"ids": ids, "cameras": cameras}).items()}
    assert ("query_visibility" in arrays) == ("by_part" in run.name)
    np.savez(tmp_path / "both.npz", **arrays)
    expected = retrieval(read_json(run / "metrics.json"))
    assert retrieval(reid("score", tmp_path / "both.npz")) == pytest.approx(expected, abs=1e-3)


def test_a_broken_image_leaves_the_earlier_features_in_place(baseline_run, tmp_path):
    paths = write_images(tmp_path / "in", ["a.jpg", "b.jpg"])
    command = ("embed", baseline_run, tmp_path / "in", "--out", tmp_path / "f.npz")
    reid(*command)
    paths[1].write_bytes(b"")
    assert "b.jpg" in refused(*command)
    assert len(np.load(tmp_path / "f.npz")["features"]) == 2


def test_search_ranks_by_distance_in_blocks_and_skips_the_query_itself(
    baseline_run, data, tmp_path, monkeypatch
):
    monkeypatch.setattr(search, "_GALLERY_AT_ONCE", 5)
    gallery = list_images(data / "query")
    options = ("--gallery", data / "query", "--top", 7, "--page", tmp_path / "page.html")
    results = reid("search", baseline_run, *gallery[:3], *options)["results"]
    features = reidkit.load(baseline_run).embed(gallery)
    for own, result in zip(features, results, strict=False):
        distances = np.linalg.norm(features - own, axis=1)
        assert [m["path"] for m in result["matches"]] == [
            str(gallery[n]) for n in distances.argsort()[1:8]
        ]
        assert [m["distance"] for m in result["matches"]] == pytest.approx(
            np.sort(distances)[1:8], abs=1e-3
        )
    assert (tmp_path / "page.html").read_text().count("<img") == 3 * 8


def test_a_gallery_is_embedded_again_only_when_it_or_the_model_changes(
    baseline_run, by_part_run, tmp_path, monkeypatch
):
    query, *gallery = write_images(
        tmp_path, ["q.png", "g/<b>&.png", "g/\x1b[2J.png", f"g/{tmp_path.name}.png"]
    )
    embedded, original = [], TrainedModel.batches

    def counting(model, images):
        for batch in original(model, images):
            embedded.append(len(batch["features"]))
            yield batch

    def images_embedded(run):
        embedded.clear()
        status, out, _ = call(
            "search", run, query, "--gallery", tmp_path / "g", "--page", tmp_path / "p.html"
        )
        assert status == 0 and "\x1b" not in out
        return sum(embedded)

    monkeypatch.setattr(TrainedModel, "batches", counting)
    assert [images_embedded(run) for run in (baseline_run, baseline_run, by_part_run)] == [4, 1, 4]
    write_image(gallery[0], seed=99)
    assert images_embedded(baseline_run) == 4
    assert "<b>" not in (tmp_path / "p.html").read_text()
    assert "no page of reidkit's" in refused(
        "search", baseline_run, query, "--gallery", tmp_path, "--page", query
    )


@pytest.mark.parametrize("run", ["baseline", "by_part", "bmpp"], indirect=True)
def test_the_onnx_model_takes_any_batch_and_gives_the_same_features(run, data, tmp_path):
    reid("export", run, "--out", tmp_path / "model.onnx")
    model, paths = reidkit.load(run, "inference_precision=fp32"), list_images(data / "query")[:5]
    images = np.stack([pixels(read_image(path), model.embedder.stored) for path in paths])
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    expected = model.describe(paths)
    assert [each.name for each in session.get_outputs()] == [n for n in expected if n != "present"]
    for each, found in zip(
        session.get_outputs(), session.run(None, {"images": images}), strict=True
    ):
        np.testing.assert_allclose(found, expected[each.name], atol=2e-3 * np.abs(found).max())


def test_an_export_that_differs_is_not_written(baseline_run, tmp_path, monkeypatch):
    def trace_then_change(network, example, trace=export._trace):
        contents = trace(network, example)
        network.embedder.network.neck.norm.weight.data.neg_()
        return contents

    monkeypatch.setattr(export, "_trace", trace_then_change)
    assert "differs from PyTorch's" in refused("export", baseline_run, "--out", tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_whole_model_is_named(baseline_run, parser_run, tmp_path):
    (tmp_path / "cut").write_bytes((baseline_run / "model.safetensors").read_bytes()[:-9])
    save_file({"w": torch.zeros(1)}, tmp_path / "imagenet")
    rewritten(baseline_run, tmp_path / "newer", lambda description: description.update(format=99))
    cases = {
        "cut": "damaged",
        "imagenet": "no model that reidkit trained",
        "newer": "newer reidkit",
        ".": "not finished",
    }
    for name, expected in cases.items():
        assert expected in refused("eval", tmp_path / name)
    assert "not a re-ID model" in refused(
        "embed", parser_run, baseline_run / "config.yaml", "--out", "f.npz"
    )


@pytest.mark.parametrize("where", ["config", "parser", "stage"])
def test_a_model_file_runs_no_code_that_it_names(padp_run, tmp_path, where):
    (tmp_path / "evil.py").write_text(f"open(r'{tmp_path}/ran', 'w')")
    model = {"type": f"{tmp_path}/evil.py:Net"}

    def plant(description):
        config = (
            description["frozen"]["parser"]["config"]
            if where == "parser"
            else description["config"]
        )
        config.update({"init": {"model": model}} if where == "stage" else {"model": model})

    assert "--trust-code" in refused("eval", rewritten(padp_run, tmp_path / "model", plant))
    assert not (tmp_path / "ran").exists()
