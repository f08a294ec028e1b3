"""Chooses the columns that say when an order was placed, by whom, and which categories its items are in."""

from collections.abc import Container, Mapping, Sequence

from skybasket.common.errors import InputError
from skybasket.loading.columns import exports
from skybasket.loading.columns.chooser import is_expression, named, named_once, no_column
from skybasket.loading.expressions import syntax
from skybasket.loading.expressions.expression import Expression
from skybasket.loading.names import KEPT, fits, hints_at
from skybasket.loading.sources.base import Source
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset


def levels_of(options: ReadOptions, before: Dataset | None) -> Sequence[str]:
    """A batch has the levels of its dataset, without being told."""
    return options.levels or (before.levels if before and not before.has_taxonomy else ())


def level_columns(source: Source, levels: Sequence[str]) -> dict[str, int]:
    found = {f"level_{number}": named_once(source, name) for number, name in enumerate(levels, 1)}
    return {staged: at for staged, at in found.items() if at is not None}


def choose(
    source: Source, options: ReadOptions, before: Dataset | None, roles: Mapping[str, int], grouped: Sequence[int]
) -> tuple[dict[str, int], Expression | None]:
    """Positions by staged name, and the time if it is an expression.

    Unless told to, a batch looks only for what its dataset has: times for part of it would make a scope mislead.
    """
    taken = {at for role, at in roles.items() if role != "transaction"}
    kept = level_columns(source, levels_of(options, before)) if source.shape == "lines" else {}
    customer = _find(source, "customer", options.customer, before, {*taken, *grouped})
    if customer in grouped:
        raise InputError(
            f"--customer and --group both name {options.customer!r}. Groups are named in reports and published tables, "
            "and customers never are. Leave out one of the two."
        )
    kept |= {} if customer is None else {"customer": customer}

    text = options.time or (before and before.time_column) or ""
    columns = syntax.names_in(text) if text and not named(source, text) else []
    if columns and (options.time or all(named(source, name) for name in columns)) and is_expression(source, text):
        return kept, Expression("--time", text)
    if (time := _find(source, "time", options.time, before, taken)) is not None:
        clocks = (at for at, name in enumerate(source.columns) if hints_at("clock", name) and at not in {time, *taken})
        clock = next(clocks, None) if source.shape == "lines" else None
        kept |= {"time": time} | ({} if clock is None else {"clock": clock})
    elif options.time_format:
        raise InputError(f"--time-format needs a time, and {source.name} has none by a usual name. Add --time COLUMN.")
    return kept, None


def _find(source: Source, role: str, given: str | None, before: Dataset | None, taken: Container[int]) -> int | None:
    if given:
        if (found := named_once(source, given)) is None:
            raise no_column(source, given, f"--{role}")
        return found
    if before and not (earlier := getattr(before, f"{role}_column")):
        return None
    if before and (same := named(source, earlier)):
        return same[0]
    known = exports.column_for(source.columns, role)
    if known is not None and known not in taken:
        return known
    # In a matrix, any other column might be an item.
    tiers = KEPT[role][: 1 if (role, source.shape) == ("customer", "matrix") else None]
    ranked = [
        (is_text, tier, at)
        for at, name in enumerate(source.columns)
        if at not in taken
        for tier, names in enumerate(tiers)
        if not (is_text := role == "time" and at not in source.dates) or source.shape == "lines"
        if fits(names, name)
    ]
    return min(ranked, default=(None,))[-1]
