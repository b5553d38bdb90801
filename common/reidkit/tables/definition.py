"""A table as its YAML gives it. Imports no torch."""

import json
from collections.abc import Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from reidkit.config.draft import Draft, key_of
from reidkit.config.settings import Settings, fault
from reidkit.config.yaml_files import SHIPPED, find_config, read_plain, scalar
from reidkit.errors import UserError, suggestion

MAX_ROWS = 1_000
_SCORING_KEYS = ("test.flip", "test.rerank", "test.occlude")

Figure = Literal["losses", "cmc", "masks", "rdn", "matches"]


def _listed(value: object) -> object:
    """One override may stand alone, and a key with nothing under it has none."""
    if isinstance(value, str):
        return (value,) if value else ()
    if not isinstance(value, tuple) or not all(isinstance(each, str) for each in value):
        raise ValueError("should be a list of key=value, such as [train.steps=100]")
    return value


def _figure(value: object) -> object:
    """Copied from a paper, a number may come quoted or with its per cent sign."""
    return scalar(value.removesuffix("%").strip()) if isinstance(value, str) else value


Overrides = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Runs(Settings):
    """What a table says for all its rows, and a row for itself."""

    config: str | None = None
    """A YAML file relative to the table, or a shipped name."""
    data: dict[str, str] = {}
    """For each `data.root` key, the datasets that may fill it, such as `atr or ccp`."""
    set: Overrides = ()
    """Overrides for training. As on the command line, their paths start at the working folder."""
    evaluate: Overrides = ()
    """Overrides for scoring the trained run again."""

    @model_validator(mode="after")
    def _fills_roots(self) -> Self:
        if others := [key for key in self.data if key.split(".")[-2:] != ["data", "root"]]:
            raise fault("data", f"takes keys such as data.root, not '{others[0]}'.")
        return self


class Row(Runs):
    name: str
    """The first cell."""
    paper: dict[str, Annotated[float | str, BeforeValidator(_figure)]] = {}
    """The paper's value in each column, in per cent."""
    quoted: bool = False
    """Another's method, which is not run."""
    layers: dict[str, str] = {}
    """For a table of shapes: the module whose output, or with `<` input, fills each column."""
    note: str = ""
    """Shown in its last cell."""

    def with_overrides(self, overrides: Sequence[str]) -> Self:
        """Those that change only how a model is scored need no training of their own."""
        scoring = tuple(o for o in overrides if key_of(o) in _SCORING_KEYS)
        training = tuple(o for o in overrides if o not in scoring)
        return self.model_copy(
            update={"set": self.set + training, "evaluate": scoring + self.evaluate}
        )


class Table(Runs):
    title: str
    """Its heading."""
    note: str = ""
    """Shown under the table."""
    columns: dict[str, str] = Field(min_length=1)
    """Each heading with its key in `metrics.json`, such as `validation.mAP`."""
    rows: tuple[Row, ...] = ()
    """Each may also have its own `config`, `data`, `set`, `evaluate` and `note`."""
    sweep: dict[str, list[Any]] = {}
    """Values for some keys. Each combination becomes a row, ranked by validation mAP."""
    figures: tuple[Figure, ...] = ()
    """What to draw. Pictures show the last row that ran, without its `evaluate`."""
    identities: int = 751
    """For a table of shapes: the classes of the softmax."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        swept = prod(map(len, self.sweep.values())) if self.sweep else 0
        if not 0 < len(self.rows) + swept <= MAX_ROWS:
            raise fault("rows", f"a table needs from 1 to {MAX_ROWS:,} rows.")
        if self.sweep and not all(key.startswith("validation.") for key in self.columns.values()):
            raise fault("columns", "a sweep shows only `validation.` scores, never the test set's.")
        for row in self.all_rows():
            if not (row.quoted or row.config):
                raise fault("config", f"the row '{row.name}' needs one.")
            if unknown := [name for name in (*row.paper, *row.layers) if name not in self.columns]:
                nearest = suggestion(unknown[0], self.columns)
                raise fault("rows", f"'{row.name}' has no column '{unknown[0]}'. {nearest}")
        return self

    def has_several_datasets(self, key: str) -> bool:
        return len({(self.data | row.data).get(key) for row in self.rows} - {None}) > 1

    def all_rows(self) -> list[Row]:
        """With the sweep spelt out, and the table's settings under each row's own."""
        choices = [[_override(key, each) for each in values] for key, values in self.sweep.items()]
        combinations = product(*choices) if choices else ()
        swept = [Row(name=" ".join(each)).with_overrides(each) for each in combinations]
        return [
            row.model_copy(
                update={
                    "config": row.config or self.config,
                    "data": self.data | row.data,
                    "set": self.set + row.set,
                    "evaluate": self.evaluate + row.evaluate,
                }
            )
            for row in (*self.rows, *swept)
        ]


def _override(key: str, value: object) -> str:
    return f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"


def shipped_tables() -> list[str]:
    return sorted(path.stem for path in (SHIPPED / "tables").glob("*.yaml"))


def load_table(name: str) -> Table:
    path = Path(name) if Path(name).is_file() else SHIPPED / "tables" / f"{name}.yaml"
    if not path.is_file():
        raise UserError(
            f"'{name}' is no file and no shipped table. {suggestion(name, shipped_tables())}"
        )
    table = Draft(read_plain(path, ("title", "name", "note")), str(path)).check(TypeAdapter(Table))

    def located(config: str | None) -> str | None:
        return config and str(find_config(config, path.parent).absolute())

    rows = tuple(row.model_copy(update={"config": located(row.config)}) for row in table.rows)
    return table.model_copy(update={"config": located(table.config), "rows": rows})
