"""The manual's examples: `bash` and `python` blocks are run, and `sh` blocks are checked."""

import json
import re
import shlex
import shutil

import pytest

from reidkit.cli.arguments import parse_arguments
from reidkit.data.generated import generated_root
from reidkit.runs.config import load_config
from reidkit.tables.definition import load_table
from support import ROOT, call

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def check(words):
    if "scripts/train.py" in words:
        words = ["reid", "train", *words[words.index("scripts/train.py") + 1 :]]
    if words[0] == "make":
        assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
    elif words[0] == "python":
        assert (ROOT / words[1]).is_file()
    elif words[0] == "reid":
        arguments = parse_arguments(words[1:])
        assert words[1] != "train" or load_config(arguments.config, arguments.overrides)
        assert words[1] != "reproduce" or arguments.list or load_table(arguments.table)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_examples_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(generated_root("generated:16") / "query", "people")
    for folder in ("examples", "docs/results"):
        shutil.copytree(ROOT / folder, folder)
    for language, text in blocks(page):
        if language == "yaml":
            (tmp_path / text.partition("\n")[0].removeprefix("# ")).write_text(text)
        elif language == "python":
            exec(text, {})
        for line in text.splitlines() if language in ("sh", "bash") else ():
            check(words := shlex.split(line, comments=True))
            if language == "bash":
                status, _, err = call(*words[1:])
                assert status == 0, err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / file).exists()
        assert (
            not anchor
            or f"# {anchor.replace('-', ' ')}\n" in (page.parent / file).read_text().lower()
        )


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("docs/results/*.yaml")), ids=lambda path: path.name
)
def test_each_result_has_the_table_that_made_it(path):
    result = json.loads(path.with_suffix(".json").read_text())
    assert [row["name"] for row in result["rows"]] == [
        row.name for row in load_table(str(path)).rows
    ]
