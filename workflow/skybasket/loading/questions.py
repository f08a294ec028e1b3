"""Where a source can be read in several ways, a stage stops with a question. `trials` makes a message of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

# What a doubt may be about. Each completes "Say ...".
EARNING = "what a line earns"
ORDER = "what one order is"
PRODUCT = "what an item is"
CURRENCY = "which currency counts"
SOLD = "which lines were sold"
COLUMNS = "which columns are meant"
SPELLING = "how it is written"


class Offer(NamedTuple):
    """Options that would settle a doubt."""

    options: Mapping[str, Any]
    effect: str = ""
    is_guess: bool = False  # It names columns that must still pass the checks, as if found by their names.
    overrules: bool = False  # It goes on against what the values show, so it is never offered for a guess.


class Doubt(NamedTuple):
    """Without offers, the user has already chosen, and the cause is only a note."""

    subject: str
    cause: str
    offers: Sequence[Offer] = ()


class Question(Exception):
    def __init__(self, *doubts: Doubt) -> None:
        self.doubts = doubts
