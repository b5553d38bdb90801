import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from made_datasets import cuhk03_image, write_cuhk03
from reidkit.data.config import ReidDataConfig
from reidkit.data.datasets import Sample, draw_queries
from reidkit.data.discovery import find_reid
from reidkit.data.images import read_image
from reidkit.runs.config import load_config
from reidkit.runs.splits import each_split
from support import copy_generated, counts, read_json, refused, reid, retrieval, write_images


def find(root, **settings):
    return find_reid(ReidDataConfig(root=str(root), **settings))


def three_folders(root, pattern):
    splits = {"bounding_box_train": (1, 2, 3, 4), "query": (5, 6), "bounding_box_test": (5, 6, 0)}
    names = [
        f"{s}/{pattern.format(i, c)}" for s, ids in splits.items() for i in ids for c in (1, 2)
    ]
    write_images(root, [*names, "bounding_box_test/-1_c1s1_000401_03.jpg"])
    return root


@pytest.fixture(scope="module")
def cuhk03(tmp_path_factory):
    return write_cuhk03(tmp_path_factory.mktemp("cuhk03") / "cuhk03_release")


@pytest.mark.parametrize(
    ("place", "pattern", "name"),
    [
        ("market1501/Market-1501-v15.09.15", "{:04}_c{}s1_000451_03.jpg.jpg", "Market-1501"),
        ("DukeMTMC-reID", "{:04}_c{}_f0046985.jpg", "DukeMTMC-reID"),
        ("cuhk03-np/detected", "{:04}_c{}_1.png", "CUHK03"),
    ],
)
def test_the_three_folder_sets_are_recognised_and_marked_if_incomplete(
    tmp_path, quick, place, pattern, name
):
    three_folders(tmp_path / "data" / place, pattern)
    summary = reid("data", tmp_path / "data")
    assert counts(summary) == {"train": (8, 4), "query": (4, 2), "gallery": (6, 3)}
    assert summary["junk"] == 1
    scores = quick(f"data.root={tmp_path}/data")
    assert (scores["dataset"], scores["queries_scored"]) == (name, 4)
    assert "train has 8 images, not" in scores["nonstandard"]


def test_cuhk03_np_takes_its_variant_from_the_setting_or_the_path(tmp_path):
    for variant in ("detected", "labeled"):
        three_folders(tmp_path / variant, "{:04}_c{}_1.png")
    assert find(tmp_path).protocol == "767/700, detected"
    assert find(tmp_path, variant="labeled").protocol == "767/700, labeled"
    assert find(tmp_path / "labeled").protocol == "767/700, labeled"


def test_a_classic_protocol_is_refused_where_the_data_has_none(tmp_path, quick):
    three_folders(tmp_path / "detected", "{:04}_c{}_1.png")
    assert "cuhk-03.mat" in quick(f"data.root={tmp_path}", "data.protocol=classic", command=refused)


@pytest.mark.parametrize(("train", "test"), [("train", "test"), ("mask_train_v2", "mask_test_v2")])
def test_msmt17_numbers_its_splits_apart_and_trains_on_val_too(tmp_path, quick, train, test):
    root = tmp_path / "MSMT17"
    for shot, split in enumerate(("train", "val", "query", "gallery")):
        names = [f"{i:04}/{i:04}_{shot:03}_{shot + 1:02}_0303morning_0008_0.jpg" for i in range(3)]
        write_images(root / (train if shot < 2 else test), names)
        (root / f"list_{split}.txt").write_text("".join(f"{n} {int(n[:4])}\r\n" for n in names))
    assert counts(reid("data", tmp_path)) == {"train": (6, 3), "query": (3, 3), "gallery": (3, 3)}
    assert quick(f"data.root={root}")["dataset"] == f"MSMT17 V{1 + (train != 'train')}"
    assert {sample.camera for sample in find(root).splits["gallery"]} == {"4"}
    (root / "list_val.txt").unlink()
    assert "list_val.txt is missing" in refused("data", root)


