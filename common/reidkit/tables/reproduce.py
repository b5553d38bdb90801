"""Running a table, and gathering its results as plain data."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev

from reidkit.config.draft import flatten
from reidkit.errors import UserError
from reidkit.files import write_json, write_text
from reidkit.reports.pictures import save_png
from reidkit.reports.table_formats import Result, as_csv, as_html, as_latex, as_markdown
from reidkit.tables.definition import Row, Table
from reidkit.tables.figures import draw_figures
from reidkit.tables.rows import Job
from reidkit.tables.shapes import layer_shapes
from reidkit.tables.workers import Outcome, run_jobs

_FACTS = ("dataset", "protocol", "nonstandard", "splits_averaged", "steps", "hardware", "run")


@dataclass(frozen=True)
class Request:
    root: Path | None
    out: Path | None
    overrides: list[str]
    seeds: int
    devices: list[str]
    trust_code: bool

    @property
    def runs(self) -> Path:
        return (self.out or Path()) / "runs"

    def jobs(self, row: Row) -> list[Job]:
        seeds = range(0 if row.quoted else 1 if row.layers else self.seeds)
        return [
            Job.of(row, s, self.overrides, self.root, self.runs, self.trust_code) for s in seeds
        ]


def plan_table(table: Table, request: Request) -> tuple[Result, str]:
    """What `reproduce` would do."""
    plan = []
    for row in table.all_rows():
        jobs = request.jobs(row)
        if not jobs or row.layers:
            state = "needs no training" if jobs else "quoted"
        elif jobs[0].lacking:
            state = _lacking(jobs[0])
        else:
            try:
                left = sum(not (request.out and job.is_trained()) for job in jobs)
                state = f"{left} of {len(jobs)} seeds to train" if left else "trained"
                state += "".join(f"; {key} is {name}" for key, name in jobs[0].datasets.items())
            except UserError as error:
                state = f"would fail: {error}"
        plan.append({"name": row.name, "state": state})
    return {"rows": plan}, "\n".join([table.title, *(f"  {r['name']}: {r['state']}" for r in plan)])


def reproduce(table: Table, name: str, request: Request) -> tuple[Result, str]:
    assert request.out
    rows = [(row, request.jobs(row)) for row in table.all_rows()]
    trained = [job for row, jobs in rows for job in jobs if not row.layers and not job.lacking]
    outcomes = iter(run_jobs(trained, request.devices))

    def outcome(job: Job) -> Outcome:
        if job.row.layers:
            return layer_shapes(job.config(), table.identities, job.row.layers)
        return _lacking(job) if job.lacking else next(outcomes)

    results = [_row_result(table, row, jobs, [outcome(job) for job in jobs]) for row, jobs in rows]
    if table.sweep:
        results.sort(key=lambda row: -row.get("validation_mAP", -1))
    result = {
        "title": table.title,
        "note": table.note,
        "columns": list(table.columns),
        "overrides": request.overrides,
        "seeds": request.seeds,
        "rows": results,
    }
    write_json(request.out / f"{name}.json", result)
    for suffix, render in (("md", as_markdown), ("csv", as_csv), ("tex", as_latex)):
        write_text(request.out / f"{name}.{suffix}", render(result))
    figures = draw_figures(table.figures, results, request.runs)
    for kind, (image, _) in figures.items():
        save_png(image, request.out / f"{name}-{kind}.png")
    write_text(page := request.out / f"{name}.html", as_html(result, figures.values()))
    return result, f"{as_markdown(result)}\nSee {page}"


def _lacking(job: Job) -> str:
    return f"needs {', and '.join(job.lacking)} in the --data folder"


def _row_result(table: Table, row: Row, jobs: list[Job], outcomes: list[Outcome]) -> Result:
    result: Result = {"name": row.name, "note": row.note, "paper": row.paper, "quoted": row.quoted}
    runs = [outcome for outcome in outcomes if isinstance(outcome, dict)]
    if reasons := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        result["failed"] = reasons[0]
    if not runs or row.layers:
        return result | {"ours": runs[0] if runs else {}}
    flat = [dict(flatten(run)) for run in runs]
    values = {
        column: [run[key] * (100 if _is_share(key) else 1) for run in flat]
        for column, key in table.columns.items()
        if all(isinstance(run.get(key), int | float) for run in flat)
    }
    if table.sweep and "validation.mAP" not in flat[0]:
        result["failed"] = "a sweep needs data.validation_identities"
    elif table.sweep:
        result["validation_mAP"] = mean(run["validation.mAP"] for run in flat)
    return result | {
        "ours": {column: round(mean(each), 4) for column, each in values.items()},
        "spread": {
            column: round(stdev(each), 4) for column, each in values.items() if len(each) > 1
        },
        "seeds": [run["seed"] for run in runs],
        "stage_data": {key: name for key, name in jobs[0].datasets.items() if key != "data.root"},
        **({"cmc": runs[0].get("cmc", [])} if "cmc" in table.figures else {}),
        **{key: runs[0][key] for key in _FACTS if key in runs[0]},
    }


def _is_share(key: str) -> bool:
    return not any(word in key for word in ("PSNR", "seconds", "step", "queries_", "loss", "seed"))
