import numpy as np
import pytest
import torch
from PIL import Image
from scipy.io import savemat

from made_datasets import write_pairs
from reidkit.data.config import ParsingDataConfig
from reidkit.data.discovery import find_parsing
from reidkit.data.generated import generated_root
from reidkit.data.labels import SCHEMES, read_labels
from reidkit.metrics.parsing import box_iou, confusion, parsing_scores
from reidkit.runs.config import load_config
from reidkit.runs.model_file import Model, load_model
from reidkit.runs.plan import open_task
from support import (
    QUICK,
    call,
    counts,
    refused,
    reid,
    same_tensors,
    weights,
    write_image,
)

LIP_LAYOUTS = [
    ("{}_images", "{}_segmentations"),
    (
        "TrainVal_images/TrainVal_images/{}_images",
        "TrainVal_parsing_annotations/TrainVal_parsing_annotations/TrainVal_parsing_annotations/{}_segmentations",
    ),
]


def train_parser(root, out, *overrides):
    return reid("train", "smoke/parser", *QUICK, f"data.root={root}", *overrides, "--out", out)


def test_lip_and_atr_are_grouped_as_the_papers_say():
    lip = np.array(SCHEMES["lip"].grouped_as(SCHEMES["padp"]))
    assert [np.flatnonzero(lip == part).tolist() for part in range(4)] == [
        [0],
        [1, 2, 4, 11, 13],
        [3, 5, 6, 7, 14, 15],
        [8, 9, 10, 12, 16, 17, 18, 19],
    ]
    atr = np.array(SCHEMES["atr"].grouped_as(SCHEMES["bmpp"]))
    assert [np.flatnonzero(atr == part).tolist() for part in range(5)] == [
        [0, 16],
        [1, 2, 3, 11, 17],
        [4, 14, 15],
        [5, 6, 7, 8, 12, 13],
        [9, 10],
    ]
    assert SCHEMES["lip"].mirrored() == [*range(14), 15, 14, 17, 16, 19, 18]


def test_scores_come_from_one_confusion_matrix():
    truth, predicted = torch.tensor([0, 0, 0, 1, 1, 2, 255]), torch.tensor([0, 0, 1, 1, 1, 0, 3])
    scores = parsing_scores(confusion(truth, predicted, 4), SCHEMES["padp"])
    assert scores["pixel_accuracy"] == pytest.approx(4 / 6)
    assert scores["mean_accuracy"] == pytest.approx((2 / 3 + 1 + 0) / 3)
    assert scores["mIoU"] == pytest.approx((2 / 4 + 2 / 3 + 0) / 3)


def test_box_iou_counts_a_missed_part_and_skips_an_unlabelled_one():
    truth, predicted = torch.zeros(2, 8, 8, dtype=torch.long)
    truth[:4, :4], truth[6:], predicted[2:6, :4], predicted[7] = 1, 2, 1, 3
    assert box_iou(truth, predicted, 3).tolist() == pytest.approx([1 / 3, 0, np.nan], nan_ok=True)


@pytest.mark.parametrize(("images", "labels"), LIP_LAYOUTS)
def test_lip_trains_with_its_20_classes_or_grouped(tmp_path, images, labels):
    root = tmp_path / "LIP"
    for split, count in (("train", 4), ("val", 2)):
        write_pairs(root / images.format(split), root / labels.format(split), count, 20)
    assert counts(reid("data", tmp_path)) == {"train": (4,), "test": (2,)}
    assert len(train_parser(root, tmp_path / "a", "data.classes=lip")["class_IoU"]) == 20
    assert len(train_parser(root, tmp_path / "b")["class_IoU"]) == 4


def test_a_flip_swaps_left_and_right_in_the_loss(tmp_path):
    write_pairs(tmp_path / "images", tmp_path / "labels", 3, 20)
    settings = [f"data.root={tmp_path}", "data.classes=lip", "data.labels=lip", "augment.flip=1"]
    task = open_task(load_config("smoke/parser", settings))
    parser = Model.assemble(task.config, [], {}).pipeline
    torch.nn.init.zeros_(parser.network.classifier.weight)
    parser.network.classifier.bias.data = 30.0 * (torch.arange(20) == 15)
    batch = {
        "images": torch.zeros(2, 3, 64, 32).byte(),
        "labels": torch.full((2, 64, 32), 14).byte(),
    }
    assert task.loss(parser, batch)["pixels"] < 1e-3


def test_atr_gets_a_seeded_split_in_the_papers_proportions(tmp_path):
    root = tmp_path / "humanparsing"
    write_pairs(root / "JPEGImages", root / "SegmentationClassAug", 30, 18)
    assert counts(reid("data", tmp_path)) == {"train": (21,), "val": (8,), "test": (1,)}
    scores = train_parser(tmp_path, tmp_path / "run", "data.classes=bmpp", "train.validate_every=2")
    assert scores["dataset"] == "ATR" and "accuracy" in scores["validation"]