def test_classic_cuhk03_asks_from_one_view_and_answers_from_the_other(cuhk03):
    dataset = find(cuhk03.parent, protocol="classic", split=2)
    assert counts(dataset.counts()) == {"train": (64, 16), "query": (6, 3), "gallery": (6, 3)}
    assert {(s.identity, s.camera) for s in dataset.splits["gallery"]} == {
        (name, "2") for name in ("1_002", "2_002", "3_002")
    }
    assert np.array_equal(read_image(dataset.splits["gallery"][0].path), cuhk03_image(1, 2, 6))
    labeled = find(cuhk03, protocol="classic", split=2, variant="labeled")
    assert np.array_equal(read_image(labeled.splits["query"][0].path), cuhk03_image(1, 2, 1) // 2)


def test_padps_cuhk03_protocol_keeps_to_three_pairs_and_validates(cuhk03, quick):
    splits = find(cuhk03, protocol="classic-1160").splits
    train, val, query = ({s.identity for s in splits[name]} for name in ("train", "val", "query"))
    assert (len(train), len(val), len(train | val | query)) == (9, 3, 15)
    scores = quick(f"data.root={cuhk03}", "data.protocol=classic-1160", "train.validate_every=2")
    assert "mAP" in scores["validation"]


def test_a_classic_score_averages_one_run_for_each_split(cuhk03, quick, tmp_path):
    scores = quick(f"data.root={cuhk03}", "data.protocol=classic", "data.splits=2")
    each = [read_json(tmp_path / f"run/split-0{n}/metrics.json") for n in (1, 2)]
    assert (scores["splits"], scores["splits_averaged"]) == ([1, 2], 2)
    assert scores["rank1"] == pytest.approx((each[0]["rank1"] + each[1]["rank1"]) / 2)
    assert "classic single-shot" in scores["protocol"]
    assert retrieval(reid("eval", tmp_path / "run", "device=cpu")) == pytest.approx(
        retrieval(scores)
    )
    assert "was trained on test identities" in refused(
        "eval", tmp_path / "run/split-01", "data.split=2"
    )


def test_a_run_cannot_start_from_one_that_has_seen_its_test_people(cuhk03, quick, tmp_path):
    classic = (f"data.root={cuhk03}", "data.protocol=classic")
    quick(*classic, out="first")
    second = (*classic, "data.split=2", f"init={tmp_path}/first")
    assert "trained on test identities" in quick(*second, command=refused)
    assert reid("eval", tmp_path / "first", "data.root=generated:8")["protocol"] == "single query"


def test_the_classification_stage_follows_its_run_from_split_to_split():
    runs = each_split(load_config("bmpp/cuhk03", ["data.root=/d", "data.splits=3"]))
    assert [(run.data.split, run.init.data.split) for run in runs.values()] == [
        (1, 1),
        (2, 2),
        (3, 3),
    ]


def test_the_767_700_protocol_reads_its_split_file_or_says_where_it_is(cuhk03, tmp_path):
    folder = shutil.copytree(cuhk03, tmp_path / "cuhk03_release")
    assert "github.com/zhunzhong07/person-re-ranking" in refused("data", folder)
    names = [f"1_{person:03}_{c // 6 + 1}_{c:02}.png" for person in (1, 2, 3) for c in (1, 2, 6)]
    rows = {"train_idx": [1, 2, 3], "query_idx": [4, 7], "gallery_idx": [5, 6, 8, 9]}
    split = {"filelist": np.array(names, object)[:, None]} | rows
    savemat(tmp_path / "cuhk03_new_protocol_config_detected.mat", split)
    assert counts(reid("data", folder)) == {"train": (3, 1), "query": (2, 2), "gallery": (4, 2)}
    assert [sample.path.name for sample in find(folder).splits["query"]] == [names[3], names[6]]


def test_markets_pytorch_copy_scores_like_the_original(baseline_run, tmp_path):
    original = copy_generated(tmp_path / "original")
    folders = {"bounding_box_train": "train_all", "query": "query", "bounding_box_test": "gallery"}
    for source, target in folders.items():
        for image in (original / source).iterdir():
            (person := tmp_path / "pytorch" / target / image.name[:4]).mkdir(
                parents=True, exist_ok=True
            )
            (person / image.name).symlink_to(image)
    scores = reid("eval", baseline_run, "device=cpu", f"data.root={tmp_path}/pytorch")
    assert retrieval(scores) == pytest.approx(retrieval(read_json(baseline_run / "metrics.json")))


def test_names_are_numbered_once_and_no_image_matches_itself(baseline_run, tmp_path):
    write_images(tmp_path / "gallery", ["Aaron/1.png", "Abe/1.png", "Zoé/1.png", "Only/1.png"])
    for name in ("query/Zoe\u0301/a.png", "gallery/Zoé/copy.png", "query/Only/b.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(
            tmp_path / ("gallery/Only/1.png" if "Only" in name else "gallery/Abe/1.png"),
            tmp_path / name,
        )
    scores = reid("eval", baseline_run, f"data.root={tmp_path}")
    # Zoé's query is Abe's very image, so Abe comes first. Only's one match is itself.
    assert (scores["queries_scored"], scores["queries_skipped"], scores["rank1"]) == (1, 1, 0)
    assert "no cameras" in scores["rule"]


def test_people_without_a_split_get_a_seeded_one(tmp_path, quick):
    root = tmp_path / "data" / "wrapped"
    write_images(root, [f"person {i}/{n}.jpg" for i in range(10) for n in range(3)])
    splits = find(root.parent).splits
    train, query, gallery = ({s.identity for s in splits[n]} for n in ("train", "query", "gallery"))
    assert query == gallery and not train & query and len(train) == len(query) == 5
    assert sum(map(len, splits.values())) == 30
    assert find(root).splits == splits != find(root, seed=1).splits
    assert quick(f"data.root={root}")["queries_scored"] == 5
    assert "trained on test identities" in refused("eval", tmp_path / "run", "data.seed=1")


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("123")), max_size=20),
    st.integers(0, 9),
)
def test_every_drawn_query_has_a_match_left(images, seed):
    chosen = draw_queries([Sample(None, *image) for image in images], seed)
    gallery = [image for image, is_query in zip(images, chosen, strict=True) if not is_query]
    for person, camera in (
        image for image, is_query in zip(images, chosen, strict=True) if is_query
    ):
        assert any(p == person for p, _ in gallery), camera
    repeated = {p for p, _ in images if sum(q == p for q, _ in images) > 1}
    assert {p for (p, _), is_query in zip(images, chosen, strict=True) if is_query} == repeated


