import csv
import io
import shutil
import subprocess

import pytest

from made_datasets import write_cuhk03, write_pairs
from reidkit.data.generated import generate
from reidkit.reports.table_formats import as_csv, as_html, as_latex, as_markdown
from reidkit.tables.definition import load_table, shipped_tables
from support import call, copy_generated, read_json, refused, reid

SHORT = "train={steps: 2, batch_size: 4}"
TINY_REID = [
    SHORT,
    "model={backbone: test_resnet, weights: random, size: [32, 32]}",
    "data.size=[16, 16]",
]
UNET = "{model: {width: 2, size: [16, 16]}, data: {labels: bmpp}, train: {steps: 1, batch_size: 2}}"
UNTRAINED = "backbone: test_resnet, weights: random"
DEEPLAB = f"{{model: {{{UNTRAINED}, width: 16, size: [32, 32]}}, train: {{steps: 1}}}}"
RDN = "{model: {blocks: 1, growth: 4, width: 4}, tiles: {side: 16, per_image: 1}, train.steps: 1}"
SHRUNK = {
    "padp-table1": [],
    "padp-table2": [SHORT, "model={width: 2, size: [16, 16]}", "data.size=[16, 16]"],
    "padp": [*TINY_REID, f"parser={UNET}", "model.min_area=0.9", "data.splits=1"],
    "bmpp": [*TINY_REID, f"parser={DEEPLAB}", f"rdn={RDN}", "data.splits=1"],
    "fast": TINY_REID,
    "strong": [
        *TINY_REID,
        "parser={data: {labels: bmpp}, model: {size: [32, 32], width: 8}, train: {steps: 1}}",
    ],
}
MINE = """
title: Mine
config: smoke/baseline
set: [train.steps=2]
columns: {mAP: mAP}
rows:
  - {name: broken, set: [model.backbone=nothing]}
  - {name: plain, paper: {mAP: 50}}
  - {name: no flip, evaluate: [test.flip=false]}
  - {name: elsewhere, config: baseline/market1501, data: {data.root: msmt17}}
  - {name: theirs, quoted: true, paper: {mAP: 1}}
"""


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    root = tmp_path_factory.mktemp("datasets")
    for seed, name in enumerate(("Market-1501-v15.09.15", "DukeMTMC-reID", "ccp")):
        generate(root / name, 4, seed)
    write_cuhk03(root / "cuhk03_release")
    for split in ("train", "val"):
        write_pairs(root / f"LIP/{split}_images", root / f"LIP/{split}_segmentations", 3, 20)
    return root


@pytest.mark.parametrize("name", shipped_tables())
def test_every_table_runs_on_generated_data(name, datasets, monkeypatch):
    if name == "strong":  # Its rows' parsers share no key with which to leave the hub alone.
        monkeypatch.setattr("reidkit.models.trunk.Trunk.load_pretrained", lambda _: None)
    out, table = datasets.parent / "tables", load_table(name)
    shrunk = SHRUNK[name if name in SHRUNK else name.partition("-")[0]]
    result = reid("reproduce", name, *shrunk, "--data", datasets, "--out", out, "--devices", "cpu")
    for row in result["rows"]:
        assert "failed" not in row
        assert row["ours"].keys() >= (
            set() if row["quoted"] else row["paper"].keys() or table.columns.keys()
        )
    assert (out / f"{name}.html").read_text().count("<img") == len(table.figures)
    if name == "padp-table1":
        assert all(row["ours"] == row["paper"] for row in result["rows"])


def test_the_papers_tables_are_listed():
    expected = {*(f"padp-table{n}" for n in range(1, 8)), *(f"bmpp-table{n}" for n in range(1, 5))}
    assert expected <= reid("reproduce", "--list").keys()


def test_a_table_carries_on_past_a_failure_and_trains_only_what_is_missing(mine, tmp_path):
    def states():
        return [row["state"] for row in reid(*mine(MINE), "--seeds", 2, "--dry-run")["rows"][1:]]

    lacking = "needs msmt17 in the --data folder"
    assert states() == ["2 of 2 seeds to train"] * 2 + [lacking, "quoted"]
    assert not (tmp_path / "out").exists()
    reid(*mine(MINE))
    assert states()[0] == "1 of 2 seeds to train"
    broken, plain, unflipped, elsewhere, _ = reid(*mine(MINE), "--seeds", 2)["rows"]
    assert "unknown 'nothing'" in broken["failed"] and elsewhere["failed"] == lacking
    first, second = (100 * read_json(p)["mAP"] for p in tmp_path.glob("out/runs/*/metrics.json"))
    assert plain["ours"]["mAP"] == pytest.approx((first + second) / 2, abs=1e-3)
    assert plain["spread"]["mAP"] == pytest.approx(abs(first - second) / 2**0.5, abs=1e-3)
    assert unflipped["ours"] != plain["ours"]
    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/runs/*/[!.]*")}
    text = call(*mine(MINE), "--seeds", 2)[1]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/runs/*/[!.]*")} == stamps
    assert f"| {(first + second) / 2 - 50:+.2f} |" in text and f"not run: {lacking}" in text


def test_an_override_of_the_scoring_trains_nothing_anew(mine, tmp_path):
    _, plain, unflipped, *_ = reid(*mine(MINE))["rows"]
    assert (
        reid(*mine(MINE), "test.flip=false")["rows"][1]["ours"]
        == unflipped["ours"]
        != plain["ours"]
    )
    assert len(list(tmp_path.glob("out/runs/*/metrics.json"))) == 1


