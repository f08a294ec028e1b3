"""`skybasket datasets`."""

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, opened
from skybasket.common.wording import context_text


def datasets(*, db: Db, as_json: Json = False) -> None:
    """List the datasets."""
    with opened(db, must_exist=True) as warehouse:
        found = warehouse.datasets()
    if as_json:
        terminal.print_json(found)
        return
    plain = ("dataset", "version", "transactions", "items", "lines")
    terminal.table([{name: row[name] for name in plain} | {"total utility": row["total_utility"]} for row in found])
    for row in found:
        facts = (
            row["utility_meaning"] and f"utility is {row['utility_meaning']}",
            row["group_columns"] and f"groups {', '.join(row['group_columns'])}",
            context_text(row["first_time"], row["last_time"], row["customers"], row["levels"]),
        )
        terminal.say(f"\n{row['dataset']}, loaded {row['loaded_at']:%Y-%m-%d %H:%M} UTC")
        for fact in filter(None, facts):
            terminal.say(f"  {fact}")
    if not found:
        terminal.notice(f"{db['db']} has no datasets. Add one with `skybasket load`.")
