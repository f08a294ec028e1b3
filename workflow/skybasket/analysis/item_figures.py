"""What each item earns, and what the rest of its baskets earn."""

from skybasket.analysis.listings import Listing
from skybasket.common.jsontext import plain_decimal
from skybasket.common.wording import counted
from skybasket.spec.figures import ItemFigures
from skybasket.spec.options import ItemsOptions
from skybasket.store import datasets
from skybasket.store.scope import Scope
from skybasket.store.session import Session

ORDERS = {"utility": "utility DESC", "support": "support DESC", "rest": "rest_utility DESC", "loss": "utility"}


def item_figures(session: Session, scope: Scope, options: ItemsOptions) -> Listing[ItemFigures]:
    """The `limit` is for each group."""
    query = session.sql("results/item_figures", lines=scope.lines(session), items=scope.items(session))
    table = session.temporary(query, unit=scope.dataset.unit)
    rows = session.rows(
        f"FROM {table} QUALIFY row_number() OVER (PARTITION BY group_id ORDER BY {ORDERS[options.sort]}, item) <= "
        f"{options.limit or 'count(*) OVER ()'} "
        f"ORDER BY group_id, {ORDERS[options.sort]}, item"
    )
    keys = [values and datasets.group_key(values) for values in scope.groups]
    records = [ItemFigures(keys[group_id], *row) for group_id, *row in rows]
    notes = [] if scope.is_grouped else _losses(session, table)
    return Listing(ItemFigures, records, session.value(f"SELECT count(*) FROM {table}"), notes)


def _losses(session: Session, table: str) -> list[str]:
    """The items that lose money come last, where a short list would hide them."""
    worst = session.row(
        "SELECT count(*) OVER (), count(*) FILTER (loss_leader) OVER (), label, utility, rest_utility "
        f"FROM {table} WHERE utility < 0 ORDER BY utility, item LIMIT 1"
    )
    if not worst:
        return []
    losing, leaders, label, utility, rest = worst
    return [
        f"Losing money: {counted(losing, 'item')}. Loss leaders, whose baskets gain as a whole: {leaders:,}. "
        f"The largest loss is {label}: {plain_decimal(round(utility, 2), ',')}, where the other lines earn "
        f"{plain_decimal(round(rest, 2), ',')}."
    ]
