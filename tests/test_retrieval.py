import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

from reidkit.metrics import distances
from reidkit.metrics.distances import Distances, Embedded
from reidkit.metrics.reranking import _joined, reranked_blocks
from reidkit.metrics.retrieval import score
from support import ROOT, call, read_json, refused, reid, retrieval

FEATURES = ROOT / "tests/reference/scoring.npz"
PEERS = read_json(FEATURES.with_suffix(".json"))


@pytest.fixture
def changed(tmp_path):
    """The reference file with some arrays replaced, or removed by None."""

    def save(**changes):
        arrays = dict(np.load(FEATURES))
        arrays |= {k: v(arrays[k]) if callable(v) else v for k, v in changes.items()}
        np.savez(tmp_path / "f.npz", **{k: v for k, v in arrays.items() if v is not None})
        return tmp_path / "f.npz"

    return save


def random_side(rng, count, identities):
    features = torch.from_numpy(rng.normal(size=(count, 6))).float()
    ids, cameras = (torch.from_numpy(rng.integers(*r, count)) for r in ((-1, identities), (0, 3)))
    return Embedded(features, ids, cameras)


def by_definition(query, gallery):
    rows = []
    for features, identity, camera in zip(query.features, query.ids, query.cameras, strict=True):
        order = (gallery.features - features).norm(dim=1).argsort()
        ids, cameras = gallery.ids[order], gallery.cameras[order]
        ids = ids[(ids != -1) & ~((ids == identity) & (cameras == camera))]
        if ranks := ((ids == identity).nonzero()[:, 0] + 1).tolist():
            step = [i / r for i, r in enumerate(ranks, 1)]
            before = [(i - 1) / (r - 1) if r > 1 else 1 for i, r in enumerate(ranks, 1)]
            cmc = [ranks[0] <= k for k in (1, 5, 10)]
            rows.append([*cmc, np.mean(step), np.mean(step + before), step[-1]])
    return rows and [*np.mean(rows, 0), len(rows)]


@pytest.mark.parametrize("rows", [1, 7, 1000])
def test_scores_agree_with_the_peers_in_blocks_of_any_size(monkeypatch, rows):
    monkeypatch.setattr(distances, "block_rows", lambda *_: rows)
    assert retrieval(reid("score", FEATURES)) == pytest.approx(PEERS["plain"], abs=1e-5)
    reranked = reid("score", FEATURES, "--rerank")
    assert {k: reranked[k] for k in PEERS["reranked"]} == pytest.approx(PEERS["reranked"], abs=1e-5)


def test_people_see_percentages():
    assert "mAP 57.74%" in call("score", FEATURES)[1]


@given(st.integers(0, 999), st.integers(2, 12), st.integers(2, 60), st.integers(1, 8))
def test_scores_follow_their_definitions(seed, queries, images, identities):
    rng = np.random.default_rng(seed)
    query, gallery = random_side(rng, queries, identities), random_side(rng, images, identities)
    assume((expected := by_definition(query, gallery)) and len(gallery.cameras.unique()) > 1)
    assert list(retrieval(score(query, gallery)).values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    "move", [lambda f: f + 1000, lambda f: f * 1e-6, lambda f: f.astype(float)]
)
def test_scores_do_not_depend_on_the_features_offset_scale_or_type(changed, move):
    scores = reid("score", changed(query_features=move, gallery_features=move))
    assert scores["mAP"] == pytest.approx(PEERS["plain"]["mAP"], abs=1e-4)


def test_identities_may_be_names(changed):
    def named(ids):
        return np.array([f"p{i}" if i >= 0 else "-1" for i in ids])

    scores = reid("score", changed(query_ids=named, gallery_ids=named))
    assert retrieval(scores) == pytest.approx(PEERS["plain"], abs=1e-5)


@pytest.mark.parametrize("ids", [[1, 2, 3], [2, 1, 3]])
def test_a_tie_never_favours_the_match(ids):
    query = Embedded(torch.zeros(1, 1), torch.tensor([1]), torch.tensor([0]))
    gallery = Embedded(torch.tensor([[1.0], [1.0], [4.0]]), torch.tensor(ids), torch.ones(3).long())
    assert score(query, gallery)["mAP"] == 0.5


