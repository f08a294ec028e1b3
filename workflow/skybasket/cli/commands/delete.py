"""`skybasket delete`."""

from typing import Annotated

import typer

from skybasket.cli import terminal
from skybasket.cli.params import AllOf, Db, Given, Json, opened
from skybasket.spec.options import DeleteOptions


def delete(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="The dataset.")],
    *,
    which: Annotated[Given, AllOf(DeleteOptions, wording="delete")],
    db: Db,
    as_json: Json = False,
) -> None:
    """Remove transactions from a dataset, with their rejected rows. Finished runs stay as they are.

    To erase them from the file's bytes too, run `skybasket compact` afterwards.
    """
    with opened(db, must_exist=True) as warehouse:
        done = warehouse.delete(dataset, **which)
    terminal.print_json(done) if as_json else terminal.say(str(done))
    if which["customer"] and (done.removed or done.rejects_removed):
        terminal.notice("Their bytes stay in the file until `skybasket compact`.")
