"""Keeps a later load of a dataset true to the options that it was first loaded with."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence

from skybasket.common.errors import InputError
from skybasket.common.wording import counted, plain, quoted
from skybasket.loading.earning import money_options
from skybasket.loading.origin import side_origin
from skybasket.loading.questions import Offer, offered, pasted
from skybasket.loading.sources.base import Source
from skybasket.loading.sources.text import digest_of_start
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

APPENDED = " and appends"  # It ends the `source` of a dataset that has had batches.


def recorded(options: ReadOptions) -> str | None:
    """Options as JSON, or None if they hold a data frame and so cannot be given again."""
    values = dict(sorted(options.given().items()))
    for name in values.keys() & {"profits", "catalog"}:
        origin = side_origin(values[name], None)
        if not origin.place.table and not (isinstance(origin.source, list) and len(origin.source) == 1):
            return None
        values[name] = origin.place.table or os.path.realpath(origin.source[0])
    if options.taxonomy:
        values["taxonomy"] = os.path.realpath(options.taxonomy.expanduser())
    return json.dumps(values)


def check_source(old: Dataset, source: str, is_in_memory: bool = False) -> None:
    """Rows in memory cannot be known for the same source, so they replace only what another search made of such."""
    if is_in_memory and old.command != "mine":
        raise InputError(
            f"The dataset {old.dataset!r} exists. Give these lines another --name, or change it with "
            "`skybasket load --replace`."
        )
    if old.source.endswith(APPENDED):
        cause = f"has appended lines, which loading {source} would replace"
    elif sorted(old.source.split(", ")) != sorted(source.split(", ")):
        cause = f"was loaded from {old.source}, not from {source}"
    else:
        return
    raise InputError(
        f"The dataset {old.dataset!r} {cause}. To use it as it is, name {quoted(old.dataset)} in place of the file. "
        "Or give these lines another --name."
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
        f"To use it as it is, name {name} in place of the file. Or keep both by adding --name NAME, or change it with "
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
    if len(key) < 2 <= len(options.transaction) and (base.options or base.is_unchecked):
        raise InputError(
            f"A transaction of {base.dataset!r} has a key of one part, so a longer one would add its orders again. "
            "Give one --transaction, or load everything again with --replace."
        )
    is_same = base.has_taxonomy if options.taxonomy else [*map(plain, options.levels)] == [*map(plain, base.levels)]
    if base.levels and (options.taxonomy or options.levels) and not is_same:
        has = "a --taxonomy" if base.has_taxonomy else f"the levels {','.join(base.levels)}"
        raise InputError(f"{base.dataset!r} has {has}, and so must this batch. To change that, use --replace.")
    known = base.meanings or ["money, as it was loaded"] * meaning.startswith("count")
    if money_options(options) or not known or plain(meaning) in map(plain, known):
        return
    chosen = {name: getattr(before, name) for name in money_options(before)}
    kinds = {text.partition(":")[0] for text in (known[0], meaning)}
    if chosen or kinds == {"profit", "revenue"} or "count" in kinds:
        raise InputError(
            f"In {base.dataset!r} utility is {known[0]}, and in this batch it would be {meaning}. Nothing was "
            "appended. Say what its lines earn"
            + (f":\n{offered([Offer(chosen, 'as before')])}" if chosen else " with --utility or --count.")
        )


def check_count(old: Dataset) -> None:
    """An export that has lost its money column must not turn a dataset into counts."""
    if not old.is_count:
        raise InputError(
            f"{old.dataset!r} holds money, and these lines have no column for it. Nothing was changed. "
            "Name it with --utility, or add --count to count items instead."
        )


def marks_of(sources: Sequence[Source]) -> list[str]:
    """What to remember of files without ids: their digests, and the sizes and paths that show when one has grown."""
    known = [source for source in sources if source.is_numbered and source.digest]
    sized = (f"{one.size} {one.digest} {path}" for one in known if one.size for path in one.files)
    return [*(str(one.digest) for one in known), *sized]


def check_unnumbered(base: Dataset, sources: Sequence[Source], upsert: bool) -> None:
    """Rows without ids cannot be recognised one by one."""
    last = {mark.split(" ", 2)[2]: mark.split(" ", 2)[:2] for mark in base.batches if " " in mark}
    for source in (source for source in sources if source.is_numbered):
        if upsert:
            raise InputError(
                f"--upsert needs transaction ids, and {source.name} has none. Add new rows with --append, or load "
                "everything again with --replace."
            )
        for path in last.keys() & source.files:
            if digest_of_start(path, int(last[path][0])) == last[path][1]:
                raise InputError(
                    f"{source.name} has grown since it was loaded, and its rows have no ids, so the old ones would "
                    "count twice. Load it with --replace, or append a file of only the new rows."
                )


def batch_notes(base: Dataset, options: ReadOptions) -> list[str]:
    """A --where often only chose the first batch's days, so a later batch may well go without."""
    where = json.loads(base.options or "{}").get("where")
    if where and not options.where:
        return [f"The first load had {pasted({'where': where})}, and this batch has no --where."]
    return []


def check_known(
    session: Session, base: Dataset, changed: str, known: int, options: ReadOptions, upsert: bool
) -> list[str]:
    """Judge the `known` transactions that have `changed`, and return any notes."""
    other_lines, other_context, elsewhere, examples = session.row(
        "SELECT count(*) FILTER (other_lines), count(*) FILTER (other_context), count(*) FILTER (other_lines AND "
        f"elsewhere), min_by(transaction, tid, 3) FILTER (other_lines) FROM {changed}"
    )
    cause = (
        f"{other_lines:,} of these transactions are already in {base.dataset!r} with different lines, such as "
        f"{', '.join(map(repr, examples or ()))}"
    )
    restart = (
        "If the numbers restart, load all again with --replace, and the day or the store as a second --transaction."
    )
    if upsert:
        if elsewhere > max(2, known / 2) and not options.transaction:
            raise InputError(
                f"{cause}, and most are on another day or in another group. Nothing was replaced. {restart} "
                "If they really are corrections, name the order's column with --transaction."
            )
        return []
    if other_lines:
        raise InputError(
            f"{cause}. Nothing was appended. If they are corrections, give --upsert in place of --append. "
            f"Or leave them out with --where. {restart}"
        )
    note = f"Kept the stored time and customer of {counted(other_context, 'transaction')}. --upsert would change them."
    return [note] * bool(other_context)
