"""Suggests what to add to baskets, by a dataset's live or newest rules."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from skybasket.analysis.listings import Listing
from skybasket.common import arrays
from skybasket.common.wording import counted
from skybasket.spec.figures import Suggestion
from skybasket.spec.options import RecommendOptions
from skybasket.store import levels, runs
from skybasket.store.session import Session
from skybasket.store.suggestions import RuleBook

log = logging.getLogger(__name__)

MOST_NOTICES = 10  # Finding names that are nearly right takes a query for each.


class Suggestions(Listing[Suggestion]):
    """For one basket, from the rules of the run `run_id`."""

    def __init__(self, rows: Sequence[Suggestion], run_id: int, notes: Iterable[str]) -> None:
        super().__init__(Suggestion, rows, len(rows), notes)
        self.run_id = run_id


def recommend(
    session: Session, dataset: str, baskets: Sequence[Sequence[str]], options: RecommendOptions
) -> list[Suggestions]:
    book = RuleBook(session, dataset, options.group, options.run)
    names = list(dict.fromkeys(name for basket in baskets for name in basket))
    codes = book.codes(names)
    for name in (name for name in codes if len(codes[name]) > 1):
        levels.resolve_item(session, book.items, "code", name, "")  # It refuses a label that several ids share.
    notes = _notices(session, book, [name for name in names if name not in codes])

    held = [list({codes[name][0] for name in one if name in codes}) for one in baskets]
    found: list[list[Suggestion]] = [[] for _ in baskets]
    batch = arrays.batch(basket=np.arange(len(baskets)), codes=arrays.lists(held, np.int32))
    for basket, *row in book.serve(batch, options.top_k):
        found[basket].append(Suggestion(*row))
    return [
        Suggestions(own, book.run_id, (notes[name] for name in dict.fromkeys(one) if name in notes))
        for one, own in zip(baskets, found, strict=True)
    ]


def _notices(session: Session, book: RuleBook, unknown: list[str]) -> dict[str, str]:
    if not unknown:
        return {}
    level, notes = runs.require(session, book.run_id)["parameters"].get("level"), {}
    what = f"{level} category" if level else "item"
    for number, name in enumerate(unknown):
        notes[name] = f"{name!r} was passed over: the orders behind run {book.run_id}'s rules have no such {what}."
        if number < MOST_NOTICES:
            notes[name] += levels.near_items(session, book.items, name)
            log.info("%s", notes[name])
    if len(unknown) > MOST_NOTICES:
        log.info("So were %s.", counted(len(unknown) - MOST_NOTICES, "more name"))
    return notes
