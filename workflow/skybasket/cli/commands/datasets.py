"""`skybasket datasets`."""

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, opened


def datasets(*, db: Db, as_json: Json = False) -> None:
    """List the datasets."""
    with opened(db) as warehouse:
        found = warehouse.datasets()
    if as_json:
        terminal.print_json(found)
        return
    plain = ("dataset", "version", "transactions", "items", "lines")
    terminal.table(
        [
            {name: row[name] for name in plain}
            | {
                "total utility": row["total_utility"],
                "utility is": row["utility_meaning"],
                "groups": ", ".join(row["group_columns"]) or None,
                "days": row["last_time"] and f"{row['first_time']:%Y-%m-%d} to {row['last_time']:%Y-%m-%d}",
                "customers": row["customers"] or None,
                "levels": ", ".join(row["levels"]) or None,
                "loaded (UTC)": row["loaded_at"],
            }
            for row in found
        ]
    )
    if not found:
        terminal.notice(f"{db['db']} has no datasets. Add one with `skybasket load`.")
