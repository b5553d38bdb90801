"""From a table's row to its config, and from that to its scores."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reidkit.config.draft import Draft, key_of
from reidkit.errors import UserError
from reidkit.runs.config import RUN, STAGES, RunConfig
from reidkit.runs.evaluate import evaluate_once, refuse_training_keys
from reidkit.runs.folder import METRICS, read_json
from reidkit.runs.plan import Plan
from reidkit.runs.splits import average, each_split
from reidkit.runs.train import is_finished, obtain
from reidkit.tables.data_folder import find_dataset, is_named
from reidkit.tables.definition import Row, Table
from reidkit.tasks.reid import ReidTask


@dataclass(frozen=True)
class Request:
    """What the command line says for all rows."""

    root: Path | None
    out: Path | None
    overrides: list[str]
    seeds: int
    trust_code: bool

    @property
    def runs(self) -> Path:
        return (self.out or Path()) / "runs"

    def jobs(self, table: Table, row: Row) -> list["Job"]:
        seeds = range(0 if row.quoted else 1 if row.layers else self.seeds)
        return [Job.of(table, row, seed, self) for seed in seeds]


@dataclass(frozen=True)
class Job:
    """One seed of one row, as plain values, so that another process can take it."""

    row: Row
    overrides: list[str]
    request: Request
    keys: tuple[str, ...]
    """Those of the scores that the table shows."""
    is_ranked: bool
    datasets: dict[str, str] = field(default_factory=dict)
    """The dataset found for each key."""
    lacking: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, row: Row, seed: int, request: Request) -> "Job":
        """The request's overrides for a stage that this row does not have are passed over."""
        sections = Draft.read(str(row.config), row.set).values
        absent = [role for role in STAGES if not sections.get(role)]
        fitting = [o for o in request.overrides if key_of(o).partition(".")[0] not in absent]
        own_keys = set(map(key_of, row.set))
        row = row.with_overrides(fitting)
        job = cls(row, list(row.set), request, tuple(table.columns.values()), bool(table.sweep))
        config = job.config()
        if row.evaluate:  # Names a mistake now, and not after the training.
            refuse_training_keys(row.evaluate)
            job.config(*row.evaluate)
        job.overrides.append(f"seed={config.seed + seed}")
        for key, names in row.data.items():
            if not (stage := _stage_to_train(config, key)):
                continue
            wanted, root = names.split(" or "), stage.data.root
            # One root cannot serve rows that stand for different datasets.
            if root and (
                key in own_keys
                or any(is_named(Path(root), name) for name in wanted)
                or not table.has_several_datasets(key)
            ):
                continue
            paths = (find_dataset(request.root, name) for name in wanted)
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
        plans = [
            Plan.of(each, trust_code=self.request.trust_code)
            for each in each_split(config).values() or [config]
        ]
        task = plans[0].task
        if self.is_ranked and isinstance(task, ReidTask) and not task.holds_people_out:
            raise UserError("a sweep needs data.validation_identities")
        if self.is_ranked and not task.validates:
            raise UserError("a sweep needs data.validation_images")
        return plans

    def is_trained(self) -> bool:
        plans = self.plans()  # Also with no `out`, since it names what would fail.
        return bool(self.request.out) and all(is_finished(p, self.request.runs) for p in plans)

    def run(self, device: str) -> dict[str, Any]:
        """The scores, with the first split's folder as `run`. Trains only what is missing."""
        folders, where = [], self.where(device)
        for plan in self.plans(f"device={device}"):
            if not is_finished(plan, self.request.runs):
                plan.rehearse()
            folders.append(obtain(plan, self.request.runs).path)
        each = [self._scores(folder, where) for folder in folders]
        return (average(each) if len(each) > 1 else each[0]) | {"run": folders[0].name}

    def where(self, device: str) -> list[str]:
        """Overrides for opening its run, whose data and code may have moved since the training."""
        config = self.config()
        return [
            f"device={device}",
            f"data.root={config.data.root}",
            f"model.type={config.model.type}",
        ]

    def _scores(self, run: Path, where: list[str]) -> dict[str, Any]:
        """`validation` scores the held-out identities under the row's settings, as the test is."""

        def scored(*more: str) -> dict[str, Any]:
            return evaluate_once(run, [*self.row.evaluate, *more], where)

        of_validation = [key.startswith("validation.") for key in self.keys]
        if not any(of_validation) or "mAP" not in read_json(run / METRICS).get("validation", ()):
            return scored()
        held = scored("test.split=validation")
        scores = held if all(of_validation) else scored()
        return scores | {"validation": held.get("validation", {}) | held}


def _stage_to_train(config: RunConfig, key: str) -> RunConfig | None:
    """The run or stage whose `data.root` is `key`, unless it is finished or not needed."""
    for role in key.split(".")[:-2]:
        if not isinstance(stage := config.stages().get(role), RunConfig):
            return None
        config = stage
    return config
