"""Tries each offer by loading with it. One that leads to another question is followed until it has an outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.loading.columns.chooser import MissingColumns
from skybasket.loading.columns.earning import MONEY_OPTIONS
from skybasket.loading.questions import EARNING, ORDER, PRODUCT, Doubt, Offer, Question
from skybasket.loading.request import Request
from skybasket.loading.trials.guesses import guesses
from skybasket.loading.trials.profiles import Profile, profiles
from skybasket.loading.write.change import Change
from skybasket.spec.options import ReadOptions
from skybasket.store.database import Database
from skybasket.store.session import Session

MOST_TRIALS = 16  # Each reads the source again.
OPTIONS_OF = {EARNING: MONEY_OPTIONS, ORDER: ("transaction",), PRODUCT: ("item",)}


class Outcome(NamedTuple):
    transactions: int
    items: int
    lines: int
    total: Decimal
    rejected: int
    is_name_taken: bool

    @classmethod
    def of(cls, session: Session, change: Change) -> Outcome:
        lines, batch = change.lines, change.batch
        total = "count(DISTINCT (transaction, item_id))" if lines.is_count else "coalesce(sum(amount), 0)"
        items, amount = session.row(
            f"SELECT count(DISTINCT item_id), {total} FROM {lines.table.name} AS line "
            f"JOIN {batch.items} ON spelling = line.item"
        )
        transactions, is_name_taken = batch.new + batch.known, lines.request.stored is not None
        return cls(transactions, items, lines.figures.lines, amount * lines.unit, change.rejected, is_name_taken)


class Answer(NamedTuple):
    """A request that works, with the doubts and offers that led to it."""

    request: Request
    outcome: Outcome
    doubts: Sequence[Doubt] = ()
    effects: Sequence[str] = ()


class Found(NamedTuple):
    answers: list[Answer]  # The likeliest first.
    failure: InputError | None  # Of the likeliest offer that did not work.


@dataclass
class Search:
    database: Database
    attempt: Callable[[Request], Outcome]
    tried: set[str] = field(default_factory=set)
    failures: list[InputError] = field(default_factory=list)
    columns: dict[str, list[Profile]] = field(default_factory=dict)  # By source.
    trials: int = 0

    def run(self, request: Request, question: Question) -> Found:
        answers = self._answers(request, question, wants_all=True)
        # A guess that makes more rows bad than another does has taken a wrong column.
        fewest = min((answer.outcome.rejected for answer in answers), default=0)
        answers = [one for one in answers if one.outcome.rejected == fewest or not one.request.guessed]
        return Found(answers, next(iter(self.failures), None))

    def _answers(self, request: Request, question: Question, wants_all: bool) -> list[Answer]:
        """The first offer that works is varied in all that it leaves open. Each other is given one way to go on."""
        subject = question.doubts[0].subject
        doubts = [doubt for doubt in question.doubts if doubt.subject == subject]
        offers = [offer for doubt in doubts for offer in doubt.offers]
        if isinstance(question, MissingColumns):
            offers, doubts = guesses(self._profiles(question), question, request.options), []
        found: list[Answer] = []
        for offer in offers:
            if offer.overrules and request.guessed & {*offer.options, *OPTIONS_OF.get(subject, ())}:
                continue
            try:
                own = self._try(_answered(request, offer))
            except Question as further:
                is_overturned = offer.is_guess and further.doubts[0].subject == subject
                own = self._answers(_answered(request, offer), further, wants_all and not found)
                offer = offer._replace(effect="") if is_overturned else offer
            except InputError as error:
                self.failures.append(error)
                continue
            found += [one._replace(doubts=[*doubts, *one.doubts], effects=[offer.effect, *one.effects]) for one in own]
            if found and not wants_all:
                break
        return found

    def _try(self, request: Request) -> list[Answer]:
        """Bad rows are skipped, since they would stop every offer alike. An offer that makes most rows bad is none."""
        name = repr((request.mode, sorted(request.options.given().items()), sorted(request.guessed)))
        if name in self.tried or self.trials >= MOST_TRIALS:
            return []
        self.tried.add(name)
        lenient = replace(request, options=replace(request.options, skip_bad_rows=True))
        mode = "replace" if request.mode == "create" else request.mode  # The message tells of a name that is taken.
        self.trials += 1
        try:
            outcome = self.attempt(replace(lenient, mode=mode))
        except MissingColumns:
            self.trials -= 1  # That took only the header.
            raise
        if outcome.rejected > (outcome.lines / 4 if request.guessed else outcome.lines):
            outcome = self.attempt(replace(request, mode=mode))  # Unless they may be skipped, this names them.
        return [Answer(lenient if outcome.rejected else request, outcome)]

    def _profiles(self, question: MissingColumns) -> list[Profile]:
        source = question.source
        if source.origin not in self.columns:
            with self.database.write(create=False) as session:
                self.columns[source.origin] = profiles(source.columns, source.sample(session))
        return self.columns[source.origin]


def _answered(request: Request, offer: Offer) -> Request:
    """An offer of what a line earns stands in for all options that said so."""
    options, offered = request.options.given(), dict(offer.options)
    mode = "append" if offered.pop("append", False) else request.mode
    if offered.keys() & {"utility", "count"}:
        options = {name: value for name, value in options.items() if name not in MONEY_OPTIONS}
    guessed = request.guessed & options.keys()
    guessed = guessed | offered.keys() if offer.is_guess else guessed - offered.keys()
    return replace(request, options=ReadOptions.of(options | offered), mode=mode, guessed=frozenset(guessed))
