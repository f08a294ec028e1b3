"""Every option, defined once. These are the API's keyword arguments, the CLI's options and a job file's keys."""

from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from skybasket.common.errors import InputError
from skybasket.common.wording import flag, plain
from skybasket.spec.model import Options, model, option
from skybasket.spec.values import (
    Amount,
    amount,
    anything,
    assignments,
    confidence,
    day,
    duration,
    file_path,
    last_day,
    lift,
    one_of,
    run_or_name,
    server_url,
    share_or_day,
    size,
    span,
    statuses,
    support,
    switch,
    sync_start,
    text,
    text_list,
    text_set,
    texts,
    whole_number,
)

DEFAULT_TOP_K = 20
MAX_PATTERNS = 20_000_000
HUGE = 2**62
DECIMAL_MARKS = {".": "point", "point": "point", "dot": "point", ",": "comma", "comma": "comma"}
# The papers' algorithms, the mode that each serves, and the options that they do not honour.
PAPERS = {"u-vertical": "threshold", "p-miner": "skyline"}
AUTO_ONLY = ("include", "closed", "maximal", "layers", "per_group", "by", "scheduler")
SHAPES = {name: name for name in ("lines", "baskets", "matrix")}
MIXED = "mixed"
ITEM_SORTS = ("utility", "support", "rest", "loss")
ALGORITHMS = {"": "auto", "auto": "auto"} | {name: name for name in PAPERS}


@model
class ConnectOptions(Options):
    """Which database, and how it may be used."""

    db: Any = option(anything, "warehouse.duckdb")
    memory_limit: int | None = option(size)
    lock_timeout: float = option(duration("seconds"), 60)


@model
class TableOptions(Options):
    """Where order lines are, if not in files or a frame."""

    table: str | None = option(text)
    query: str | None = option(text)
    url: str | None = option(server_url)


@model
class ChangeOptions(Options):
    """What a load may do to a dataset that exists."""

    replace: bool = option(switch, False)
    append: bool = option(switch, False)
    upsert: bool = option(switch, False)
    refresh: bool = option(switch, False)
    sync: str | None = option(sync_start)
    changed_at: str | None = option(text)
    keep_days: int | None = option(whole_number())
    force: bool = option(switch, False)

    @property
    def modes(self) -> list[str]:
        return [name for name in ("replace", "append", "upsert", "refresh", "sync") if getattr(self, name)]

    def check(self) -> None:
        super().check()
        if len(self.modes) > 1:
            raise InputError(f"{' and '.join(map(flag, self.modes))} contradict each other. Give only one of them.")
        if self.changed_at and not self.sync:
            raise InputError("--changed-at goes with --sync. Add that, as in --sync 3d.")


@model
class DeleteOptions(Options):
    """Which transactions to remove: those that any of these names."""

    transaction: tuple[str, ...] = option(text_set, ())
    customer: tuple[str, ...] = option(text_set, ())
    before: str | None = option(day)
    keep_days: int | None = option(whole_number())

    def check(self) -> None:
        if not self.given():
            raise InputError("Say what to delete: --transaction ID, --customer ID, --before DATE or --keep-days N.")
        if self.before and self.keep_days:
            raise InputError("--before and --keep-days both say which days to keep. Give only one of them.")
        if "" in (*self.transaction, *self.customer):
            raise InputError("An id to delete is empty.")


@model
class ReadOptions(Options):
    """How order lines are read. A dataset keeps those that were given, and loads again when they change."""

    transaction: tuple[str, ...] = option(texts, ())
    item: str | None = option(text)
    label: str | None = option(text)
    utility: str | None = option(text)
    quantity: str | None = option(text)
    price: str | None = option(text)
    cost: str | None = option(text)
    order_discount: str | None = option(text)
    count: bool = option(switch, False)
    profits: Any = option(anything)
    profit_item: str | None = option(text)
    profit_column: str | None = option(text)
    group: tuple[str, ...] = option(texts, ())
    time: str | None = option(text)
    time_format: str | None = option(text)
    customer: str | None = option(text)
    catalog: Any = option(anything)
    catalog_item: str | None = option(text)
    levels: tuple[str, ...] = option(text_list, ())
    taxonomy: Path | None = option(file_path)
    shape: Literal["lines", "baskets", "matrix"] | None = option(one_of("lines, baskets or matrix", SHAPES))
    split: str | None = option(text)
    where: str | None = option(text)
    status: tuple[str, ...] = option(statuses, ())
    delimiter: str | None = option(text)
    decimal: Literal["point", "comma"] | None = option(one_of("point or comma", DECIMAL_MARKS))
    encoding: str | None = option(text)
    sheet: str | None = option(text)
    profit_sheet: str | None = option(text)
    catalog_sheet: str | None = option(text)
    merge_case: bool = option(switch, False)
    skip_bad_rows: bool = option(switch, False)

    def check(self) -> None:
        super().check()
        if self.taxonomy and self.levels:
            raise InputError("--taxonomy and --levels both give the categories. Give only one of them.")
        levels = [plain(name) for name in self.levels]
        if len(set(levels)) < len(levels):
            raise InputError("--levels names the same column twice.")
        if MIXED in levels:
            raise InputError(f"No level may be called {MIXED!r}, since --level {MIXED} means all of them. Rename it.")
        if self.split == "":
            raise InputError('--split needs the character between the items, as in --split ";".')
        if self.split and self.shape not in (None, "lines"):
            raise InputError(f"--split is for a list in one cell, and does not go with --shape {self.shape}.")


