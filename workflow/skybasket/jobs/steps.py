"""Does a job's steps, reusing what an earlier try finished. Running one twice is safe."""

import glob
import logging
from typing import Any

from skybasket.api.run import Run
from skybasket.api.warehouse import Warehouse
from skybasket.common.errors import SkybasketError
from skybasket.jobs.job_file import LISTINGS, RUNS, Job, Section
from skybasket.loading.sources import s3
from skybasket.loading.summary import LoadSummary
from skybasket.spec.options import ChangeOptions
from skybasket.spec.values import texts
from skybasket.store.deletion import Deletion

log = logging.getLogger(__name__)


def run_job(job: Job, warehouse: Warehouse) -> dict[str, Any]:
    """Returns what was done."""
    settings = job.settings
    dataset, keep = settings["dataset"], settings.get("keep_runs")
    try:
        summary = _load(job, warehouse) if "load" in settings else None
        deletion = _delete(job, warehouse)
        runs = [_run(job, warehouse, command, section) for command in RUNS for section in settings[command]]
        listings = {
            command: [
                getattr(warehouse, command)(dataset, **_own_rules(job, runs, command, one) | _targeted(job, one))
                for one in settings[command]
            ]
            for command in LISTINGS
        }
        rows = [warehouse.sql(section["query"]) for section in settings["sql"]]
        pruned = warehouse.prune(keep=keep, dataset=dataset, spare=[run["run_id"] for run in runs]) if keep else []
        compaction = warehouse.compact() if settings.get("compact") else None
    except SkybasketError as error:
        raise type(error)(job.masked(error.message)) from None
    return {
        "status": "succeeded",
        "dataset": dataset,
        "load": summary,
        "delete": deletion,
        "runs": runs,
        "items": [job.located(one).get("output") or one["table"] for one in settings["items"]],
        "recommend": listings["recommend"],
        "backtest": listings["backtest"],
        "sql": rows,
        "pruned_runs": pruned,
        "compact": compaction,
    }


def _targeted(job: Job, section: Section) -> Section:
    """A job may be slower than the next one, and must then leave that one's rows alone."""
    return ({"keep_newer": True} if "table" in section else {}) | job.located(section)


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
    options = {"keep_days": job.settings.get("keep_days")} | job.located(job.settings["load"])
    files: list[Any] = []
    for pattern in texts(options.pop("file", ()), "file"):
        if s3.is_s3(pattern):
            files.append(pattern)
            continue
        matches = [] if job.path(pattern).exists() else sorted(glob.glob(pattern, root_dir=job.folder))
        files += [job.path(match) for match in matches or [pattern]]
    if not ChangeOptions(**ChangeOptions.among(options)).modes:
        options["refresh"] = True
    return warehouse.load(files, job.settings["dataset"], **options)


def _delete(job: Job, warehouse: Warehouse) -> Deletion | None:
    """A load has already removed what is too old to keep."""
    options = {} if "load" in job.settings else {"keep_days": job.settings.get("keep_days")}
    options |= job.settings.get("delete", {})
    return warehouse.delete(job.settings["dataset"], **options) if any(options.values()) else None


def _run(job: Job, warehouse: Warehouse, command: str, mining: Section) -> dict[str, Any]:
    options = {name: value for name, value in mining.items() if name not in ("name", "report", "publish", "track")}
    run: Run = getattr(warehouse, command)(job.settings["dataset"], run_name=mining.get("name"), reuse=True, **options)
    publish, report = mining.get("publish"), mining.get("report") and job.path(mining["report"])
    if publish and not run.publish(**_targeted(job, publish)) and not publish.get("history"):
        log.info("%s has the rows of a newer version of %s, and keeps them.", publish["table"], run.dataset)
        publish = None
    if report:
        run.report(report)
    if tracking := _targeted(job, mining.get("track", {})):
        run.track(**tracking)
    return {
        "name": mining.get("name"),
        "run_id": run.run_id,
        "status": run.status,
        "pattern_count": run.pattern_count,
        "reused": run.reused,
        "published": publish and publish["table"],
        "report": report,
        "track": tracking.get("output") or tracking.get("table"),
    }
