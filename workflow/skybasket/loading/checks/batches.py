"""Keeps a later load of a dataset true to how it was first read."""

from __future__ import annotations

import os
from dataclasses import replace

from skybasket.common.errors import InputError
from skybasket.common.wording import counted, pasted, plain, quoted
from skybasket.loading.columns.earning import money_options
from skybasket.loading.columns.inputs import Inputs
from skybasket.loading.questions import EARNING, ORDER, Doubt, Offer, Question
from skybasket.loading.request import Request, recorded
from skybasket.loading.sources.text import digest_of_start
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


def following(request: Request) -> Request:
    """`mine FILE` reads a dataset's files again. What `load` made, only `load` may make differently."""
    old, options = request.stored, request.options
    if not old or request.mode != "follow" or request.origin.is_in_memory:
        return request
    _check_source(old, ", ".join(map(os.path.realpath, request.origin.source)), is_in_memory=False)
    first = old.provenance.options
    if old.command == "mine" or (old.command is None and options.given()):  # Format 0001 does not say which made it.
        return request
    if first is not None and (not options.given() or recorded(options) == first):
        return replace(request, options=ReadOptions.of(first))
    how = "with options" if first is None else f"with {pasted(first) or 'no options'}"
    raise InputError(
        f"The dataset {old.dataset!r} was loaded from this file {how}, and loading it otherwise would replace it. "
        f"To use it as it is, name {quoted(old.dataset)} in place of the file. Or keep both by adding --name NAME, or "
        "change it with `skybasket load --replace`."
    )


def check_against_stored(inputs: Inputs) -> Inputs:
    """Returns them without the files that were appended before."""
    request, old = inputs.request, inputs.request.stored
    if old and request.mode == "create":
        raise InputError(f"The dataset {request.name!r} exists. Add --replace or --append, or choose another --name.")
    if old and request.mode == "follow":  # Again, since another process may have taken the name meanwhile.
        _check_source(old, inputs.source, request.origin.is_in_memory)
    if request.adds:
        if any(source.is_numbered for source in inputs.lines.sources) and request.origin.source is None:
            raise InputError("These rows have no ids, so a retry would add them twice. Name one with --transaction.")
        digests = [mark.digest for mark in request.remembered.files_without_ids]
        inputs = replace(inputs, lines=inputs.lines.without(digests))
    if brings_nothing_new(inputs):
        return inputs
    if continued := request.continued:
        _check_key(continued, inputs)
        _check_levels(continued, request.options)
        _check_meaning(continued, inputs)
        _check_unnumbered(continued, inputs)
    elif request.base and inputs.earning.is_implied and not request.options.shape and not request.base.is_count:
        raise InputError(
            f"{request.name!r} holds money, and these lines have no column for it. Nothing was changed. "
            "Name it with --utility, or add --count to count items instead."
        )
    return inputs


def brings_nothing_new(inputs: Inputs) -> bool:
    """As far as can be told without reading the rows."""
    if not (base := inputs.request.base):
        return False
    return not inputs.lines.sources or (inputs.fingerprint is not None and inputs.fingerprint == base.fingerprint)


def _check_source(old: Dataset, source: str, is_in_memory: bool) -> None:
    """Rows in memory cannot be known for the same source, so they replace only what another search made of such."""
    if is_in_memory and old.command != "mine":
        raise InputError(
            f"The dataset {old.dataset!r} exists. Give these lines another --name, or change it with "
            "`skybasket load --replace`."
        )
    if old.provenance.has_batches:
        cause = f"has appended lines, which loading {source} would replace"
    elif sorted(old.source.split(", ")) != sorted(source.split(", ")):
        cause = f"was loaded from {old.source}, not from {source}"
    else:
        return
    raise InputError(
        f"The dataset {old.dataset!r} {cause}. To use it as it is, name {quoted(old.dataset)} in place of the file. "
        "Or give these lines another --name."
    )


def _check_key(base: Dataset, inputs: Inputs) -> None:
    parts = base.provenance.key_parts
    if parts is None or parts == inputs.key_parts:
        return
    if parts == 1:
        raise InputError(
            f"A transaction of {base.dataset!r} has a key of one part, so a longer one would add its orders again. "
            "Give one --transaction, or load everything again with --replace."
        )
    key = (base.provenance.options or {}).get("transaction")
    cause = f"A transaction of {base.dataset!r} has a key of {parts} parts, and so must this batch's."
    raise Question(Doubt(ORDER, cause, [Offer({"transaction": key}, "as before")] if key else []))


def _check_levels(base: Dataset, options: ReadOptions) -> None:
    is_same = base.has_taxonomy if options.taxonomy else [*map(plain, options.levels)] == [*map(plain, base.levels)]
    if base.levels and (options.taxonomy or options.levels) and not is_same:
        has = "a --taxonomy" if base.has_taxonomy else f"the levels {','.join(base.levels)}"
        raise InputError(f"{base.dataset!r} has {has}, and so must this batch. To change that, use --replace.")


def _check_meaning(base: Dataset, inputs: Inputs) -> None:
    """A batch that earns in another way than its dataset must say so with options."""
    known, meaning, options = base.provenance.meanings, inputs.meaning, inputs.request.options
    if money_options(options) or options.order_discount or meaning.is_among(known):
        return
    first = ReadOptions.of(base.provenance.options or {})
    chosen = {name: value for name in (*money_options(first), "order_discount") if (value := getattr(first, name))}
    kinds = {one.kind for one in (*known[:1], meaning)}
    if (known and chosen) or kinds == {"profit", "revenue"} or "count" in kinds:
        cause = (
            f"In {base.dataset!r} utility is {known[0] if known else 'money'}, and in this batch it would be "
            f"{meaning}. Nothing was appended."
        )
        if chosen:
            raise Question(Doubt(EARNING, cause, [Offer(chosen, "as before")]))
        raise InputError(f"{cause} Say what its lines earn with --utility or --count.")


def _check_unnumbered(base: Dataset, inputs: Inputs) -> None:
    """Rows without ids cannot be recognised one by one."""
    last = {mark.path: mark for mark in base.provenance.files_without_ids}
    for source in (source for source in inputs.lines.sources if source.is_numbered):
        if inputs.request.mode == "upsert":
            raise InputError(
                f"--upsert needs transaction ids, and {source.name} has none. Add new rows with --append, or load "
                "everything again with --replace."
            )
        for path in source.files:
            if (mark := last.get(path)) and mark.size and digest_of_start(path, mark.size) == mark.digest:
                raise InputError(
                    f"{source.name} has grown since it was loaded, and its rows have no ids, so the old ones would "
                    "count twice. Load it with --replace, or append a file of only the new rows."
                )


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
    if not other_context:
        return []
    return [
        f"Kept the stored time, customer and returns of {counted(other_context, 'transaction')}. "
        "--upsert would change them."
    ]
