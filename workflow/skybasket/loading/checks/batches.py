"""Keeps a later load of a dataset true to how it was first read."""

from dataclasses import replace

from skybasket.common.errors import InputError
from skybasket.common.wording import counted, pasted, plain, quoted
from skybasket.loading.checks.same_reading import check_same_reading
from skybasket.loading.columns.inputs import Inputs
from skybasket.loading.questions import ORDER, Doubt, Offer, Question
from skybasket.loading.request import NOT_KEPT, Request, recorded
from skybasket.loading.sources import s3
from skybasket.loading.sources.text import digest_of_start
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


def following(request: Request) -> Request:
    """`mine FILE` reads a dataset's files again. What `load` made, only `load` may make differently."""
    old, options = request.stored, request.options
    if not old or request.mode != "follow" or request.origin.is_in_memory:
        return request
    _check_source(old, ", ".join(map(s3.located, request.origin.source)), is_in_memory=False)
    first = old.provenance.options
    if first and NOT_KEPT in first.values():
        first = None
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
    if request.mode == "sync":
        _check_syncable(inputs)
    elif request.adds:
        if any(source.is_numbered for source in inputs.lines.sources) and request.origin.source is None:
            raise InputError("These rows have no ids, so a retry would add them twice. Name one with --transaction.")
        digests = [mark.digest for mark in request.remembered.files_without_ids]
        inputs = replace(inputs, lines=inputs.lines.without(digests))
    if brings_nothing_new(inputs):
        return inputs
    if continued := request.continued:
        _check_key(continued, inputs)
        _check_levels(continued, request.options)
        _check_unnumbered(continued, inputs)
    elif request.base and inputs.earning.is_implied and not request.options.shape and not request.base.is_count:
        raise InputError(
            f"{request.name!r} holds money, and these lines have no column for it. Nothing was changed. "
            "Name it with --utility, or add --count to count items instead."
        )
    check_same_reading(inputs)
    return inputs


def _check_syncable(inputs: Inputs) -> None:
    """On the first night already, and not only on the second."""
    start, layout = inputs.request.changing.sync, inputs.lines.layouts[0]
    for source in (source for source in inputs.lines.sources if source.is_numbered):
        raise InputError(f"--sync needs transaction ids, and {source.name} has none. Load it with --replace.")
    if start != "all" and not (inputs.request.stored or layout.time or "time" in layout.kept):
        raise InputError(
            f"--sync {start} needs times, and {inputs.lines.sources[0].name} has none by a usual name. Name their "
            "column with --time, or give --sync all."
        )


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
    elif old.provenance.is_edited:
        cause = f"has been synced or deleted from, which loading {source} would undo"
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


def check_known(session: Session, base: Dataset, changed: str, known: int, request: Request) -> list[str]:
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
    if request.corrects:
        if elsewhere > max(2, known / 2) and not (request.options.transaction or request.changing.force):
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
        f"Kept the stored time, customer, returns and labels of {counted(other_context, 'transaction')}. "
        "--upsert would change them."
    ]
