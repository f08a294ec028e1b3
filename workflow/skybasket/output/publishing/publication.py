"""What is published to one table, and the rules on when it may replace what that holds."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.spec.options import TargetOptions
from skybasket.spec.published import Shape, nearest_shape

# skybasket knows its own tables by this comment. A user may write another, so their key has one too.
MARK = "Published by skybasket, which replaces these rows."


def key_mark(table: str) -> str:
    """It names the table, since some servers give a column's comment to a copy."""
    return f"Written by skybasket, which publishes to {table.lower()}."


class Held(NamedTuple):
    """What a table has before a publish."""

    is_empty: bool = True
    stamp: int | None = None  # The highest in its shape's column for that.
    best: Any = None  # If it has rows with the stamp of those that are coming, the highest in its shape's `lead`.


@dataclass(frozen=True)
class Publication:
    table: str
    shape: Shape
    query: str  # Of the rows, in the store.
    count: int
    stamp: int
    options: TargetOptions
    is_newer: Callable[[int | None], bool]  # Whether rows with a stamp, or no rows, are of a later dataset version.
    adds: bool = False  # The table keeps the rows that it has.
    highest_stamp: int = 0  # Of all that the store has given.
    best: float = math.nan  # If it `adds`, the highest of these rows' `lead`. That tells them from another store's run.
    about: str | None = None  # In a table of runs: the table whose runs these are. Those of others stay.

    @property
    def replaces(self) -> dict[str, str | int]:
        """By column, the values of the rows that give way to these. Without any, all do."""
        values: dict[str, str | int] = {"published_to": self.about} if self.about else {}
        return values | ({self.shape.stamp: self.stamp} if self.adds else {})

    def leftovers(self, is_ours: bool, names: Collection[str]) -> list[str]:
        """The columns that a table has for another kind of result. Refuses a table that needs --overwrite."""
        if not is_ours and not self.options.overwrite:
            raise InputError(
                f"The table {self.table} exists, and skybasket did not create it. Choose another name, or add "
                "--overwrite."
            )
        held = nearest_shape(names)
        if not is_ours or held.noun == self.shape.noun:
            return []
        if not self.options.overwrite:
            raise InputError(
                f"The table {self.table} holds {held.noun}s, and this run has {self.shape.noun}s, with other columns. "
                "Name the run that you mean, choose another table, or add --overwrite."
            )
        return [name for name in held.names if name in names and name not in self.shape.names]

    def is_due(self, held: Held) -> bool:
        """False if the table has these rows already, or newer ones. An error if too few are coming."""
        options = self.options
        has_these = held.best is not None and math.isclose(held.best, self.best, rel_tol=1e-6)
        if self.adds and has_these:
            return False
        if self.adds and (held.best is not None or (held.stamp or 0) > self.highest_stamp):
            raise InputError(
                f"{self.table} has the runs of another database, up to run {held.stamp}. Their ids would be mixed up, "
                "so nothing was published. Keep this database's history in another table."
            )
        may_be_newer = options.keep_newer and not self.adds and (held.stamp is None or held.stamp > self.stamp)
        if may_be_newer and self.is_newer(held.stamp):
            return False
        if options.min_rows and self.count < options.min_rows:
            raise InputError(
                f"The result has {counted(self.count, self.shape.noun)}, fewer than --min-rows {options.min_rows}, "
                f"so nothing was published to {self.table}."
            )
        if not (self.count or options.allow_empty or self.adds or held.is_empty):
            raise InputError(f"The result is empty, so {self.table} keeps its rows. To empty it, add --allow-empty.")
        return True
