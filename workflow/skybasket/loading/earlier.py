"""Keeps a later load of a dataset true to the options that it was first loaded with."""

from __future__ import annotations

import json
import os

from skybasket.common.errors import InputError
from skybasket.loading.earning import money_options
from skybasket.loading.names import plain
from skybasket.loading.origin import profit_origin
from skybasket.loading.questions import Offer, offered, pasted, quoted
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset


def recorded(options: ReadOptions) -> str | None:
    """Options as JSON, or None if they hold a data frame and so cannot be given again."""
    values = dict(sorted(options.given().items()))
    if "profits" in values:
        origin = profit_origin(values["profits"], None)
        if not origin.place.table and not (isinstance(origin.source, list) and len(origin.source) == 1):
            return None
        values["profits"] = origin.place.table or os.path.realpath(origin.source[0])
    return json.dumps(values)


def check_source(old: Dataset, source: str) -> None:
    if sorted(old.source.split(", ")) != sorted(source.split(", ")):
        raise InputError(
            f"The dataset {old.dataset!r} was loaded from {old.source}, not from {source}. Mine it as it is with "
            f"`skybasket mine {quoted(old.dataset)}`, or give these lines another --name."
        )


def options_to_follow(old: Dataset, options: ReadOptions) -> ReadOptions:
    """With what to read a dataset's files again for `mine`. What `load` made, only `load` may make differently."""
    if old.command == "mine" or (old.command is None and options.given()):  # Format 0001 does not say which made it.
        return options
    if old.options and (not options.given() or recorded(options) == old.options):
        return ReadOptions.of(json.loads(old.options))
    how = f"with {pasted(json.loads(old.options)) or 'no options'}" if old.options else "with options"
    name = quoted(old.dataset)
    raise InputError(
        f"The dataset {old.dataset!r} was loaded from this file {how}, and loading it otherwise would replace it. "
        f"Mine it as it is with `skybasket mine {name}`, keep both by adding --name NAME, or change it with "
        "`skybasket load --replace`."
    )


def check_batch(base: Dataset, options: ReadOptions, meaning: str) -> None:
    """A batch that is read in another way than its dataset must say so with options."""
    before = ReadOptions.of(json.loads(base.options or "{}"))
    key = before.transaction
    if len(key) > 1 and len(options.transaction) != len(key):
        raise InputError(
            f"A transaction of {base.dataset!r} has a key of {len(key)} parts, and so must this batch's:\n"
            + offered([Offer({"transaction": key}, "as before")])
        )
    known = base.meanings
    if money_options(options) or not known or plain(meaning) in map(plain, known):
        return
    chosen = {name: getattr(before, name) for name in money_options(before)}
    kinds = {text.partition(":")[0] for text in (known[0], meaning)}
    if chosen or kinds == {"profit", "revenue"}:
        raise InputError(
            f"In {base.dataset!r} utility is {known[0]}, and in this batch it would be {meaning}. Nothing was "
            "appended. Say what its lines earn"
            + (f":\n{offered([Offer(chosen, 'as before')])}" if chosen else " with --utility.")
        )


def batch_notes(base: Dataset, options: ReadOptions) -> list[str]:
    """A --where often only chose the first batch's days, so a later batch may well go without."""
    where = json.loads(base.options or "{}").get("where")
    if where and not options.where:
        return [f"The first load had {pasted({'where': where})}, and this batch has no --where."]
    return []