ROWS = [
    ("path", "identity", "camera", "split"),
    *[(f"é dir/{n}.jpg", str(n // 2), str(n % 2), "train") for n in range(8)],
    ("é dir/8.jpg", "Zoé", "0", "query"),
    ("é dir/9.jpg", "Zoé", "1", "gallery"),
]


@pytest.fixture
def table(tmp_path):
    write_images(tmp_path, [row[0] for row in ROWS[1:]])

    def save(change=lambda text: text, encoding="utf-8"):
        text = "".join(",".join(row) + "\n" for row in ROWS)
        (tmp_path / "people.csv").write_bytes(change(text).encode(encoding))
        return tmp_path / "people.csv"

    return save


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace("/", "\\"),
        lambda text: (
            "Our people\n\n" + text.replace(",", "\t").replace("path", "Path ") + "\t\t\t\n"
        ),
        lambda text: text.replace(",", ", ").replace("train", "Train"),
        lambda text: text.replace(",1,", ",1.0,").replace(",2,", ',"002",').replace("\n", ",,\n"),
    ],
)
def test_a_csv_from_a_spreadsheet_reads_like_a_clean_one(table, change):
    clean = find(table()).splits
    assert len(clean["train"]) == 8 and clean["query"][0].identity == "Zoé"
    assert find(table(change)).splits == clean


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("9.jpg", "99.jpg", "people.csv:11: "),
        ("Zoé", "1.23E+11", "Format the column as text"),
        ("Zoé,1", "Zoé\0,1", "control character"),
        ("gallery", "galery", "Did you mean 'gallery'?"),
        ("Zoé,1", "Zoé,", "the camera is empty"),
        ("Zoé,1", "zoé,1", "differ only in case"),
        ("Zoé", "3", "test identities are in the training set too: 3"),
        ("camera", "cam_id", "Did you mean 'camera'?"),
        ("identity", "who", "needs a header row"),
        ("1.jpg", "0.jpg", "is listed on line 2 too"),
        ("Zoé,1", "Abe,1", "no query's identity"),
    ],
)
def test_a_fault_in_a_csv_is_named(table, old, new, expected):
    assert expected in refused("data", table(lambda text: text.replace(old, new)))


def test_a_csv_in_a_windows_code_page_is_refused_by_name(table):
    assert "Save it as 'CSV UTF-8'" in refused("data", table(encoding="cp1252"))


def test_a_csv_trains_with_neither_cameras_nor_split(table, quick):
    path = table(lambda text: "\n".join(line.rsplit(",", 2)[0] for line in text.splitlines()))
    assert "no cameras" in quick(f"data.root={path}")["rule"]


def test_a_path_with_no_single_dataset_is_refused(tmp_path):
    assert "does not exist" in refused("data", tmp_path / "nowhere")
    assert "holds no re-ID dataset" in refused("data", tmp_path)
    for name in ("a", "b"):
        three_folders(tmp_path / name, "{:04}_c{}.jpg")
    assert "several datasets" in refused("data", tmp_path)
    shutil.rmtree(tmp_path / "a/query")
    assert "query folder" in refused("data", tmp_path / "a")
