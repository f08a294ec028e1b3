"""`skybasket datasets`."""

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, opened
from skybasket.common.wording import context_text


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
                "loaded (UTC)": row["loaded_at"],
            }
            for row in found
        ]
    )
    for row in found:
        if text := context_text(row["first_time"], row["last_time"], row["customers"], row["levels"]):
            terminal.say(f"{row['dataset']} has {text}.")
    if not found:
        terminal.notice(f"{db['db']} has no datasets. Add one with `skybasket load`.")
