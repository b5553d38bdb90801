"""A table's result as Markdown, CSV, LaTeX and HTML. Names and notes stay text in each."""

import csv
import io
import re
from collections.abc import Iterable
from html import escape
from typing import Any

from PIL import Image

from reidkit.reports.page import figure, page

Result = dict[str, Any]
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
}


def grid(result: Result, *, spread_apart: bool = False) -> list[list[str]]:
    """The header and the rows: for each column the paper's value, ours, and the difference."""
    rows, kinds = result["rows"], {}
    for column in result["columns"]:
        compared = any(column in row["paper"] for row in rows)
        kinds[column] = ["paper", "ours", "diff"] if compared else ["ours"]
        kinds[column] += ["spread"] * (spread_apart and result["seeds"] > 1)
    header = [f"{c} {kind}" if len(own) > 1 else c for c, own in kinds.items() for kind in own]
    lines = [["", *header, "notes"]]
    for row in rows:
        cells = {column: _cells(row, column, spread_apart) for column in kinds}
        values = [cells[column].get(kind, "") for column, own in kinds.items() for kind in own]
        lines.append([row["name"], *values, _notes(row, result["seeds"])])
    return [[" ".join(cell.split()) for cell in line] for line in lines]


def _cells(row: Result, column: str, spread_apart: bool) -> dict[str, str]:
    values = {
        kind: row[kind][column]
        for kind in ("paper", "ours", "spread")
        if column in row.get(kind, ())
    }
    cells = {kind: v if isinstance(v, str) else f"{v:.2f}" for kind, v in values.items()}
    if "spread" in cells and not spread_apart:
        cells["ours"] += f" ± {cells['spread']}"
    if "paper" in values and "ours" in values:
        paper, ours = values["paper"], values["ours"]
        is_text = isinstance(paper, str) or isinstance(ours, str)
        cells["diff"] = (
            ("same" if paper == ours else "differs") if is_text else f"{ours - paper:+.2f}"
        )
    return cells


def _notes(row: Result, seeds: int) -> str:
    notes = ["quoted"] * row["quoted"]
    if "failed" in row:
        ran = len(row.get("seeds", ()))
        notes.append(f"{f'{ran} of {seeds} seeds ran' if ran else 'not run'}: {row['failed']}")
    if "splits_averaged" in row:
        notes.append(f"mean over {row['splits_averaged']} of 20 splits")
    if "nonstandard" in row:
        notes.append(f"NOT the standard {row['dataset']}")
    return "; ".join(filter(None, [*notes, row["note"]]))


def footnotes(result: Result) -> list[str]:
    """How our figures were made."""
    ran = [row for row in result["rows"] if "hardware" in row]
    facts = [
        *(f"{row['dataset']}: {row['protocol']}." for row in ran),
        *(
            f"{key.partition('.')[0]} data: {name}."
            for row in ran
            for key, name in row["stage_data"].items()
        ),
        *(f"Seed {' and '.join(map(str, row['seeds']))} on {row['hardware']}." for row in ran),
        *["± is the sample standard deviation over the seeds."]
        * (bool(ran) and result["seeds"] > 1),
    ]
    changed = f"Every row ran with: {' '.join(result['overrides'])}" if result["overrides"] else ""
    return [
        " ".join(line.split())
        for line in (
            result["note"],
            " ".join(dict.fromkeys(facts)),
            changed,
            *result.get("empty", ()),
        )
        if line
    ]


def as_markdown(result: Result, heading: str = "# ") -> str:
    def text(cell: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", cell)

    header, *rows = ([text(cell) for cell in line] for line in grid(result))
    lines = [header, ["---", *["--:"] * (len(header) - 2), "---"], *rows]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    title = heading + text(" ".join(result["title"].split()))
    return "\n\n".join([title, table, *map(text, footnotes(result))]) + "\n"


def as_csv(result: Result) -> str:
    def text(cell: str) -> str:
        """A spreadsheet would take these for formulas."""
        is_formula = cell.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[-+][\d.]+", cell)
        return f"'{cell}" if is_formula else cell

    contents = io.StringIO()
    csv.writer(contents).writerows([map(text, line) for line in grid(result, spread_apart=True)])
    return contents.getvalue()


def as_latex(result: Result) -> str:
    """The rows' notes stand under the table, since a cell would not wrap them."""

    def text(cell: str) -> str:
        return "".join(_LATEX.get(sign, sign) for sign in cell).replace("--", "-{}-")

    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    header, *rows = grid(result)
    notes = dict.fromkeys(row[-1] for row in rows if row[-1])
    marks = {note: rf"\textsuperscript{{{number}}}" for number, note in enumerate(notes, 1)}
    under = [*map(text, footnotes(result)), *(mark + text(note) for note, mark in marks.items())]
    stacked = (r"\\".join(map(text, cell.rsplit(maxsplit=1))) for cell in header[1:-1])
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{text(' '.join(result['title'].split()))}}}\smallskip",
        rf"\sbox0{{\small\tabcolsep=4pt\begin{{tabular}}{{l{'r' * len(header[1:-1])}}}",
        r"\hline",
        line(["", *(rf"\shortstack[r]{{\strut {cell}\strut}}" for cell in stacked)]),
        r"\hline",
        *(line([text(name) + marks.get(note, ""), *map(text, own)]) for name, *own, note in rows),
        r"\hline",
        r"\end{tabular}}",
        r"\providecommand\resizebox[3]{#3}% Without graphicx, a wide table stays wide.",
        r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
        r"\par\smallskip\footnotesize\raggedright",
        *(rf"{note}\par" for note in under),
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def as_html(result: Result, figures: Iterable[tuple[Image.Image, str]]) -> str:
    def line(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>\n"

    header, *rows = grid(result)
    table = (
        f"<table><thead>{line(header, 'th')}</thead>{''.join(line(r, 'td') for r in rows)}</table>"
    )
    notes = (f"<p>{escape(note)}</p>" for note in footnotes(result))
    return page(result["title"], "\n".join([table, *notes, *(figure(*each) for each in figures)]))
