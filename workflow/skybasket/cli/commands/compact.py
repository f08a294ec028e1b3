"""`skybasket compact`."""

from skybasket.cli import terminal
from skybasket.cli.params import DbWithMemory, Json, opened


def compact(*, db: DbWithMemory, as_json: Json = False) -> None:
    """Rewrite the database file, so that what was deleted is no longer in its bytes. Your own tables stay."""
    with opened(db) as warehouse:
        done = warehouse.compact()
    terminal.print_json(done) if as_json else terminal.say(str(done))
