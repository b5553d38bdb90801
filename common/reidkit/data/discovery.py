"""Recognising a dataset at, or a few folders below, the path that a user gives."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from reidkit.data.config import DataConfig, ParsingDataConfig, ReidDataConfig
from reidkit.data.datasets import Dataset, ParsingDataset, ReidDataset, Sample, draw_split, tenth
from reidkit.data.generated import generated_root
from reidkit.data.images import entries, gather_images, is_image, subfolders
from reidkit.data.layouts import ccp, cuhk03, label_folders, market, msmt17, people, table
from reidkit.errors import UserError, some

MAX_DEPTH = 3
MAX_FOLDERS = 20_000


class Layout(NamedTuple):
    holds: Callable[[Path], bool]
    read: Callable[[Path, Any], Any]


_REID = (
    Layout(market.holds, market.read),
    Layout(msmt17.holds, msmt17.read),
    Layout(cuhk03.holds, cuhk03.read),
    Layout(people.holds_split, people.read_split),
)
_PARSING = (
    Layout(ccp.holds, ccp.read),
    Layout(label_folders.holds_lip, label_folders.read_lip),
    Layout(label_folders.holds_atr, label_folders.read_atr),
    Layout(label_folders.holds_own, label_folders.read_own),
)


_remembered: ContextVar[Callable[[ReidDataConfig], ReidDataset]] = ContextVar("remembered")


@contextmanager
def listing_once() -> Iterator[None]:
    """For a short look at many runs: inside, they share each re-ID dataset's list of files."""
    token = _remembered.set(lru_cache(maxsize=32)(_read_reid))
    try:
        yield
    finally:
        _remembered.reset(token)


def find_reid(config: ReidDataConfig) -> ReidDataset:
    return _remembered.get(_read_reid)(config)


def _read_reid(config: ReidDataConfig) -> ReidDataset:
    root = _root(config)
    if root.is_file() and root.name != cuhk03.MAT:
        return table.read(root, config)
    root = root if root.is_dir() else root.parent
    if found := _search(root, _REID):
        dataset: ReidDataset = found[1].read(found[0], config)
        return dataset
    if found := _search(root, _PARSING):
        raise UserError(f"{found[0]} is a parsing dataset, but this needs a re-ID dataset.")
    return people.read_unsplit(_identity_folders(root), config)


def find_parsing(config: ParsingDataConfig) -> ParsingDataset:
    root = _root(config)
    if not root.is_dir() or not (found := _search(root, _PARSING)):
        raise UserError(
            f"{root} holds no parsing dataset. Expected CCP, LIP, ATR, or the folders images/ "
            "and labels/."
        )
    dataset: ParsingDataset = found[1].read(found[0], config)
    return dataset


def find_images(config: DataConfig) -> Dataset:
    """Any folder of images. Of a known dataset, only those that it trains on."""
    root = _root(config)
    if root.is_dir() and _search(root, _REID):
        paths = find_reid(ReidDataConfig(root=str(root))).paths("train")
    elif root.is_dir() and _search(root, _PARSING):
        paths = find_parsing(ParsingDataConfig(root=str(root))).paths("train")
    else:
        paths = gather_images([root])
    samples = [Sample(path) for path in paths]
    splits = draw_split(samples, config.seed, test=min(100, tenth(samples)))
    return Dataset(root.name, root, splits, f"images held out with seed {config.seed}")


def is_parsing(path: str) -> bool:
    root = _root(DataConfig(root=path))
    found = root.is_dir() and _search(root, _REID + _PARSING)
    return bool(found and found[1] in _PARSING)


def _root(config: DataConfig) -> Path:
    if config.root is None:
        raise UserError("No dataset is named.")
    if config.root.startswith("generated"):
        return generated_root(config.root)
    if not (root := Path(config.root)).exists():
        raise UserError(f"{root} does not exist.")
    return root


def _search(root: Path, layouts: Sequence[Layout]) -> tuple[Path, Layout] | None:
    """The one dataset that is nearest below `root`."""
    level = [root]
    for _ in range(MAX_DEPTH + 1):
        matches = (
            (folder, next((layout for layout in layouts if layout.holds(folder)), None))
            for folder in level[:MAX_FOLDERS]
        )
        found = [(folder, layout) for folder, layout in matches if layout]
        if len({folder.resolve() for folder, _ in found}) > 1:
            raise UserError(
                f"{root} holds several datasets. Name one: {some([f for f, _ in found])}."
            )
        if found:
            return found[0]
        level = [sub for folder in level[:MAX_FOLDERS] for sub in subfolders(folder)]
    return None


def _identity_folders(root: Path) -> Path:
    """The folder whose subfolders are people, below any that merely wrap it."""
    folder = root
    for _ in range(MAX_DEPTH):
        if len(subs := subfolders(folder)) != 1:
            break
        folder = subs[0]
    subs = subfolders(folder)
    with_images = sum(any(is_image(entry.name) for entry in entries(sub)) for sub in subs)
    named = any(market.NAME.match(entry.name) and entry.is_file() for entry in entries(folder))
    if not named and (len(subs) < 2 or with_images * 2 < len(subs)):
        tables = [entry.path for entry in entries(root) if entry.name.lower().endswith(".csv")]
        raise UserError(
            f"{root} holds no re-ID dataset. Expected Market-1501, DukeMTMC-reID, CUHK03, MSMT17, "
            "the folders train/, query/ and gallery/, one folder for each identity, or a CSV."
            + (f" To use {tables[0]}, name that file." if tables else "")
        )
    return folder
