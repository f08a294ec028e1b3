"""Stops a batch or a refresh that would be read in another way than its dataset was, unless an option says so."""

from collections.abc import Mapping
from typing import Any

from skybasket.common.errors import InputError
from skybasket.common.wording import pasted, plain
from skybasket.loading.columns.chooser import named
from skybasket.loading.columns.earning import money_options
from skybasket.loading.columns.inputs import Inputs
from skybasket.loading.columns.layout import NUMBER_ROLES
from skybasket.loading.lines.record import Lines
from skybasket.loading.questions import COLUMNS, EARNING, Doubt, Offer, Question
from skybasket.loading.request import NOT_KEPT, Request, recorded
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset

REPEATED = ("where", "split")  # A batch without one of these would load other lines, in silence.
OR_FORCE = "Add --force if the change is meant."


def _earlier(request: Request) -> Dataset | None:
    """The dataset whose reading this load must keep to. A refresh with other options asks for another."""
    base = request.base
    if not base or request.changing.force:
        return None
    is_repeat = request.mode == "refresh" and recorded(request.options) == base.provenance.options
    return base if request.adds or is_repeat else None


def check_same_reading(inputs: Inputs) -> None:
    if base := _earlier(inputs.request):
        _check_options(base, inputs.request.options)
        _check_money(base, inputs)
        _check_columns(base, inputs)


def _check_options(base: Dataset, options: ReadOptions) -> None:
    first = base.provenance.options or {}
    if lacking := {name: first[name] for name in REPEATED if first.get(name) and not getattr(options, name)}:
        fix = "To keep all rows, give --where true." if list(lacking) == ["where"] else OR_FORCE
        raise InputError(
            f"{base.dataset!r} was loaded with {pasted(lacking)}, and this batch would be read without. "
            f"Nothing was changed. Give that again. {fix}"
        )


def _check_money(base: Dataset, inputs: Inputs) -> None:
    known, meaning, options = base.provenance.meanings, inputs.meaning, inputs.request.options
    if money_options(options) or options.order_discount or meaning.is_among(known):
        return
    first = ReadOptions.of(base.provenance.options or {})
    chosen = {name: value for name in (*money_options(first), "order_discount") if (value := getattr(first, name))}
    before = {role: name for role, name in base.provenance.columns.items() if role in NUMBER_ROLES}
    now = {role: name for role, name in inputs.columns.items() if role in NUMBER_ROLES}
    kinds = {one.kind for one in (*known[:1], meaning)}
    is_other_kind = kinds == {"profit", "revenue"} or "count" in kinds
    if not ((known and chosen) or is_other_kind or _moved_roles(base, inputs, before, now)):
        return
    cause = (
        f"In {base.dataset!r} utility is {known[0] if known else 'money'}, and in this batch it would be {meaning}. "
        "Nothing was changed."
    )
    has_them_all = all(named(inputs.lines.sources[0], name) for name in before.values())
    as_before = chosen or (before if has_them_all else {})
    if as_before and NOT_KEPT not in as_before.values():
        raise Question(Doubt(EARNING, cause, [Offer(as_before, "as before")]))
    raise InputError(f"{cause} Say what its lines earn with --utility or --count.")


def _check_columns(base: Dataset, inputs: Inputs) -> None:
    source, layout, options = inputs.lines.sources[0], inputs.lines.layouts[0], inputs.request.options
    before = base.provenance.columns | {"time": base.time_column, "customer": base.customer_column}
    now = inputs.columns | {role: source.columns[at] for role, at in layout.kept.items()}
    roles = [
        role
        for role in ("transaction", "item", "time", "customer")
        if before.get(role) and now.get(role) and not getattr(options, role)
    ]
    moved = _moved_roles(base, inputs, *({role: names[role] for role in roles} for names in (before, now)))
    if source.shape != "lines" or not moved:
        return
    causes = (
        f"In {base.dataset!r} the {role} is {before[role]!r}, and now it would be {now[role]!r}." for role in moved
    )
    offers = [Offer({role: now[role] for role in moved}, "if that is meant")]
    if all(named(source, str(before[role])) for role in moved):
        offers.insert(0, Offer({role: before[role] for role in moved}, "as before"))
    raise Question(Doubt(COLUMNS, " ".join(causes), offers))


def _moved_roles(base: Dataset, inputs: Inputs, before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Those that go to another column. One that was only renamed is gone, and the one in its place is new."""
    source, old_header = inputs.lines.sources[0], set(map(plain, base.provenance.header))
    return [
        role
        for role in {**before, **now}
        if before
        and plain(before.get(role, "")) != plain(now.get(role, ""))
        and (named(source, before.get(role, "")) or plain(now.get(role, "")) in old_header - {""})
    ]


def check_context(lines: Lines, has_new_transactions: bool) -> None:
    """Once the values are read. A batch of corrections alone needs no times or customers, since they keep theirs."""
    request = lines.request
    if request.mode == "sync" and not request.stored and request.changing.sync != "all" and lines.times.problem:
        raise InputError(f"--sync needs times. {lines.times.problem.cause} Add {lines.times.problem.options}.")
    base = _earlier(request)
    if not base or not lines.figures.lines or (request.files_may_overlap and not has_new_transactions):
        return
    if base.time_column and base.last_time and not lines.times.column:
        problem = lines.times.problem
        cause = f"{problem.cause} Add {problem.options}." if problem else "Name their column with --time."
        raise InputError(
            f"{base.dataset!r} has times, from {base.time_column!r}, and these lines would have none. "
            f"Nothing was changed. {cause} {OR_FORCE}"
        )
    if base.customer_column and base.customers and not lines.customers.column:
        raise InputError(
            f"{base.dataset!r} has customers, from {base.customer_column!r}, and these lines would have none. "
            f"Nothing was changed. Name their column with --customer. {OR_FORCE}"
        )
