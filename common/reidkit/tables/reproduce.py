"""Running a table, and gathering its results as plain data."""

from collections.abc import Sequence
from statistics import mean, stdev

from reidkit.config.draft import flatten
from reidkit.data.discovery import listing_once
from reidkit.errors import UserError, suggestion
from reidkit.files import write_json, write_text
from reidkit.reports.pictures import save_png
from reidkit.reports.table_formats import Result, as_csv, as_html, as_latex, as_markdown
from reidkit.tables.definition import Row, Table
from reidkit.tables.figures import draw_figures
from reidkit.tables.rows import Job, Request
from reidkit.tables.shapes import layer_shapes
from reidkit.tables.workers import Outcome, run_jobs

_FACTS = ("dataset", "protocol", "nonstandard", "splits_averaged", "steps", "hardware", "run")
# What a sweep is ranked by: the first for re-ID, then for a parser and for an upscaler.
_RANKED_BY = ("validation.mAP", "validation.accuracy", "validation.PSNR")


@listing_once()
def plan_table(table: Table, request: Request) -> tuple[Result, str]:
    """What `reproduce` would do."""
    plan = []
    for row in table.all_rows():
        jobs = request.jobs(table, row)
        if not jobs or row.layers:
            state = "needs no training" if jobs else "quoted"
        elif jobs[0].lacking:
            state = _lacking(jobs[0])
        else:
            try:
                left = sum(not job.is_trained() for job in jobs)
                state = f"{left} of {len(jobs)} seeds to train" if left else "trained"
                state += "".join(f"; {key} is {name}" for key, name in jobs[0].datasets.items())
            except UserError as error:
                state = f"would fail: {error}"
        plan.append({"name": row.name, "state": state})
    return {"rows": plan}, "\n".join([table.title, *(f"  {r['name']}: {r['state']}" for r in plan)])


def reproduce(
    table: Table, name: str, request: Request, devices: Sequence[str]
) -> tuple[Result, str]:
    assert request.out
    rows = [(row, request.jobs(table, row)) for row in table.all_rows()]
    trained = [job for row, jobs in rows for job in jobs if not row.layers and not job.lacking]
    outcomes = iter(run_jobs(trained, devices))

    def outcome(job: Job) -> Outcome:
        if job.row.layers:
            return layer_shapes(job.config(), table.identities, job.row.layers)
        return _lacking(job) if job.lacking else next(outcomes)

    results, scored, job_of = [], list[Result](), dict[str, Job]()
    for row, jobs in rows:
        own = [outcome(job) for job in jobs]
        results.append(summary := _row_result(table, row, jobs, own))
        if "run" in summary:
            scored += [each for each in own if isinstance(each, dict)]
            job_of[summary["run"]] = jobs[0]
    if table.sweep:
        results.sort(key=lambda row: -row.get("ranked_by", -1))
    result = {
        "title": table.title,
        "note": table.note,
        "columns": list(table.columns),
        "overrides": request.overrides,
        "seeds": request.seeds,
        "rows": results,
        "empty": _empty_columns(table, scored),
    }
    write_json(request.out / f"{name}.json", result)
    for suffix, render in (("md", as_markdown), ("csv", as_csv), ("tex", as_latex)):
        write_text(request.out / f"{name}.{suffix}", render(result))
    figures = draw_figures(table.figures, results, job_of, devices[0])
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
    flat = [_numbers(run) for run in runs]
    values = {
        column: [run[key] for run in flat]
        for column, key in table.columns.items()
        if all(key in run for run in flat)
    }
    if table.sweep and (key := next((k for k in _RANKED_BY if k in flat[0]), None)):
        result["ranked_by"] = mean(run[key] for run in flat)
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


def _numbers(run: Result) -> dict[str, float]:
    """By dotted key, with the shares in per cent."""

    def is_share(key: str, value: float) -> bool:
        return type(value) is float and not any(word in key for word in ("PSNR", "seconds", "loss"))

    numbers = ((key, value) for key, value in flatten(run) if type(value) in (int, float))
    return {key: value * (100 if is_share(key, value) else 1) for key, value in numbers}


def _empty_columns(table: Table, runs: list[Result]) -> list[str]:
    """Why a column has no figure though rows ran, which is most often a misspelt key."""
    known = {key for run in runs for key in _numbers(run)}
    return [
        f"No row that ran has a figure '{key}'. {suggestion(key, known)}"
        for key in table.columns.values()
        if known and key not in known
    ]
