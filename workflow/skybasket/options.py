"""The keyword arguments of `load` and `mine`. They are the CLI's options and a job file's keys."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, TypedDict

from skybasket.errors import InputError, near_matches

Number = int | float | Decimal | str


class ReadOptions(TypedDict, total=False):
    """How to read order lines."""

    transaction: str | None
    item: str | None
    label: str | None
    group: str | Sequence[str] | None
    where: str | None
    utility: str | None
    quantity: str | None
    price: str | None
    profits: Any
    profit_item: str | None
    profit_column: str | None
    profit_sheet: str | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    merge_case: bool
    skip_bad_rows: bool


class MineOptions(TypedDict, total=False):
    """What to look for, and how."""

    min_utility: Number | None
    top_k: int | None
    skyline: bool
    layers: int | None
    min_length: int | None
    max_length: int | None
    min_support: Number | None
    min_all_confidence: Number | None
    include: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    closed: bool
    maximal: bool
    per_group: bool
    algorithm: str
    threads: int | None
    scheduler: Any
    max_patterns: int
    pair_budget: int
    search_memory: str | None


class MineFileOptions(MineOptions, ReadOptions, total=False):
    """`mine` takes `load`'s options too, for when it is given a file."""


MAX_PATTERNS = 20_000_000
PAIR_BUDGET = 2_500_000


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_names(given: Mapping[str, Any], kind: type) -> None:
    """Refuse unknown options, and switches that are not true or false."""
    known = {name: str(getattr(hint, "__forward_arg__", hint)) for name, hint in kind.__annotations__.items()}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"There is no option {name!r}.{near_matches(name, known)}")
        if known[name] == "bool" and not isinstance(value, bool):
            raise InputError(f"{name} must be true or false, not {value!r}.")
        if known[name] == "str | None" and not isinstance(value, str | None):
            raise InputError(f"{name} must be text, not {value!r}.")


def as_list(value: Any) -> list[str]:
    if value is None:
        return []
    return [str(one).strip() for one in ([value] if isinstance(value, str | int) else value)]


def parse_bytes(text: str, option: str) -> int:
    """A size such as 500MB or 4GiB."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt])(i?)b?", str(text).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"{flag(option)} must be a size such as 500MB or 4GB, not {text!r}.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** ("kmgt".index(match[2]) + 1))
