"""Does a job's steps, reusing what an earlier try finished. Running one twice is safe."""

from __future__ import annotations

import glob
from typing import Any

from skybasket.api.run import Run
from skybasket.api.warehouse import Warehouse
from skybasket.common.errors import SkybasketError
from skybasket.jobs.job_file import LISTINGS, RUNS, Job, Section
from skybasket.loading.summary import LoadSummary
from skybasket.spec.values import texts


def run_job(job: Job, warehouse: Warehouse) -> dict[str, Any]:
    """Returns what was done."""
    dataset, keep = job.settings["dataset"], job.settings.get("keep_runs")
    try:
        summary = _load(job, warehouse) if "load" in job.settings else None
        runs = [_run(job, warehouse, command, section) for command in RUNS for section in job.settings[command]]
        listings = {
            command: [
                getattr(warehouse, command)(dataset, **_own_rules(job, runs, command, one) | job.located(one))
                for one in job.settings[command]
            ]
            for command in LISTINGS
        }
        pruned = warehouse.prune(keep=keep, dataset=dataset, spare=[run["run_id"] for run in runs]) if keep else []
    except SkybasketError as error:
        raise type(error)(job.masked(error.message)) from None
    return {
        "status": "succeeded", "dataset": dataset, "load": summary, "runs": runs,
        "items": [job.located(one)["output"] for one in job.settings["items"]], "recommend": listings["recommend"],
        "backtest": listings["backtest"], "pruned_runs": pruned,
    }  # fmt: skip


def _own_rules(job: Job, runs: list[dict[str, Any]], command: str, section: Section) -> Section:
    """A job suggests from its own last rules, even if it reused them and someone has found newer ones since."""
    sections = job.settings["rules"] if command == "recommend" else []
    own = [
        run["run_id"]
        for rules, run in zip(sections, runs[len(runs) - len(sections) :], strict=True)
        if bool(rules.get("by") or rules.get("per_group")) == ("group" in section)
    ]
    return {"run": own[-1]} if own else {}


def _load(job: Job, warehouse: Warehouse) -> LoadSummary:
    options = job.located(job.settings["load"])
    files = []
    for pattern in texts(options.pop("file", ()), "file"):
        matches = [] if job.path(pattern).exists() else sorted(glob.glob(pattern, root_dir=job.folder))
        files += [job.path(match) for match in matches or [pattern]]
    refresh = not (options.get("append") or options.get("upsert"))
    return warehouse.load(files, job.settings["dataset"], refresh=refresh, **options)


def _run(job: Job, warehouse: Warehouse, command: str, mining: Section) -> dict[str, Any]:
    options = {name: value for name, value in mining.items() if name not in ("name", "report", "publish", "track")}
    run: Run = getattr(warehouse, command)(job.settings["dataset"], reuse=True, **options)
    publish, report = mining.get("publish"), mining.get("report") and job.path(mining["report"])
    if publish:
        run.publish(**job.located(publish))
    if report:
        run.report(report)
    if tracking := job.located(mining.get("track", {})):
        run.track(**tracking)
    return {
        "name": mining.get("name"),
        "run_id": run.run_id,
        "status": run.status,
        "pattern_count": run.pattern_count,
        "reused": run.reused,
        "published": publish and publish["table"],
        "report": report,
        "track": tracking.get("output"),
    }
