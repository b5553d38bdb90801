"""A CSV of `path,identity,camera,split`, as spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from reidkit.data.config import ReidDataConfig
from reidkit.data.datasets import ReidDataset, Sample
from reidkit.data.layouts.people import canonical, split_by_identity
from reidkit.errors import UserError, suggestion

MAX_BYTES = 2**30
COLUMNS = ("path", "identity", "camera", "split")
SPLITS = ("train", "query", "gallery")
_HEADER_WITHIN = 20


def read(file: Path, config: ReidDataConfig) -> ReidDataset:
    splits: dict[str, list[Sample]] = {}
    lines: dict[tuple[Path, str], int] = {}
    people: dict[Path, str] = {}
    filled: dict[str, bool] = {}
    for line, row in _rows(file):
        where = f"{file}:{line}"
        for column in COLUMNS:
            # Camera and split may be left out, but then from every row.
            required = column in ("path", "identity")
            if filled.setdefault(column, required or bool(row[column])) != bool(row[column]):
                mend = "" if required else " Fill it in every row or in none."
                state = "filled here, but empty above" if row[column] else "empty"
                raise UserError(f"{where}: the {column} is {state}.{mend}")
        split = row["split"].lower()
        if split and split not in SPLITS:
            raise UserError(f"{where}: unknown split '{row['split']}'. {suggestion(split, SPLITS)}")
        path = file.parent / Path(row["path"].replace("\\", "/")).expanduser()
        if not path.is_file():
            raise UserError(f"{where}: {path} does not exist. Paths start at the CSV's folder.")
        if (first := lines.setdefault((path, split), line)) != line:
            raise UserError(f"{where}: {row['path']} is listed on line {first} too.")
        sample = Sample(path, _name(row["identity"], where), _name(row["camera"], where))
        if people.setdefault(path, sample.identity) != sample.identity:
            raise UserError(f"{where}: {row['path']} is also listed as '{people[path]}'.")
        splits.setdefault(split, []).append(sample)
    if not splits:
        raise UserError(f"{file} lists no images.")
    _refuse_near_names(file, set(people.values()))
    ordered = {split: sorted(samples) for split, samples in splits.items()}
    if "" in ordered:
        return split_by_identity(file, ordered[""], config.seed)
    return ReidDataset(file.stem, file, {s: ordered.get(s, []) for s in SPLITS}, "single query")


def _name(cell: str, where: str) -> str:
    """Spreadsheets and data frames write the number 7 as 7.0, and round a long one to 1.2E+11."""
    if re.fullmatch(r"\d([.,]\d+)?[eE][-+]\d+", cell):
        raise UserError(f"{where}: '{cell}' may be rounded. Format the column as text.")
    if re.search(r"[\x00-\x1f]", cell):
        raise UserError(f"{where}: {cell!r} holds a control character.")
    whole, _, decimals = cell.replace(",", ".").partition(".")
    is_whole = whole.removeprefix("-").isdigit() and not decimals.strip("0")
    return canonical(whole if is_whole else cell)


def _refuse_near_names(file: Path, identities: set[str]) -> None:
    spellings: dict[str, str] = {}
    for name in sorted(identities):
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise UserError(
                f"{file}: the identities '{other}' and '{name}' differ only in case. "
                "Spell one person one way, and give two people clearly different names."
            )


def _rows(file: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line number, below the header."""
    if file.stat().st_size > MAX_BYTES:
        raise UserError(f"{file} is larger than {MAX_BYTES >> 30} GiB.")
    try:
        with file.open(encoding="utf-8-sig") as text:
            lines = text.readlines()
    except UnicodeDecodeError:
        raise UserError(f"{file} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    start, delimiter, header = _header(file, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if not any(cells) or [cell.lower() for cell in cells] == header:
                continue
            if any(cells[len(header) :]):
                raise csv.Error(f"more cells than the header has. Quote those with '{delimiter}'")
            row = dict(zip(header, cells, strict=False))
            yield start + reader.line_num, {column: row.get(column, "") for column in COLUMNS}
    except csv.Error as error:
        raise UserError(f"{file}:{start + reader.line_num}: {error}.") from None


def _header(file: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN], start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            if {"path", "identity"} <= set(header):
                _check_header(f"{file}:{number}", header)
                return number, delimiter, header
    raise UserError(f"{file} needs a header row: {','.join(COLUMNS)} (the last two are optional).")


def _check_header(where: str, header: list[str]) -> None:
    """A misspelt optional column would silently change the split or the scoring rule."""
    for column in COLUMNS:
        if header.count(column) > 1:
            raise UserError(f"{where}: the column '{column}' is there twice.")
    absent = [column for column in COLUMNS if column not in header]
    for name in header:
        for column in absent:
            if name and (
                name[:3] == column[:3] or sorted(name) == sorted(column) or column in name
            ):
                raise UserError(f"{where}: unknown column '{name}'. Did you mean '{column}'?")
