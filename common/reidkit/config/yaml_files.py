"""Finding a YAML file, and reading its values as people mean them."""

import re
from collections.abc import Container
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from reidkit.errors import UserError, suggestion

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000
MAX_DEPTH = 16

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the configs inside the package; a checkout keeps them at its top.
SHIPPED = (
    _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"
)

_INTEGER = re.compile(r"[-+]?\d+(_\d+)*")
_REAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("null", "~"), None),
}


def find_config(name: str, beside: Path = Path()) -> Path:
    """A file relative to `beside`, or else a shipped config such as `padp/market1501`."""
    given = beside / Path(name).expanduser()
    if given.is_file():
        return given
    shipped = {
        path.relative_to(SHIPPED).with_suffix("").as_posix(): path
        for path in SHIPPED.rglob("*.yaml")
    }
    short = name.removeprefix("configs/").removesuffix(".yaml")
    if short not in shipped:
        raise UserError(f"'{name}' is no file and no shipped config. {suggestion(short, shipped)}")
    return shipped[short]


def parse(text: str | bytes, origin: str) -> yaml.Node | None:
    if len(text) > MAX_BYTES:
        raise UserError(f"{origin} is larger than {MAX_BYTES // 1024} KiB, so it is no config.")
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.reader.ReaderError as error:
        raise UserError(f"{origin} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        mend = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        if error.problem_mark and "\xa0" in (error.problem_mark.buffer or ""):
            mend += " The file holds a non-breaking space."
        raise UserError(f"{origin}{line}: not valid YAML: {error.problem}.{mend}") from None
    except RecursionError:
        raise UserError(f"{origin} is nested too deeply.") from None
    return node


def parse_file(path: Path) -> yaml.MappingNode:
    with path.open("rb") as file:
        node = parse(file.read(MAX_BYTES + 1), str(path))
    if not isinstance(node, yaml.MappingNode):
        raise UserError(f"{path} must hold lines of `key: value`.")
    return node


def read_plain(path: Path, verbatim: Container[str] = ()) -> dict[str, Any]:
    """A file's values, with no `base` and no dotted keys. Those of `verbatim` keys stay text."""
    seen = count()

    def plain(node: yaml.Node, depth: int) -> Any:
        where = f"{path}:{node.start_mark.line + 1}"
        if next(seen) > MAX_VALUES or depth > MAX_DEPTH:
            raise UserError(f"{where}: more than {MAX_VALUES:,} values or {MAX_DEPTH} levels.")
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, depth + 1) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            return value_of(node, where)
        values = {}
        for name, item in node.value:
            if (key := str(name.value)) in values:
                raise UserError(f"{path}:{name.start_mark.line + 1}: {key}: duplicate key.")
            is_text = key in verbatim and isinstance(item, yaml.ScalarNode)
            values[key] = item.value if is_text else plain(item, depth + 1)
        return values

    return dict(plain(parse_file(path), 0))


def scalar(text: str) -> Any:
    """Unlike YAML 1.1, reads `1e-3` as a number, and `010` and `1:30` as neither 8 nor 90."""
    if len(text) < 40 and _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text):
        number = float(text)
        return int(number) if "e" in text.lower() and number.is_integer() else number
    return _WORDS.get(text.lower(), text)


def value_of(node: yaml.Node, origin: str) -> Any:
    """A scalar, or a flat list of them."""
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    scalars = [item for item in items if isinstance(item, yaml.ScalarNode)]
    if len(scalars) < len(items):
        raise UserError(f"{origin}: a list may hold only plain values.")
    values = [item.value if item.style else scalar(item.value) for item in scalars]
    return values if isinstance(node, yaml.SequenceNode) else values[0]
