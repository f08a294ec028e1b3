"""Reads a job file, and reports all that is wrong with it at once."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from skybasket.common.errors import InputError
from skybasket.jobs.variables import Variables
from skybasket.loading.columns.order_lines import line_chooser
from skybasket.loading.sources.origin import Origin
from skybasket.output.export import table_format
from skybasket.spec.model import Options, model, option
from skybasket.spec.options import (
    BacktestOptions,
    BundleOptions,
    ChangeOptions,
    ConnectOptions,
    DeleteOptions,
    ItemsOptions,
    MineOptions,
    PublishOptions,
    ReadOptions,
    RecommendOptions,
    RuleOptions,
    TableOptions,
    TargetOptions,
    TrackOptions,
)
from skybasket.spec.values import anything, run_name, switch, text, texts, whole_number

Section = dict[str, Any]  # As it was written, so that it can be passed on to the API.


@model
class _TopLevel(ConnectOptions):
    db: str | None = option(text)
    dataset: str | None = option(text)
    keep_runs: int | None = option(whole_number(spelled=str))
    keep_days: int | None = option(whole_number(spelled=str))
    compact: bool = option(switch, False)
    load: Any = option(anything)
    delete: Any = option(anything)
    mine: Any = option(anything)
    bundles: Any = option(anything)
    rules: Any = option(anything)
    items: Any = option(anything)
    recommend: Any = option(anything)
    backtest: Any = option(anything)
    sql: Any = option(anything)

    def check(self) -> None:
        if not self.dataset:
            raise InputError('Name the dataset, as in dataset = "orders".')
        if "://" in (self.db or ""):
            raise InputError("db is the path of a DuckDB file. A server's URL goes in [load] or publish, as url.")
        steps = ("delete", "keep_days", "compact", *REPEATED)
        if self.load is None and not any(getattr(self, name) for name in steps):
            raise InputError("There is nothing to do. Add a [load], a [[bundles]] or a [[mine]] section.")


@model
class _ReadSection(ReadOptions):
    """A job file cannot hold a data frame."""

    profits: str | None = option(text)
    catalog: str | None = option(text)


@model
class _LoadSection(ChangeOptions, _ReadSection, TableOptions):
    file: tuple[str, ...] = option(texts, ())

    def check(self) -> None:
        super().check()
        line_chooser(self)
        Origin(self.file, self)


@model
class _RunSection(Options):
    """What becomes of a run."""

    name: str | None = option(run_name)
    report: str | None = option(text)
    publish: Any = option(anything)


@model
class _TrackedSection(_RunSection):
    track: Any = option(anything)


@model
class _MineSection(MineOptions, _TrackedSection):
    scheduler: str | None = option(text)


@model
class _BundlesSection(BundleOptions, _TrackedSection):
    pass


@model
class _RulesSection(RuleOptions, _RunSection):
    pass


@model
class _Written(Options):
    output: str | None = option(text)


@model
class _Published(TargetOptions, _Written):
    pass


@model
class _TrackSection(TrackOptions, _Published):
    pass


@model
class _ItemsSection(ItemsOptions, _Published):
    pass


@model
class _RecommendSection(RecommendOptions, _Written):
    items: tuple[str, ...] = option(texts, ())


@model
class _BacktestSection(BacktestOptions, _Published):
    pass


@model
class _SqlSection(Options):
    query: str | None = option(text)

    def check(self) -> None:
        if not self.query:
            raise InputError('Give the SQL to run, as in query = "FROM mining.loads".')


# Sections by the method of `Warehouse` that they call, in the order in which they run.
RUNS: dict[str, type[Options]] = {"mine": _MineSection, "bundles": _BundlesSection, "rules": _RulesSection}
LISTINGS: dict[str, type[Options]] = {
    "items": _ItemsSection, "recommend": _RecommendSection, "backtest": _BacktestSection,
}  # fmt: skip
REPEATED = (*RUNS, *LISTINGS, "sql")


@dataclass
class Job:
    """A checked job file. Relative paths in it are relative to its folder."""

    folder: Path
    settings: Section
    secrets: list[str]

    @property
    def connection(self) -> Section:
        """The `ConnectOptions` that it sets."""
        options = ConnectOptions.among(self.settings)
        db = options.pop("db", None)
        return options | ({"db": self.path(db)} if db else {})

    def path(self, text: str) -> Path:
        return self.folder / os.path.expanduser(text)

    def located(self, options: Mapping[str, Any]) -> Section:
        """The options, with their relative paths made absolute, also that of a SQLite or DuckDB file in a `url`."""
        options = dict(options)
        for name in (name for name in ("profits", "catalog", "taxonomy", "output") if name in options):
            may_be_table = name in ("profits", "catalog")
            if isinstance(options[name], str) and (not may_be_table or os.path.exists(self.path(options[name]))):
                options[name] = self.path(options[name])
        if found := re.fullmatch(r"((?:sqlite|duckdb)(?:\+\w+)?:///)(?!file:)(.+)", options.get("url") or ""):
            options["url"] = f"{found[1]}{self.path(found[2])}"
        return options

    def masked(self, message: str) -> str:
        for secret in self.secrets:
            message = message.replace(secret, "***")
        return message


def read_job(path: str | os.PathLike[str]) -> Job:
    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"Cannot read the job file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    variables = Variables()
    job = Job(Path(path).resolve().parent, variables.filled(document), variables.secrets)
    for name in REPEATED:
        if not isinstance(job.settings.setdefault(name, []), list):
            job.settings[name] = [job.settings[name]]
    problems = [f"The environment variable {name} is not set." for name in variables.missing] + _problems(job)
    if problems:
        raise InputError(
            job.masked(f"{path} was not run:\n" + "\n".join(f"  {problem}" for problem in dict.fromkeys(problems)))
        )
    return job


def _problems(job: Job) -> list[str]:
    problems: list[str] = []

    def check(place: str, section: Any, kind: type[Options], further: Callable[[Any], None] | None = None) -> None:
        if not isinstance(section, dict):
            problems.append(f"{place} must be a table of keys.")
            return
        try:
            options = kind.of(section)
            if further:
                further(options)
        except InputError as error:
            problems.extend(f"{place}: {line}" for line in job.masked(error.message).splitlines())

    def check_report(mining: _RunSection) -> None:
        if mining.report and not job.path(mining.report).parent.is_dir():
            raise InputError(f"The folder for the report {mining.report} does not exist.")

    def check_output(section: _Written) -> None:
        is_printed = isinstance(section, _RecommendSection | _BacktestSection)  # They have few rows.
        if not section.output and (is_printed or (isinstance(section, _Published) and section.table)):
            return
        if not section.output or not job.path(section.output).parent.is_dir():
            raise InputError('Name a file in a folder that exists, as in output = "figures.csv", or a table.')
        table_format(Path(section.output))

    check("top level", job.settings, _TopLevel)
    if "load" in job.settings:
        check("[load]", job.settings["load"], _LoadSection)
    if "delete" in job.settings:
        check("[delete]", job.settings["delete"], DeleteOptions)
    for command, kind in RUNS.items():
        for number, mining in enumerate(job.settings[command], 1):
            place = f"[[{command}]] {number}"
            check(place, mining, kind, check_report)
            if isinstance(mining, dict) and "publish" in mining:
                if isinstance(mining["publish"], str):
                    mining["publish"] = {"table": mining["publish"]}
                check(f"{place}, publish", mining["publish"], PublishOptions)
            if isinstance(mining, dict) and "track" in mining:
                check(f"{place}, track", mining["track"], _TrackSection, check_output)
    for command, kind in LISTINGS.items():
        for number, listing in enumerate(job.settings[command], 1):
            check(f"[[{command}]] {number}", listing, kind, check_output)
    for number, section in enumerate(job.settings["sql"], 1):
        check(f"[[sql]] {number}", section, _SqlSection)
    return problems