def test_trained_runs_are_scored_and_drawn_after_their_dataset_has_moved(mine, tmp_path):
    table = MINE.partition("rows:")[0] + "rows: [{name: plain}]\nfigures: [matches]"
    reid(*mine(table), f"data.root={copy_generated(tmp_path / 'old')}")
    moved = f"data.root={(tmp_path / 'old').rename(tmp_path / 'new')}"
    (plain,) = reid(*mine(table), moved, "test.rerank=true")["rows"]
    reranked = reid("eval", tmp_path / "out/runs" / plain["run"], moved, "--rerank")
    assert plain["ours"]["mAP"] == pytest.approx(100 * reranked["mAP"], abs=1e-3)
    assert "<img" in (tmp_path / "out/mine.html").read_text()


def test_one_root_serves_only_the_rows_of_its_dataset(datasets):
    def states(table):
        market = f"data.root={datasets / 'Market-1501-v15.09.15'}"
        plan = reid("reproduce", table, market, "parser.data.root=generated:4", "--dry-run")
        return [row["state"] for row in plan["rows"]]

    market, *others = states("padp-table6")
    assert not market.startswith("needs")
    assert others == [f"needs {name} in the --data folder" for name in ("cuhk03", "dukemtmc")]
    assert not any(state.startswith("needs") for state in states("padp-table5"))


def test_a_table_may_be_typed_loosely(mine):
    table = """
    title: 2027
    config: smoke/baseline
    set: train.steps = 2
    evaluate:
    columns: {mAP: mAP}
    rows: [{name: 0.10, paper: {mAP: 50%}}, {name: off, note: no, paper: {mAP: "50"}}]
    """
    rows = reid(*mine(table))["rows"]
    assert [(row["name"], row["note"]) for row in rows] == [("0.10", ""), ("off", "no")]
    assert all((row["paper"], row["steps"]) == ({"mAP": 50}, 2) for row in rows)


def test_a_column_without_figures_says_why(mine):
    text = call(*mine(MINE.replace("{mAP: mAP}", "{mAP: rank-1, n: processes}")))[1]
    assert "has a figure 'rank-1'. Did you mean 'rank1'?" in text and "| 1.00 |" in text


def test_the_classification_row_is_bmpps_first_stage(datasets, tmp_path):
    reid(
        "reproduce",
        "bmpp-table3",
        *SHRUNK["bmpp"],
        "--data",
        datasets,
        "--out",
        tmp_path,
        "--devices",
        "cpu",
    )
    networks = sorted(path.name.partition("-")[0] for path in (tmp_path / "runs").iterdir())
    assert networks == ["bmpp"] * 2 + ["classifier"] * 2 + ["parser", "rdn"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("columns", "colums", "Did you mean 'columns'?"),
        ("quoted", "qouted", "rows.5.qouted: unknown key"),
        ("paper: {mAP: 50}", "paper: {MAP: 50}", "has no column 'MAP'"),
        ("rows:", "sweep: {seed: [1]}\nrows:", "only `validation.` scores"),
        ("title: Mine", "title: a\ntitle: b", "duplicate key"),
        ("train.steps", "train.step", "Did you mean 'steps'?"),
        ("[train.steps=2]", "{train.steps: 2}", "set: should be a list of key=value"),
        ("{data.root: msmt17}", "{root: msmt17}", "keys such as data.root, not 'root'"),
        ("test.flip", "test.flp", "Did you mean 'flip'?"),
        ("test.flip=false", "optimizer.lr=1", "a trained model takes only"),
    ],
)
def test_a_mistake_in_a_table_is_named_before_any_work(mine, tmp_path, old, new, expected):
    assert expected in refused(*mine(MINE.replace(old, new)))
    assert not (tmp_path / "out").exists()


def test_a_name_stays_text_in_every_format():
    name = "=1+1 | <b>\\input{x}_%\n"
    row = {"name": name, "note": "", "quoted": False, "paper": {"mAP": 2}, "ours": {"mAP": 1}}
    result = {
        "title": name,
        "note": name,
        "columns": ["mAP"],
        "overrides": [],
        "seeds": 1,
        "rows": [row],
    }
    assert "<b>" not in as_html(result, []) + as_markdown(result)
    assert r"| =1+1 \| \<b\>\\input{x}\_% | 2.00 | 1.00 | -1.00 |" in as_markdown(result)
    assert r"\textbackslash{}input\{x\}\_\%" in as_latex(result) and r"\input" not in as_latex(
        result
    )
    assert list(csv.reader(io.StringIO(as_csv(result))))[1] == [
        f"'{name.strip()}",
        "2.00",
        "1.00",
        "-1.00",
        "",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("graphicx", [True, False])
def test_the_latex_of_a_wide_table_compiles_and_fits_the_page(tmp_path, graphicx):
    call("reproduce", "bmpp-table3", "--out", tmp_path)
    preamble = r"\documentclass{article}" + r"\usepackage{graphicx}" * graphicx
    source = preamble + r"\begin{document}\input{bmpp-table3}\end{document}"
    command = ["pdflatex", "-halt-on-error", source]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Output written" in log and not (graphicx and b"Overfull" in log)
