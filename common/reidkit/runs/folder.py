"""A run folder: who may write it, and whether it holds the run that is asked for."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from reidkit.config.draft import Draft
from reidkit.errors import UserError, blaming, some
from reidkit.files import write_json, write_text
from reidkit.parallel import is_writer, write_once
from reidkit.runs.config import RunConfig
from reidkit.runs.identity import differences
from reidkit.training.progress import CHECKPOINT

CONFIG, INPUTS, METRICS, HISTORY = "config.yaml", "inputs.json", "metrics.json", "history.json"
MODEL = "model.safetensors"
_RESULTS = (CHECKPOINT, MODEL, METRICS)


class _Dumper(yaml.SafeDumper):
    """Writes `[224, 112]` on one line."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)


def read_json(path: Path) -> dict[str, Any]:
    with blaming(f"{path} is damaged"):
        return dict(json.loads(path.read_bytes()))


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def is_finished(self) -> bool:
        return (self.path / METRICS).exists() and (self.path / MODEL).exists()

    @property
    def has_results(self) -> bool:
        return any((self.path / name).exists() for name in _RESULTS)

    @contextmanager
    def locked(self, *, wait: bool = False) -> Iterator[None]:
        if not is_writer():
            yield
            return
        if self.path.is_file():
            raise UserError(f"{self.path} is a file, so it cannot be a run folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(blocking=wait)
        except Timeout:
            raise UserError(f"Another command is at work in {self.path}.") from None
        with held:
            yield

    def refuse_other_config(self, config: RunConfig) -> None:
        """A start that saved nothing may be replaced. Anything else stays as it is."""
        if not (self.path / INPUTS).exists():
            if self.has_results or (self.path / CONFIG).exists():
                raise UserError(f"{self.path} holds files of something else. Choose another --out.")
        elif self.has_results and (
            changes := differences(Draft.read(str(self.path / CONFIG)), config)
        ):
            raise self._other_run(f"with other settings: {some(changes, separator='; ')}")

    def refuse_other_inputs(self, inputs: dict[str, str], *, whole: bool = True) -> None:
        """Unless `whole`, `inputs` are only those known so far."""
        if self.has_results:
            stored = read_json(self.path / INPUTS)
            names = sorted(inputs.keys() | stored.keys() if whole else inputs)
            if changed := [name for name in names if stored.get(name) != inputs.get(name)]:
                raise self._other_run(f"from other inputs: its {' and '.join(changed)} changed")

    def begin(self, config: RunConfig, inputs: dict[str, str]) -> None:
        values = config.model_dump(mode="json")
        write_once(write_json, self.path / INPUTS, inputs)
        write_once(
            write_text,
            self.path / CONFIG,
            yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000),
        )

    def add_evaluation(self, scores: dict[str, Any]) -> Path:
        """Stores scores under the first free number."""
        number = 1
        with FileLock(self.path / ".evaluations.lock"):
            while (path := self.path / f"eval-{number:03}.json").exists():
                number += 1
            write_json(path, scores)
        return path

    def _other_run(self, how: str) -> UserError:
        return UserError(f"{self.path} holds a run made {how}. Choose another --out, or delete it.")
