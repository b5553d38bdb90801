"""Rewrites the manual's generated sections from the config types and from `docs/results/`."""

import ast
import inspect
import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import bmpp
import padp
import reidkit
from reidkit.config.settings import Settings
from reidkit.reports.table_formats import as_markdown
from reidkit.runs.config import ParsingRun, ReidRun, SuperResolutionRun
from reidkit.tables.definition import Row, Table

DOCS = Path(__file__).resolve().parents[1] / "docs"
SECTION = re.compile(r"(<!-- generated: (\S+) ?(\S*) -->\n).*?(<!-- end -->)", re.DOTALL)
Keys = dict[str, tuple[str, str]]


def markdown(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [names := list(header), ["---"] * len(names), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def meaning(settings: type[Settings], name: str) -> str:
    """The docstring under a field, here or in a base class."""
    for owner in (each for each in settings.__mro__ if issubclass(each, Settings)):
        (definition,) = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for field, below in pairwise(definition.body):
            if ast.unparse(field).startswith(f"{name}:") and isinstance(below, ast.Expr):
                return " ".join(ast.literal_eval(below.value).split())
    raise ValueError(f"{settings.__name__}.{name} has no docstring.")


def keys(settings: type[Settings], prefix: str = "") -> Iterator[tuple[str, tuple[str, str]]]:
    for name, field in settings.model_fields.items():
        if isinstance(field.default, Settings):
            yield from keys(type(field.default), f"{prefix}{name}.")
        elif name != "model":
            default = (
                ""
                if field.is_required() or field.default == ""
                else f"`{json.dumps(field.default).strip(chr(34))}`"
            )
            choices = (
                re.findall(r"'([^']+)'", str(field.annotation))
                if "Literal" in str(field.annotation)
                else []
            )
            listed = f" One of {', '.join(f'`{c}`' for c in choices)}." if len(choices) > 1 else ""
            yield f"{prefix}{name}", (default, meaning(settings, name) + listed)


def key_table(title: str, rows: Keys) -> str:
    return f"### {title}\n\n" + markdown(
        ("key", "default", "meaning"), ((f"`{k}`", *v) for k, v in rows.items())
    )


def config_keys() -> str:
    runs: list[type[Settings]] = [ReidRun, ParsingRun, SuperResolutionRun]
    reid, *others = tasks = [dict(keys(run)) for run in runs]
    shared = {k: v for k, v in reid.items() if all(other.get(k) == v for other in others)}
    tables = [key_table("Every task", shared)]
    for run, own in zip(runs, tasks, strict=True):
        rest = {k: v for k, v in own.items() if k not in shared and k != "task"}
        tables.append(key_table(f"`task: {run.model_fields['task'].default}`", rest))
    for package in (reidkit, padp, bmpp):
        for name in package.__all__:
            rows = dict(keys(getattr(package, name), "model."))
            del rows["model.type"]
            tables.append(
                key_table(f"`type: {package.__name__}:{name.removesuffix('Config')}`", rows)
            )
    return "\n".join(tables)


def table_keys() -> str:
    own = {key: value for key, value in keys(Row) if key not in Table.model_fields}
    return "\n".join([key_table("A table", dict(keys(Table))), key_table("A row", own)])


def run_scores(result: dict[str, Any]) -> str:
    def percent(scores: dict[str, Any], *names: str) -> list[str]:
        return [f"{100 * scores[name]:.2f}" if name in scores else "" for name in names]

    if "mIoU" in result:
        names = ("pixel_accuracy", "mean_accuracy", "mIoU")
        cells = [*percent(result, *names), *percent(result["box_IoU"], *result["box_IoU"])]
        header = [
            "pixel accuracy",
            "mean accuracy",
            "mIoU",
            *(f"box IoU, {p}" for p in result["box_IoU"]),
        ]
        return markdown(header, [cells])
    rows = {f"held-out identities, step {each['step']}": each for each in result["validations"]}
    rows["**test set**"] = result
    rows[f"the {result['with_missing_parts']['queries_scored']} queries with a missing part"] = (
        result["with_missing_parts"]
    )
    columns = ("rank1", "rank5", "rank10", "mAP", "mAP_trapezoid", "mINP")
    header = ["", "rank-1", "rank-5", "rank-10", "mAP", "mAP (trapezoid)", "mINP"]
    missing = ", ".join(f"{part} {share:.2%}" for part, share in result["missing"].items())
    table = markdown(header, ([name, *percent(each, *columns)] for name, each in rows.items()))
    return f"{table}\nMissing parts in query and gallery: {missing}.\n"


def benchmark(result: dict[str, Any]) -> str:
    groups: dict[tuple[str, ...], list[list[object]]] = {}
    for name, figures in result["cases"].items():
        groups.setdefault(tuple(figures), []).append([name, *(f"{v:,}" for v in figures.values())])
    setting = "{hardware}; torch {versions[torch]}; {precision}.\n".format_map(result)
    return "\n".join([setting, *(markdown(["", *units], rows) for units, rows in groups.items())])


def render(kind: str, name: str) -> str:
    if not name:
        return {"config-keys": config_keys, "table-keys": table_keys}[kind]()
    result = json.loads((DOCS / "results" / f"{name}.json").read_text())
    if kind == "table":
        return as_markdown(result).partition("\n\n")[2]
    return {"run": run_scores, "benchmark": benchmark}[kind](result)


def regenerated(text: str) -> str:
    return SECTION.sub(lambda match: f"{match[1]}{render(match[2], match[3])}{match[4]}", text)


if __name__ == "__main__":
    pages = {page: page.read_text(encoding="utf-8") for page in sorted(DOCS.glob("*.md"))}
    stale = {page: new for page, text in pages.items() if (new := regenerated(text)) != text}
    if "--check" in sys.argv:
        sys.exit(f"Run `make docs` for: {', '.join(page.name for page in stale)}" if stale else 0)
    for page, text in stale.items():
        page.write_text(text, encoding="utf-8")