@pytest.mark.parametrize("cameras", [None, np.zeros_like])
def test_without_cameras_an_image_never_matches_itself(changed, cameras):
    features, ids = np.array([[0.0], [1.0], [3.0]]), np.array([1, 2, 1])
    scores = reid(
        "score",
        changed(
            query_features=features[:1],
            gallery_features=features,
            query_ids=ids[:1],
            gallery_ids=ids,
            query_cameras=cameras and cameras(ids[:1]),
            gallery_cameras=cameras and cameras(ids),
        ),
    )
    assert (scores["rank1"], scores["mAP"]) == (0, 0.5)
    assert "no cameras" in scores["rule"]


def test_single_shot_averages_over_one_drawn_image_of_each_identity():
    query = Embedded(torch.zeros(1, 1), torch.tensor([1]), torch.tensor([0]))
    features, ids = torch.tensor([[1.0], [3.0], [2.0]]), torch.tensor([1, 1, 2])
    gallery = Embedded(features, ids, torch.ones(3).long())
    assert score(query, gallery)["rank1"] == 1
    assert score(query, gallery, single_shot=True)["rank1"] == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"query_features": lambda f: f * np.nan}, "not all finite"),
        ({"gallery_features": np.ones_like}, "all the same"),
        ({"query_features": np.ones_like}, "all the same"),
        ({"gallery_ids": None}, "lacks the array gallery_ids"),
        ({"query_cameras": None}, "lacks the array query_cameras"),
        ({"query_cameras": None, "gallery_cameras": None, "q_cams": np.ones(1)}, "q_cams"),
        ({"query_ids": lambda ids: ids[1:]}, "79 values for 80 images"),
        ({"query_features": lambda f: f[:, 1:]}, "equally many columns"),
        ({"query_ids": lambda ids: ids + 1000}, "No query has a match"),
        ({"query_ids": lambda ids: ids.astype(object)}, "plain arrays"),
    ],
)
def test_features_that_cannot_be_scored_are_refused(changed, changes, expected):
    assert expected in refused("score", changed(**changes))


def test_only_slices_that_both_images_show_are_compared():
    gallery = torch.tensor([[1.0, 50.0], [2.0, 1.0], [9.0, 3.0]])
    measure = Distances(gallery, torch.tensor([[1.0, 0], [1, 1], [0, 1]]))
    found = measure(torch.zeros(2, 2), torch.tensor([[1.0, 1], [1, 0]]))
    expected = torch.tensor([[2, 5, 18], [2, 8, distances.UNRELATED]])
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)


def test_full_visibility_changes_no_score(changed):
    path = changed(query_visibility=np.ones((80, 4)), gallery_visibility=np.ones((400, 4)))
    assert reid("score", path, "--rerank")["mAP"] == pytest.approx(
        PEERS["reranked"]["mAP"], abs=1e-5
    )


@given(st.integers(0, 99), st.integers(1, 30))
def test_reranking_takes_tiny_sets_and_copies(seed, count):
    side = random_side(np.random.default_rng(seed), count, 3)
    found = torch.cat(list(reranked_blocks(side, side[torch.arange(count).repeat(2)])))
    assert found.shape == (count, 2 * count)
    assert ((found > -1e-5) & (found < 1 + 1e-5)).all()


@given(st.lists(st.integers(0, 5), min_size=1), st.integers(1, 9))
def test_a_join_is_the_same_in_pieces_of_any_size(lengths, limit):
    starts = torch.tensor([0, *lengths]).cumsum(0)
    asked, found = map(
        torch.cat, zip(*_joined(torch.arange(len(lengths)), starts, limit), strict=True)
    )
    assert asked.tolist() == [row for row, length in enumerate(lengths) for _ in range(length)]
    assert found.tolist() == list(range(sum(lengths)))
