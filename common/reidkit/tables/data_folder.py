"""The datasets in the `--data` folder, known by their names."""

import re
from pathlib import Path

from reidkit.data.images import entries
from reidkit.errors import UserError, some

# Other names under which people keep the datasets, without case and punctuation.
_ALIASES = {
    "market1501": ("market", "market1501v150915"),
    "dukemtmc": ("duke", "dukemtmcreid"),
    "cuhk03": ("cuhk03release",),
    "atr": ("humanparsing",),
    "ccp": ("clothingcoparsing",),
}


def find_dataset(root: Path | None, name: str) -> Path | None:
    """`root`'s folder or CSV of this name, or `root` itself if it has the name."""
    if root is None:
        return None
    if not root.is_dir():
        raise UserError(f"--data: {root} is no folder.")
    found = [Path(entry).absolute() for entry in entries(root) if is_named(Path(entry), name)]
    if len(found) > 1:
        raise UserError(f"--data: {some(found)} could each be {name}. Rename all but one.")
    return found[0] if found else root.absolute() if is_named(root.absolute(), name) else None


def is_named(path: Path, dataset: str) -> bool:
    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text.lower().removesuffix(".csv"))

    return plain(path.name) in (plain(dataset), *_ALIASES.get(dataset, ()))