@model
class ScopeOptions(Options):
    """Which of a dataset's lines are meant, and in which groups."""

    exclude: tuple[str, ...] = option(text_set, ())
    since: str | None = option(day)
    until: str | None = option(last_day)
    last: str | None = option(span)
    only: tuple[str, ...] = option(assignments, ())
    level: str | None = option(text)
    by: tuple[str, ...] = option(texts, ())
    per_group: bool = option(switch, False)

    @property
    def is_mixed(self) -> bool:
        return plain(self.level or "") == MIXED

    @property
    def is_grouped(self) -> bool:
        return self.per_group or bool(self.by)

    def check(self) -> None:
        super().check()
        if self.last and (self.since or self.until):
            raise InputError("--last counts back from the dataset's newest day. Give it, or --since and --until.")
        if self.since and self.until and self.since > self.until:
            raise InputError(f"--since {self.since} is after --until {self.until}, which leaves no lines.")


@model
class PatternOptions(Options):
    """The mode, and the constraints."""

    min_utility: Amount | None = option(amount("an amount such as 2500.50, or a percentage such as 2%"))
    top_k: int | None = option(whole_number(most=HUGE))
    skyline: bool = option(switch, False)
    layers: int | None = option(whole_number())
    min_length: int | None = option(whole_number())
    max_length: int | None = option(whole_number())
    min_support: Amount | None = option(support)
    min_all_confidence: Amount | None = option(amount("a share such as 0.2"))
    include: tuple[str, ...] = option(text_set, ())
    closed: bool = option(switch, False)
    maximal: bool = option(switch, False)

    @property
    def mode(self) -> Literal["threshold", "top-k", "skyline"]:
        return "threshold" if self.min_utility else "skyline" if self.skyline else "top-k"

    @property
    def closure(self) -> Literal["closed", "maximal"] | None:
        return "closed" if self.closed else "maximal" if self.maximal else None

    def check(self) -> None:
        modes = [flag(name) for name in ("min_utility", "top_k", "skyline") if getattr(self, name)]
        if len(modes) > 1:
            raise InputError(f"{' and '.join(modes)} are different modes. Give only one of them.")
        if not modes:
            object.__setattr__(self, "top_k", DEFAULT_TOP_K)
        if self.layers and not self.skyline:
            raise InputError("--layers counts a skyline's layers. Add --skyline.")
        if self.min_length and self.max_length and self.min_length > self.max_length:
            raise InputError(
                f"--min-length {self.min_length} is above --max-length {self.max_length}. Change one of them."
            )
        if (confidence := self.min_all_confidence) and not confidence.percent and confidence.value > 1:
            raise InputError(f"--min-all-confidence is a share between 0 and 1, not {confidence}.")
        if self.closed and self.maximal:
            raise InputError("--closed and --maximal are alternatives. Give only one of them.")
        if self.maximal and self.mode != "threshold":
            raise InputError("--maximal needs --min-utility. With --top-k or --skyline, try --closed.")


@model
class AnswerOptions(ScopeOptions, PatternOptions):
    """What decides a run's patterns. They are its stored `parameters`, and `reuse` compares them."""

    def parameters(self) -> dict[str, Any]:
        """In a form that compares equal when they mean the same."""
        return AnswerOptions.among(self.given())

    def check(self) -> None:
        super().check()
        if self.is_mixed and self.closure:
            raise InputError(
                f"{flag(self.closure)} cannot be honoured with --level mixed, where a pattern may also grow by taking "
                "a category's parts in its place. Leave it out, or name one level."
            )


@model
class MachineOptions(Options):
    """What a search may use of this machine."""

    threads: int | None = option(whole_number(most=256))
    search_memory: int | None = option(size)
    time_limit: float | None = option(duration("seconds"))


@model
class SearchOptions(MachineOptions):
    """How a run is carried out. None of these changes its patterns."""

    algorithm: str = option(one_of("auto, u-vertical or p-miner", ALGORITHMS), "auto")
    scheduler: Any = option(anything)
    max_patterns: int = option(whole_number(most=HUGE), MAX_PATTERNS)
    pair_budget: int = option(whole_number(0, HUGE), 200_000)


