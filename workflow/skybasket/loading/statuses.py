"""What a status, a type or a flag says of a line: that it was sold, was returned, or never was a sale."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from skybasket.loading.names import unaccented, usual
from skybasket.loading.status_words import CLEAR, FALSE, KINDS, NEGATIONS, TRUE, UNDECIDED, WORDS, Kind, Word


class Verdict(Enum):
    """The first three are what --status takes."""

    SALE = auto()
    RETURN = auto()
    VOID = auto()
    UNCLEAR = auto()


FLAGS = (Kind.VOID_FLAG, Kind.RETURN_FLAG, Kind.SALE_FLAG)
MARKS = (Kind.VOID_MARK, Kind.RETURN_MARK)
FILLED = "filled"  # What any day or reason in a mark is read as.
MOST_VALUES = 20  # A column with more is no list of statuses.


def kind_of(name: str) -> Kind | None:
    own = usual(name)
    for kind, words, rest in KINDS:
        if any(word in own and re.fullmatch(rest, own.replace(word, "", 1)) for word in words.split(", ")):
            return kind
    return None


def spelled(value: str) -> str:
    """`Partially_Refunded` and `partiallyRefunded` are `partially refunded`."""
    words = re.findall(r"-1$|[^\W_]+", unaccented(re.sub("(?<=[a-z])(?=[A-Z])", " ", value).casefold()))
    return " ".join(words) or value


@functools.cache
def _needles(words: str) -> list[str]:
    return [f" {word} ".replace(" *", "").replace("* ", "") for word in words.split(", ")]


def _has(text: str, words: str) -> bool:
    padded = f" {text} "
    return any(needle in padded for needle in _needles(words))


def word_of(value: str) -> Word | None:
    text = spelled(value)
    if _has(text, CLEAR) and _has(text, UNDECIDED):
        return Word.OPEN
    if _has(text, CLEAR) and text.partition(" ")[0] in NEGATIONS:
        return Word.FINE
    return next((word for word, words in WORDS if _has(text, words)), None)


def is_plainly_no_sale(value: str) -> bool:
    """As `Cancelled` and `credit note` are, and `void fill` is not."""
    text = spelled(value)
    return _has(text, CLEAR) and (" " not in text or text in CLEAR.split(", "))


def key_of(value: str) -> str:
    """How --status knows a value: a word however it is spelled, and a code such as `-2` or `c` only as it is."""
    return spelled(value) if re.search(r"[^\W\d_]{3}", value) else value.strip()


def value_for(column: str, answer: str) -> str | None:
    """The value that an answer such as `Stage:9=void` speaks of, if it names this column."""
    text = answer.rpartition("=")[0]
    ends = (at for at, letter in enumerate(text) if letter == ":")
    return next((text[at + 1 :] for at in ends if usual(text[:at]) == usual(column)), None)


def answers_for(column: str, given: Iterable[str], takes_yes_and_no: bool = True) -> dict[str, Verdict]:
    """What --status says of a column's values, by their keys. `*` stands for all that are not clear."""
    answers = {}
    for text in given:
        bare, _, meaning = text.rpartition("=")
        own = value_for(column, text)
        if own is not None or takes_yes_and_no or spelled(bare) not in TRUE | FALSE:
            answers[key_of(bare if own is None else own)] = Verdict[meaning.strip().upper()]
    return answers


