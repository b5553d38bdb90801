"""A config before it is checked: files and overrides laid over each other, key by key."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from reidkit.config.yaml_files import (
    MAX_DEPTH,
    MAX_VALUES,
    find_config,
    parse,
    parse_file,
    scalar,
    value_of,
)
from reidkit.errors import UserError, some

Key = tuple[str, ...]


class Draft:
    """Nested values, each remembering the file and line that set it."""

    def __init__(self, values: Mapping[str, Any] | None = None, origin: str = "") -> None:
        self.values: dict[str, Any] = deepcopy(dict(values or {}))
        self._origins: dict[Key, str] = {(): origin}
        self._keys_read = 0

    @classmethod
    def read(cls, name: str, overrides: Iterable[str] = ()) -> "Draft":
        path = find_config(name)
        draft = cls(origin=str(path))
        draft._merge((), parse_file(path), (path,))
        return draft.override(overrides)

    def override(self, overrides: Iterable[str]) -> "Draft":
        """Applies `a.b=value` arguments in order."""
        for override in overrides:
            name, text = key_of(override), override.partition("=")[2].lstrip()
            origin = f"override '{override}'"
            if "=" not in override or not name:
                raise UserError(
                    f"{origin} must have the form key=value, such as optimizer.lr=1e-3."
                )
            key = tuple(name.split("."))
            node = parse(text, origin) if text.startswith(("[", "{", "'", '"')) else None
            if key[-1] == "base":
                self._inherit(key[:-1], text, origin, ())
            elif isinstance(node, yaml.MappingNode):
                self._merge(key, node, (), origin)
            else:
                self._set(key, value_of(node, origin) if node else scalar(text), origin, Path())
        return self

    def check[Checked](self, schema: TypeAdapter[Checked]) -> Checked:
        try:
            return schema.validate_python(self.values)
        except ValidationError as error:
            # A stage repeats the faults of the values that it takes from its run.
            errors = {
                (str(e["loc"][-1:]), e["msg"], repr(e["input"])): e
                for e in sorted(error.errors(), key=lambda e: -len(e["loc"]))
            }
            faults = [self._explain(each) for each in errors.values()]
            raise UserError(some(faults, separator="\n")) from None

    def _merge(
        self, at: Key, section: yaml.MappingNode, files: tuple[Path, ...], origin: str = ""
    ) -> None:
        """Lays `section` over the values at `at`. `files` is the chain of bases that led here."""
        first_lines: dict[str, int] = {}
        for name, node in sorted(section.value, key=lambda item: item[0].value != "base"):
            line = name.start_mark.line + 1
            where = f"{files[-1]}:{line}" if files else origin
            if not isinstance(name, yaml.ScalarNode):
                raise UserError(f"{where}: a key must be a plain name.")
            key = (*at, *name.value.split("."))
            self._keys_read += 1
            if self._keys_read > MAX_VALUES or len(key) > MAX_DEPTH:
                raise UserError(f"{where}: more than {MAX_VALUES:,} keys or {MAX_DEPTH} levels.")
            if name.value in first_lines:
                first = first_lines[name.value]
                raise UserError(f"{where}: {'.'.join(key)}: duplicate key, first on line {first}.")
            first_lines[name.value] = line
            if isinstance(node, yaml.MappingNode):
                self._origins[key] = where
                self._merge(key, node, files, origin)
            elif key[-1] == "base":
                self._inherit(key[:-1], str(value_of(node, where)), where, files)
            elif node.value == "":  # As when a section's lines are all commented out.
                self._set(key, {}, where, Path(), keep_section=True)
            else:
                self._set(key, value_of(node, where), where, _folder(files))

    def _inherit(self, at: Key, name: str, origin: str, files: tuple[Path, ...]) -> None:
        """Starts the section at `at` afresh from another config."""
        try:
            path = find_config(name, _folder(files))
        except UserError as error:
            raise UserError(f"{origin}: base: {error}") from None
        if any(path.samefile(file) for file in files) or len(files) > MAX_DEPTH:
            raise UserError(f"{origin}: base: {path} inherits from itself.")
        if at:
            self._set(at, {}, origin, Path())
        else:
            self.values.clear()
        self._merge(at, parse_file(path), (*files, path))

    def _set(
        self, key: Key, value: Any, origin: str, folder: Path, *, keep_section: bool = False
    ) -> None:
        section = self.values
        for depth, name in enumerate(key[:-1], start=1):
            if not isinstance(section.get(name), dict):
                section[name] = {}
                self._origins.setdefault(key[:depth], origin)
            section = section[name]
        if key[-1] == "type" and ".py:" in str(value):
            value = str((folder / Path(value).expanduser()).absolute())
        if not (keep_section and isinstance(section.get(key[-1]), dict)):
            section[key[-1]] = value
        self._origins[key] = origin

    def _explain(self, error: ErrorDetails) -> str:
        key = tuple(str(part + 1) if isinstance(part, int) else part for part in error["loc"])
        key = key[:-1] if key and key[-1].isdigit() and error["type"] != "fault" else key
        message = error["msg"].removeprefix("Input ").removeprefix("Value error, ")
        if error["type"] == "fault":
            key = (*key, *error["ctx"]["key"].split("."))
        elif error["type"] == "missing":
            message = "is missing." if len(key) == len(error["loc"]) else "has too few items."
        elif error["input"] == {}:
            message = "has no value."
        elif error["type"] == "model_type":
            message = f"should be a section of keys, not {error['input']!r}."
        else:
            message = f"{message.replace('tuple', 'list')}, not {error['input']!r}."
        known = next(key[:n] for n in range(len(key), -1, -1) if key[:n] in self._origins)
        return f"{self._origins[known]}: {'.'.join(key)}: {message}"


def _folder(files: tuple[Path, ...]) -> Path:
    return files[-1].parent if files else Path()


def key_of(override: str) -> str:
    """`a.b` of `a.b=value`."""
    return override.partition("=")[0].strip()


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every `a.b` key with its value."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