@model
class MineOptions(SearchOptions, AnswerOptions):
    def check(self) -> None:
        super().check()
        if self.algorithm == "auto":
            return
        if PAPERS[self.algorithm] != self.mode:
            mode = "--min-utility" if self.algorithm == "u-vertical" else "--skyline"
            raise InputError(f"{self.algorithm} serves only {mode}. Use that mode, or --algorithm auto.")
        refused = [flag(name) for name in AUTO_ONLY if getattr(self, name) and (name, self.layers) != ("layers", 1)]
        if refused := refused + ["--level mixed"] * self.is_mixed:
            raise InputError(f"{self.algorithm} does not support {' or '.join(refused)}. Use --algorithm auto.")


@model
class ChoiceOptions(Options):
    """Which bundles are chosen."""

    top_k: int = option(whole_number(most=HUGE), 10)
    min_support: Amount = option(support, Amount(Decimal(10), False))
    max_length: int = option(whole_number(2), 5)
    min_lift: Amount = option(lift, Amount(Decimal("1.25"), False))
    min_customers: int = option(whole_number(0), 5)
    include: tuple[str, ...] = option(text_set, ())
    across: str | None = option(text)
    holdout: str | None = option(share_or_day)


@model
class OneLevelOptions(ScopeOptions):
    def check(self) -> None:
        super().check()
        if self.is_mixed:
            raise InputError("--level mixed is for `mine` and `explain`. Name one level, or leave out --level.")


@model
class BundleOptions(MachineOptions, OneLevelOptions, ChoiceOptions):
    mode = "bundles"

    def parameters(self) -> dict[str, Any]:
        """With the defaults, so that a stored run says all that decided it."""
        given = self.given(defaults=True)
        return ChoiceOptions.among(given) | ScopeOptions.among(given)


@model
class KeptOptions(Options):
    """Which rules are kept."""

    min_support: Amount = option(support, Amount(Decimal(5), False))
    min_confidence: Amount | None = option(confidence)
    max_length: int = option(whole_number(2), 2)
    keep: int = option(whole_number(0), 20)
    include: tuple[str, ...] = option(text_set, ())


@model
class RuleOptions(MachineOptions, OneLevelOptions, KeptOptions):
    mode = "rules"
    max_patterns: int = option(whole_number(most=HUGE), MAX_PATTERNS)

    def parameters(self) -> dict[str, Any]:
        given = self.given(defaults=True)
        return KeptOptions.among(given) | ScopeOptions.among(given)


@model
class BacktestOptions(RuleOptions):
    holdout: str = option(share_or_day, "30%")
    seed: int = option(whole_number(0), 0)


RunOptions = MineOptions | BundleOptions | RuleOptions


@model
class RecommendOptions(Options):
    top_k: int = option(whole_number(), 3)
    group: str | None = option(text)
    run: str | None = option(run_or_name)


@model
class Selection(Options):
    """Which rows of a result, in which order."""

    limit: int | None = option(whole_number(0, HUGE))
    sort: str | None = option(text)
    item: tuple[str, ...] = option(texts, ())
    group: str | None = option(text)


@model
class ItemsOptions(OneLevelOptions):
    limit: int | None = option(whole_number(0, HUGE))
    sort: str = option(one_of("utility, support, rest or loss", {name: name for name in ITEM_SORTS}), "utility")


@model
class TrackOptions(ScopeOptions):
    limit: int | None = option(whole_number(0, HUGE))
    item: tuple[str, ...] = option(texts, ())

    def check(self) -> None:
        super().check()
        if not self.is_grouped:
            object.__setattr__(self, "by", ("month",))


@model
class TargetOptions(Options):
    """A table to put an answer's rows in."""

    table: str | None = option(text)
    url: str | None = option(server_url)
    overwrite: bool = option(switch, False)
    allow_empty: bool = option(switch, False)
    min_rows: int | None = option(whole_number(most=HUGE))
    keep_newer: bool = option(switch, False)

    def check(self) -> None:
        super().check()
        if not self.table and (given := [*TargetOptions.among(self.given())]):
            raise InputError(f"{flag(given[0])} needs the table to write to. Name one, as in --table marts.bundles.")
        if self.allow_empty and self.min_rows:
            raise InputError("--allow-empty and --min-rows contradict each other. Give only one of them.")


@model
class PublishOptions(TargetOptions):
    history: bool = option(switch, False)
    runs_table: str | None = option(text)

    def check(self) -> None:
        if not self.table:
            raise InputError("Name the table to publish to, such as marts.bundles.")
        if self.runs_table and self.runs_table.lower() == self.table.lower():
            raise InputError("--runs-table must name another table than --table.")
        super().check()


@model
class PruneOptions(Options):
    keep: int | None = option(whole_number())
    older_than_days: float | None = option(duration("days"))
    dataset: str | None = option(text)

    def check(self) -> None:
        if self.keep is None and self.older_than_days is None:
            raise InputError(
                "Say which runs to prune: --keep with 1 or more, --older-than with a number of days, or both."
            )