def verdicts(kind: Kind, values: Sequence[str], answers: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """What each of a column's values means. The values are judged together, since each helps to place the others."""
    if kind in FLAGS:
        found = _of_flag(kind, values)
    elif kind in MARKS:
        found = dict.fromkeys(values, Verdict.VOID if kind is Kind.VOID_MARK else Verdict.UNCLEAR)
    else:
        has_codes = any(key_of(value) in answers and not word_of(value) for value in values)
        found = _of_words(kind, values, has_codes)
    for value, verdict in found.items():
        unclear = answers.get("*", verdict) if verdict is Verdict.UNCLEAR else verdict
        found[value] = answers.get(key_of(value), unclear)
    return found


def _of_flag(kind: Kind, values: Sequence[str]) -> dict[str, Verdict]:
    """A column such as `Refund` may hold amounts instead. A check asks about those."""
    others = [value for value in values if spelled(value) not in TRUE | FALSE]
    if any(re.fullmatch(r"\W*[\d.,]+\W*", value) for value in others) or (others and kind is Kind.SALE_FLAG):
        return dict.fromkeys(values, Verdict.SALE)
    if kind is Kind.SALE_FLAG:
        return {value: Verdict.SALE if spelled(value) in TRUE else Verdict.UNCLEAR for value in values}
    raised = Verdict.VOID if kind is Kind.VOID_FLAG else Verdict.RETURN
    found = {value: raised if spelled(value) in TRUE else Verdict.SALE for value in values}
    return found | {value: _of_word_in_flag(kind, value) for value in others}


def _of_word_in_flag(kind: Kind, value: str) -> Verdict:
    """In a column such as `Return Status`, it is the return that was completed, cancelled or denied."""
    text, word = spelled(value), word_of(value)
    if text.partition(" ")[0] in NEGATIONS or text in ("active", "ok", "valid", "normal", "sale", "sold", "kept"):
        return Verdict.SALE
    if word is Word.UNDONE or (word is Word.CANCELLED and kind is Kind.VOID_FLAG):
        return Verdict.VOID
    if word is Word.RETURN and kind is Kind.RETURN_FLAG:
        return Verdict.RETURN
    return Verdict.SALE if word in (Word.CANCELLED, Word.NOT_YET) else Verdict.UNCLEAR


def _lists_statuses(kind: Kind, words: Mapping[str, Word | None]) -> bool:
    """Whether every value is a status, so that one that is not known must be asked about."""
    known = [word for word in words.values() if word]
    has_sales = Word.SOLD in known or Word.FINE in known
    has_others = any(word not in (Word.SOLD, Word.FINE) for word in known)
    if kind is Kind.DELIVERY or (kind is Kind.OTHER and not has_sales):
        return False
    if kind is Kind.EVENT and "purchase" in map(spelled, words):
        return True
    if len(words) > MOST_VALUES:
        return kind is Kind.STATUS and 2 * len(known) >= len(words)
    if kind is Kind.STATUS:
        return True
    if kind is Kind.DOCUMENT and all(len(value) <= 3 for value in words) and not known:
        return True
    if kind is Kind.TYPE and {"s", "r"} <= set(map(spelled, words)) <= set("srvc"):
        return True
    return has_others and (has_sales or any(map(is_plainly_no_sale, words))) and 2 * len(known) >= len(words)


def _of_words(kind: Kind, values: Sequence[str], has_codes: bool) -> dict[str, Verdict]:
    """If --status has explained one code of a column, its others are codes too."""
    words = {value: word_of(value) for value in values}
    is_of_documents = kind in (Kind.DOCUMENT, Kind.EVENT, Kind.TYPE)
    names_sales = any(spelled(value) in ("sale", "sales", "sold", "purchase", "invoice") for value in values)
    meanings: dict[Word | None, Verdict] = {
        Word.SOLD: Verdict.SALE,
        Word.FINE: Verdict.SALE,
        Word.CANCELLED: Verdict.VOID,
        Word.UNDONE: Verdict.RETURN if is_of_documents else Verdict.VOID,
        # As a status, `refund` may be on the refund's own line, or on the sale that it took back.
        Word.RETURN: Verdict.RETURN if is_of_documents or names_sales else Verdict.UNCLEAR,
        Word.NOT_YET: Verdict.UNCLEAR if kind is Kind.TYPE else Verdict.VOID,
    }
    if kind is Kind.OTHER:  # Its name says nothing, so nothing is done without asking.
        meanings = {word: its if its is Verdict.SALE else Verdict.UNCLEAR for word, its in meanings.items()}
    if has_codes or _lists_statuses(kind, words):
        found = {value: meanings.get(word, Verdict.UNCLEAR) for value, word in words.items()}
        if Word.FINE in words.values() and {"complete", "closed"} <= set(map(spelled, values)):
            # Magento closes the orders that it has refunded.
            found |= {value: Verdict.UNCLEAR for value in values if spelled(value) == "closed"}
        return found
    plain = {value: meanings[words[value] or Word.CANCELLED] for value in values if is_plainly_no_sale(value)}
    return dict.fromkeys(values, Verdict.SALE) | plain
