"""`skybasket migrate`."""

from skybasket.cli import terminal
from skybasket.cli.params import Db, Json, opened


def migrate(*, db: Db, as_json: Json = False) -> None:
    """Create or upgrade the schema `mining` now. Other commands do so when they must."""
    with opened(db) as warehouse:
        before, after = warehouse.migrate()
    if as_json:
        terminal.print_json({"before": before, "revision": after})
    else:
        terminal.say(f"{db['db']} is {'already' if before == after else 'now'} at revision {after}.")
