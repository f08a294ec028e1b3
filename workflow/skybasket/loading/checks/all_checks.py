"""Runs every check on the lines.

A check yields doubts. They stop the load, unless the user has already chosen with an option: then they are notes.
"""

from dataclasses import replace

from skybasket.common.wording import pasted
from skybasket.loading.checks import deductions, earning, items, orders
from skybasket.loading.checks.evidence import Evidence
from skybasket.loading.lines.bad_rows import with_fault
from skybasket.loading.lines.record import Lines
from skybasket.loading.questions import Question
from skybasket.store.session import Session

# For an export that is known, its documentation has settled these.
OF_MONEY = (
    earning.money_has_another_name,
    earning.quantity_has_another_name,
    earning.another_column_disagrees,
    deductions.deduction_is_left_out,
    earning.price_is_a_line_total,
    earning.amount_is_for_one_unit,
    earning.margin_is_a_rate,
    earning.revenue_is_the_orders,
    earning.return_is_a_gain,
    earning.cost_is_unused_or_the_lines,
)
OF_ANY_LINES = (
    earning.currencies_differ,
    orders.numbers_restart,
    orders.order_id_is_a_placeholder,
    items.ids_are_damaged,
    items.item_is_a_line_number,
    items.item_is_a_list,
)
# These judge what a column means by many lines. A small batch may mislead them, and its dataset has passed them.
OF_MEANING = (
    earning.price_is_a_line_total,
    earning.amount_is_for_one_unit,
    earning.margin_is_a_rate,
    earning.revenue_is_the_orders,
    orders.numbers_restart,
    items.item_is_a_line_number,
)
SMALL_BATCH = 1000  # Lines.


def _is_small_batch(lines: Lines) -> bool:
    """Of one source, whose columns are those that its dataset was read from."""
    base, inputs = lines.request.continued, lines.rows.inputs
    is_alike = base and len(lines.raw.sources) == 1 and inputs.columns == base.provenance.columns
    return bool(base and is_alike and lines.figures.lines < min(base.lines, SMALL_BATCH))


def check_lines(session: Session, lines: Lines) -> Lines:
    if lines.raw.sources[0].shape != "lines":
        return lines
    if totals := items.rows_of_totals(session, lines):
        lines = with_fault(session, lines, totals)
    evidence = Evidence(session, lines)
    checks = OF_ANY_LINES if evidence.earning.is_known else (*OF_MONEY, *OF_ANY_LINES)
    settled = OF_MEANING if _is_small_batch(lines) else ()
    doubts = [doubt._replace(offers=()) if check in settled else doubt for check in checks for doubt in check(evidence)]
    if questions := [doubt for doubt in doubts if doubt.offers]:
        raise Question(*questions)
    lines = lines.noting(*(doubt.cause for doubt in doubts))
    if not (refused := items.label_varies(evidence)):
        return lines
    return replace(lines, labels=[name for name in lines.labels if name != "label"], refused_label=refused).noting(
        f"{refused!r} differs between the lines of an item, so it gives no labels. "
        f"{pasted({'label': refused})} uses it all the same."
    )
