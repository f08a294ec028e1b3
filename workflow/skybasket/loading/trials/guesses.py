"""Proposes the columns that no usual name gave, by their values and by the words in their names.

A wrong guess costs only a trial, and the user sees each total before choosing.
"""

from collections.abc import Sequence

from skybasket.common.errors import InputError
from skybasket.loading.columns.chooser import MissingColumns
from skybasket.loading.columns.earning import MONEY_ROLES
from skybasket.loading.questions import Offer
from skybasket.loading.trials.guess_earning import guess_earning
from skybasket.loading.trials.guess_ids import guess_item, guess_order
from skybasket.loading.trials.guess_shape import guess_shape
from skybasket.loading.trials.profiles import Profile, columns_of
from skybasket.spec.options import ReadOptions


def guesses(columns: Sequence[Profile], question: MissingColumns, options: ReadOptions) -> list[Offer]:
    """For the first of the missing roles."""
    if not columns:
        return []
    if question.roles == ["transaction", "item"]:
        if not (options.shape or options.split) and (shapes := guess_shape(columns)):
            return shapes
        values = [column.name for column in columns if column.is_named_by_a_value]
        if values and question.source.is_text and len(columns) > 1:
            raise InputError(
                f"{question.source.name} has no header: its first row has values such as {values[0]!r}. Add a row of "
                "names above it, such as order id, item, quantity and price."
            )
    key = columns_of("transaction", columns, question, options.transaction)
    item = columns_of("item", columns, question, [options.item] if options.item else [])
    free = [column for column in columns if column not in (*key, *item)]
    if question.roles[0] == "utility":
        return guess_earning(free, question, options)
    money = [column for role in MONEY_ROLES for column in columns_of(role, free, question)]
    free = [column for column in free if column not in money]
    if question.roles[0] == "transaction":
        return guess_order(free, item)
    has_label = bool(options.split or question.chooser.candidates(question.source, "label"))
    return guess_item(free, key, has_label)
