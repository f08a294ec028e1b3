"""Which stored transactions a batch removes, and the guards against a source that has only a part of the truth."""

from datetime import date
from typing import NamedTuple

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.wording import counted, listed
from skybasket.loading.lines.record import Lines
from skybasket.loading.write.batch import Batch
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

FEW = 20  # Fewer transactions than this may go without a second look,
VERY_FEW = 3  # or than this, if the source lacks all that the dataset has from before the sync's days.
NO_IDS = "SELECT '' WHERE false"


class Removal(NamedTuple):
    table: str  # Of each one's `tid`, `transaction` and `time`, and whether it `is_in_window` or `is_dropped`.
    size: int


def find_removal(session: Session, base: Dataset, batch: Batch) -> Removal | None:
    """One that has a bad row is never removed, since the source does have it."""
    lines, request = batch.staged, batch.staged.request
    if request.mode != "sync" and not lines.dropped:
        return None
    dropped, spoiled = (
        f"SELECT transaction::VARCHAR FROM {table} WHERE transaction IS NOT NULL" if table else NO_IDS
        for table in (lines.dropped, lines.spoiled)
    )
    query = session.sql(
        "load/gone_transactions",
        is_in_window=_is_in_window(lines),
        dropped=dropped,
        spoiled=spoiled,
        found=f"SELECT tid FROM {batch.transactions}",
    )
    table = session.temporary(query, base=base.dataset_id)
    count = session.value(f"SELECT count(*) FROM {table}")
    return Removal(table, count) if count else None


def _is_in_window(lines: Lines) -> str:
    window = lines.request.window
    return f"time >= DATE '{window.since}'" if window else str(lines.request.mode == "sync")


def check_removal(session: Session, base: Dataset, lines: Lines, removal: Removal) -> None:
    """Stop a sync that would remove most of its days, or days that the source does not reach back to."""
    window, first_day = lines.request.window, lines.rows.first_day
    removed, too_old = session.row(
        "SELECT count(*), count(*) FILTER (time < $first_day::DATE AND NOT is_dropped) "
        f"FROM {removal.table} WHERE is_in_window",
        first_day=first_day,
    )
    total = len(window.known_ids) if window else base.transactions
    days = f" from {window.since} on" if window else ""
    has_history = window and total < base.transactions
    is_empty = not (first_day or lines.figures.lines or lines.dropped)
    if (removed >= FEW and 2 * removed > total) or (is_empty and has_history):
        # No InputError, since a later try may well find the source whole.
        raise SkybasketError(
            f"This sync would remove {removed:,} of the {total:,} transactions that {base.dataset!r} has{days}. "
            "The source may be half loaded, so nothing was changed. Try again when it is whole, or add --force if "
            "they really are gone."
        )
    if too_old >= (VERY_FEW if has_history else FEW) and "-" not in str(lines.request.changing.sync):
        raise InputError(
            f"The source starts on {first_day}, and this sync is of the days{days}, so it would remove "
            f"{counted(too_old, 'transaction')} from before the source's first day. Nothing was changed. Give a source "
            f"that reaches further back, or --sync {first_day} to keep them. Add --force if they really are gone."
        )


def check_parts(session: Session, base: Dataset, batch: Batch, removal: Removal | None) -> list[str]:
    """Stop if a batch seems to have only the late lines of a transaction. Returns a note where that is less likely."""
    lines, request = batch.staged, batch.staged.request
    given = [_replacing_lines(batch)] if batch.replaced else []
    if removal and lines.dropped:
        given.append(session.sql("load/dropped_lines", dropped=lines.dropped, gone=removal.table))
    if not given:
        return []
    compared = session.sql(
        "load/partial_transactions",
        given=" UNION ALL ".join(f"({one})" for one in given),
        base_factor=batch.base_factor,
    )

    # A return comes after its sale. An upsert may also give it the order's own day, or have no times.
    is_lone_return = "only_takes_back AND starts > time"
    if request.mode == "upsert":
        is_lone_return += " OR only_takes_back AND only_returns AND (lacks_items OR time IS NULL)"
    # The source does not reach back to the transaction's day, and so cannot have its lines of that day.
    is_cut_off = "lacks_lines AND starts > time AND time < $first_day::DATE"
    # Whoever names the key of an upsert vouches for its corrections, also for those that move an order to another day.
    is_vouched_for = request.mode == "upsert" and request.chose("transaction")
    is_part = f"{is_lone_return} OR {is_cut_off} AND (has_return OR is_subset OR {not is_vouched_for})"
    is_suspect = f"{is_cut_off} OR lacks_items AND (only_takes_back OR is_dropped AND {request.mode == 'upsert'})"
    parts, suspects = session.row(
        f"SELECT list(transaction ORDER BY tid) FILTER ({is_part}), "
        f"list(transaction ORDER BY tid) FILTER ({is_suspect}) FROM ({compared})",
        base=base.dataset_id,
        first_day=lines.rows.first_day or _first_day(session, batch),
    )
    fix = "A batch must have every line of its orders. --sync 3d reads them whole from a source that has all its days."
    if parts:
        raise InputError(
            f"This batch seems to have only the later lines, such as a return, of {counted(len(parts), 'transaction')} "
            f"of {base.dataset!r}: {listed(parts)}. The earlier lines would be lost, so nothing was changed. {fix} "
            "Add --force if these lines really are all."
        )
    if suspects:
        return [f"Replaced or removed, though this batch lacks some of their lines: {listed(suspects)}. {fix}"]
    return []


def _replacing_lines(batch: Batch) -> str:
    return (
        "SELECT tid, time, item_id, line.amount, returned.tid IS NOT NULL AS is_return, "
        f"is_return OR line.amount < 0 AS is_negative FROM ({batch.merged_lines('t.written AND NOT t.new')}) AS line "
        f"JOIN {batch.transactions} USING (tid) LEFT JOIN {batch.returns} AS returned USING (item_id, tid)"
    )


def _first_day(session: Session, batch: Batch) -> date | None:
    tables = filter(None, (batch.transactions, batch.staged.dropped))
    times = " UNION ALL ".join(f"SELECT time FROM {table}" for table in tables)
    return session.value(f"SELECT min(time)::DATE FROM ({times})")
