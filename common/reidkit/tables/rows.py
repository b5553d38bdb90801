"""From a table's row to its config, and from that to its scores."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reidkit.config.draft import Draft
from reidkit.data.images import entries
from reidkit.errors import UserError, some
from reidkit.runs.config import RUN, STAGES, RunConfig
from reidkit.runs.evaluate import evaluate_once
from reidkit.runs.plan import Plan
from reidkit.runs.splits import average, each_split
from reidkit.runs.train import is_finished, obtain
from reidkit.tables.definition import Row

# Other names under which people keep the datasets, without case and punctuation.
_ALIASES = {
    "market1501": ("market", "market1501v150915"),
    "dukemtmc": ("duke", "dukemtmcreid"),
    "cuhk03": ("cuhk03release",),
    "atr": ("humanparsing",),
    "ccp": ("clothingcoparsing",),
}


@dataclass(frozen=True)
class Job:
    """One seed of one row, as plain values, so that another process can take it."""

    row: Row
    overrides: list[str]
    runs: Path
    trust_code: bool
    datasets: dict[str, str] = field(default_factory=dict)
    """The dataset found for each key."""
    lacking: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        row: Row,
        seed: int,
        overrides: list[str],
        root: Path | None,
        runs: Path,
        trust_code: bool,
    ) -> "Job":
        """`overrides` for a stage that this row does not have are passed over."""
        stages = Draft.read(str(row.config), row.set).values
        fitting = [
            o for o in overrides if (top := re.split("[.=]", o)[0]) not in STAGES or stages.get(top)
        ]
        job = cls(row, [*row.set, *fitting], runs, trust_code)
        config = job.config()
        job.overrides.append(f"seed={config.seed + seed}")
        for key, names in row.data.items():
            if not _lacks_root(config, key):
                continue
            paths = (find_dataset(root, name) for name in names.split(" or "))
            if path := next(filter(None, paths), None):
                job.overrides.append(f"{key}={path}")
                job.datasets[key] = path.name
            else:
                job.lacking.append(names)
        return job

    def config(self, *more: str) -> RunConfig:
        return Draft.read(str(self.row.config), [*self.overrides, *more]).check(RUN)

    def plans(self, *more: str) -> list[Plan]:
        config = self.config(*more)
        return [
            Plan.of(each, trust_code=self.trust_code)
            for each in each_split(config).values() or [config]
        ]

    def is_trained(self) -> bool:
        return all(is_finished(plan, self.runs) for plan in self.plans())

    def run(self, device: str) -> dict[str, Any]:
        """The scores, with the first split's folder as `run`. Trains only what is missing."""
        on_device, folders = f"device={device}", []
        for plan in self.plans(on_device):
            if not is_finished(plan, self.runs):
                plan.rehearse()
            folders.append(obtain(plan, self.runs).path)
        each = [evaluate_once(folder, [*self.row.evaluate, on_device]) for folder in folders]
        return (average(each) if len(each) > 1 else each[0]) | {"run": folders[0].name}


def find_dataset(root: Path | None, name: str) -> Path | None:
    """`root`'s folder or CSV of this name, or `root` itself if it has the name."""
    if root is None:
        return None
    if not root.is_dir():
        raise UserError(f"--data: {root} is no folder.")

    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text.lower().removesuffix(".csv"))

    names = (plain(name), *_ALIASES.get(name, ()))
    found = [Path(entry).absolute() for entry in entries(root) if plain(entry.name) in names]
    if len(found) > 1:
        raise UserError(f"--data: {some(found)} could each be {name}. Rename all but one.")
    return found[0] if found else root.absolute() if plain(root.absolute().name) in names else None


def _lacks_root(config: RunConfig, key: str) -> bool:
    """Whether the run or stage that `key` names is to be trained here, and has no data yet."""
    for role in key.split(".")[:-2]:
        if not isinstance(stage := config.stages().get(role), RunConfig):
            return False
        config = stage
    return config.data.root is None
