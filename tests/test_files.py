"""Images as people have them, and the cache."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from reidkit.data.cache import cache_root, cached_array
from reidkit.data.images import decode, read_image, upright_size
from reidkit.runs.model_file import load_model
from reidkit.tasks.embedding import prepare
from support import copy_generated, read_json, refused, reid, retrieval, write_image

GREY = np.random.default_rng(0).integers(256, size=(12, 6), dtype=np.uint8)


def save_on_its_side(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(path, "PNG", exif=exif)


@pytest.mark.parametrize(
    "save",
    [
        lambda image, path: image.save(path),
        lambda image, path: image.convert("RGBA").save(path),
        lambda image, path: image.convert("LA").save(path),
        lambda image, path: image.convert("P").save(path),
        lambda image, path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path),
        save_on_its_side,
    ],
)
def test_any_kind_of_image_gives_the_same_pixels(tmp_path, save):
    save(Image.fromarray(GREY), tmp_path / "image.png")
    assert np.array_equal(read_image(tmp_path / "image.png"), np.dstack([GREY] * 3))
    assert upright_size(tmp_path / "image.png") == GREY.shape


def test_ordinary_mess_gives_the_clean_result_and_nothing_is_written_into_it(
    baseline_run, tmp_path
):
    root = copy_generated(tmp_path / "mes données" / "set" / "set")
    shutil.copytree(root, root.parent / "__MACOSX" / "set")
    for folder in (root / "query", root / "bounding_box_test"):
        a, b, c, d, e = sorted(folder.iterdir())[:5]
        for litter in ("Thumbs.db", ".DS_Store", f"._{a.name}", "desktop.ini"):
            (folder / litter).write_bytes(b"\0")
        a.rename(f"{a}.jpg")
        b.rename(b.with_suffix(".JPG"))
        read_image(c).convert("RGBA").save(c.with_suffix(".png"))
        c.unlink()
        save_on_its_side(read_image(d), d)
        e.symlink_to(e.rename(tmp_path / e.name))
        (folder / "loop").symlink_to(folder)
    before = sorted(os.walk(tmp_path))
    scores = reid("eval", baseline_run, "device=cpu", f"data.root={tmp_path}/mes données")
    assert retrieval(scores) == pytest.approx(retrieval(read_json(baseline_run / "metrics.json")))
    assert sorted(os.walk(tmp_path)) == before


def test_every_broken_image_is_named_before_training(tmp_path, quick):
    root = copy_generated(tmp_path / "data")
    cut, empty = (
        sorted((root / "bounding_box_test").iterdir())[0],
        root / "bounding_box_test/0016_c1_9.jpg",
    )
    cut.write_bytes(cut.read_bytes()[:900])
    empty.touch()
    for message in (refused("data", root), quick(f"data.root={root}", command=refused)):
        assert cut.name in message and empty.name in message
    assert not (tmp_path / "run/config.yaml").exists()


def test_a_file_that_changed_is_decoded_again_even_with_its_old_size_and_time(tmp_path):
    path = tmp_path / "image.bmp"
    Image.new("RGB", (8, 8), "black").save(path)
    stat, first = path.stat(), decode([path], (8, 8))
    Image.new("RGB", (8, 8), "white").save(path)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert (first.array.max(), decode([path], (8, 8)).array.min()) == (0, 255)
    assert decode([path], (16, 8)).array.shape == (1, 3, 16, 8)


def test_masks_and_enlargements_are_keyed_by_weights_and_settings(bmpp_run, padp_run, tmp_path):
    embedder = load_model(bmpp_run).pipeline
    images = decode([write_image(tmp_path / "a.png")], embedder.stored)

    def files():
        return [array.filename for array in prepare(embedder, images).values()]

    first = files()
    assert files() == first
    embedder.parser.digest = load_model(padp_run).pipeline.parser.digest
    assert files()[0] == first[0] and files()[1] != first[1]
    embedder.rdn = None
    assert files()[0] != first[0]


@pytest.mark.parametrize("kept", [0, 20, 130])
def test_a_truncated_cache_is_made_again(tmp_path, kept):
    def build():
        return cached_array("test", str(tmp_path), 4, [np.arange(4)]).array

    os.truncate(build().filename, kept)
    assert build().tolist() == [0, 1, 2, 3]


def test_a_kill_while_caching_leaves_nothing_that_is_used(tmp_path):
    script = f"""
import os, numpy
from reidkit.data.cache import cached_array
def chunks():
    yield numpy.zeros(100_000)
    os.kill(os.getpid(), 9)
cached_array("killed", "{tmp_path}", 200_000, chunks())"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert cached_array("killed", str(tmp_path), 200_000, [np.ones(200_000)]).array.all()
    assert not list(cache_root().glob(".killed*"))


def test_two_commands_build_one_cache_once(tmp_path):
    builds = []

    def chunks():
        builds.append(1)
        yield from np.arange(2000)[:, None]

    with ThreadPoolExecutor(4) as pool:
        arrays = list(
            pool.map(lambda _: cached_array("shared", str(tmp_path), 2000, chunks()), range(4))
        )
    assert len(builds) == 1
    assert all(np.array_equal(each.array, np.arange(2000)) for each in arrays)