def test_ccp_shares_skin_out_by_height_and_leaves_out_an_empty_mask(tmp_path):
    names = ["null", "bag", "dress", "hair", "shoes", "skin"]
    mask = np.zeros((120, 80), np.uint8)
    mask[10:16, 35:45], mask[16:26, 35:45], mask[27:80, 30:50], mask[104:110, 30:50] = 3, 5, 2, 4
    mask[30:66, 24:28], mask[81:104, 32:48], mask[50:60, 52:58] = 5, 5, 1
    (tmp_path / "annotations/pixel-level").mkdir(parents=True)
    savemat(tmp_path / "label_list.mat", {"label_list": np.array([names], object)})
    for number in range(1, 5):
        write_image(tmp_path / f"photos/{number:04}.jpg", number, (80, 120))
        savemat(
            tmp_path / f"annotations/pixel-level/{number:04}.mat",
            {"groundtruth": mask * (number > 1)},
        )
    status, out, err = call("data", tmp_path)
    assert status == 0 and "CCP" in out and "0001.mat marks no person" in err
    dataset = find_parsing(ParsingDataConfig(root=str(tmp_path)))
    labels = dataset.labels(dataset.splits["test"][0], SCHEMES["bmpp"])
    assert labels.shape[0] == pytest.approx(2 * labels.shape[1], abs=2)
    arm, waist = 36 * 4, 30 * 20
    assert np.bincount(labels.ravel())[1:].tolist() == [160, arm + waist, 23 * 20 + 23 * 16, 120]


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda path: path.unlink(), "has no mask for 1.jpg"),
        (lambda path: Image.new("L", (13, 40), 9).save(path), "1.png: has the label 9"),
        (lambda path: Image.new("RGB", (13, 40), "red").save(path), "1.png: holds colours"),
        (lambda path: Image.new("L", (5, 5)).save(path), "1.png: its size is (5, 5)"),
        (lambda path: path.write_bytes(b""), "1.png: cannot be read"),
    ],
)
def test_a_faulty_mask_is_named_before_training(tmp_path, spoil, expected):
    write_pairs(tmp_path / "images", tmp_path / "labels", 3, 4)
    spoil(tmp_path / "labels/1.png")
    assert expected in refused("data", tmp_path)
    assert expected in refused(
        "train", "smoke/parser", f"data.root={tmp_path}", "--out", tmp_path / "run"
    )


def test_fine_tuning_on_ones_own_labels_starts_from_the_earlier_run(parser_run, tmp_path):
    for split in ("train", "val"):
        write_pairs(tmp_path / split / "images", tmp_path / split / "labels", 3, 4)
    scores = train_parser(
        tmp_path, tmp_path / "run", "data.labels=padp", f"init={parser_run}", "train.steps=0"
    )
    assert same_tensors(weights(tmp_path / "run"), weights(parser_run))
    assert scores["protocol"] == "the given split" and len(scores["box_IoU"]) == 3


def test_either_parser_feeds_either_method_where_its_labels_suffice(parser_run, bmpp_run, tmp_path):
    deeplab = next(bmpp_run.glob("stages/parser-*"))
    reid("train", "smoke/padp", *QUICK, f"parser={deeplab}", "--out", tmp_path / "a")
    bmpp = ("train", "smoke/bmpp", *QUICK, "init=null", "upscale=bicubic", "--out", tmp_path / "b")
    assert "'lower body' would have to be split" in refused(*bmpp, f"parser={parser_run}")
    reid(*bmpp, "parser.base=smoke/parser", "parser.data.classes=bmpp", "parser.train.steps=2")
    assert type(load_model(tmp_path / "b").pipeline.parser.network).__name__ == "UNet"


def test_grouped_masks_are_sums_of_the_parsers_probabilities(bmpp_run):
    parser, images = load_model(bmpp_run).pipeline.parser, torch.randint(256, (2, 3, 64, 32)).byte()
    five, four = (parser.masks(images, SCHEMES[name], (16, 8)).float() for name in ("bmpp", "padp"))
    torch.testing.assert_close(
        four, torch.cat([five[:, :3], five[:, 3:].sum(1, True)], 1), atol=1, rtol=0
    )


def test_parse_writes_label_maps_that_match_the_truth(parser_run, padp_run, tmp_path):
    root = generated_root("generated:16") / "parsing"
    for run, out in ((parser_run, tmp_path / "a"), (padp_run, tmp_path / "b")):
        assert call("parse", run, root / "images", "--out", out)[0] == 0
        truths = sorted((root / "labels").iterdir())
        found = np.stack([Image.open(out / "labels" / path.name) for path in truths])
        truth = np.stack([read_labels(path, SCHEMES["bmpp"], SCHEMES["padp"]) for path in truths])
        assert (found == truth).mean() > (truth == 0).mean() + 0.05
        assert len(list((out / "overlays").iterdir())) == len(truths)


def test_parse_keeps_images_of_one_name_apart(parser_run, tmp_path):
    for name in ("a/1.jpg", "a/1.png", "b/1.jpg"):
        write_image(tmp_path / "in" / name)
    call("parse", parser_run, tmp_path / "in", "--out", tmp_path / "out")
    assert len(list((tmp_path / "out/labels").rglob("*.png"))) == 3
