"""What a status, a type or a flag says of a line: that it was sold, was returned, or never was a sale."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from skybasket.loading.names import unaccented, usual


class Verdict(Enum):
    """The first three are what --status takes."""

    SALE = auto()
    RETURN = auto()
    VOID = auto()
    UNCLEAR = auto()


class Kind(Enum):
    """Of a column."""

    STATUS = auto()  # Each value says how far an order got.
    STATE = auto()  # It may be a status, or Ohio.
    DELIVERY = auto()  # An order that still waits to be shipped was sold all the same.
    DOCUMENT = auto()  # It tells sales from returns, perhaps in codes.
    EVENT = auto()  # Of a web shop's log, or a concert.
    TYPE = auto()  # It may be a document's, or a product's.
    VOID_FLAG = auto()
    RETURN_FLAG = auto()
    SALE_FLAG = auto()
    VOID_MARK = auto()  # A day or a reason that only voided lines have.
    RETURN_MARK = auto()  # The same for a return, which may have been of a part.
    OTHER = auto()  # Only its values suggest a status.


class Word(Enum):
    """Of a value."""

    SOLD = auto()  # Names a sale, as opposed to a return.
    FINE = auto()
    RETURN = auto()
    UNDONE = auto()  # It was sold, and all of it came back.
    CANCELLED = auto()
    NOT_YET = auto()  # It never became a sale. In a column of another kind, `draft` may be a beer.
    OPEN = auto()


_VOIDED = (
    "voided, void, cancelled, canceled, cancellation, cancelation, cancel, deleted, storniert, storno, annulee, "
    "annule, anulado, anulada, cancelado, cancelada, annullato, geannuleerd"
)
_RETURN = "return, refund, creditnote, creditmemo, credit, retoure, retour, devolucion, devolucao, reso, zwrot"
_STATUS = "status, statut, stato, estado, estatus, etat, situacao, situacion"
_OWNER = "orders?|sales?|transaction|trans|txn|invoice|receipt|ticket|check|line|item|row|bill|pos"
_OF_A_FLAG = f"({_OWNER}|is|was|has|f|l|flag|flg|ind|indicator|yn|y/n|status|\\?)*"
_OF_A_MARK = f"({_OWNER})*(ed)?(at|on|date|time|datetime|reason|by|datum|grund)({_OWNER}|ed)*"
_OF_A_STATUS = (
    f"({_OWNER}|financial|payment|post|current|document|bestell?|auftrags|zahlungs|betaal|code|name|id|text|description"
    "|d[eoua]l?|la|dell'|commande|pedido|ordine|venta|venda|paiement|pago|pagamento|zamowienia)*"
)
# A kind, the words of which a column's name has one, and what the rest of the name may be. The first that fits counts.
KINDS = (
    (Kind.VOID_FLAG, f"{_VOIDED}, refunded, returned, reversed, isdraft, istest, testorder, trainingmode", _OF_A_FLAG),
    (Kind.RETURN_FLAG, _RETURN, _OF_A_FLAG),
    (
        Kind.SALE_FLAG,
        "paid, completed, complete, valid, successful, success, sale, sold, confirmed",
        r"(is|was|flag|\?)*",
    ),
    (Kind.VOID_MARK, _VOIDED, _OF_A_MARK),
    (Kind.RETURN_MARK, f"returned, refunded, {_RETURN}", _OF_A_MARK),
    (Kind.STATE, "estado, stato, etat", ""),  # Alone, these may be a place.
    (Kind.STATUS, _STATUS, _OF_A_STATUS),
    (Kind.DELIVERY, f"{_STATUS}, state", f"({_OWNER})*(fulfill?ment|ship(ping|ment)|delivery|courier|liefer|versand)"),
    (Kind.STATUS, "paymentstate, invoicestate, transactionstate, salestate", ""),
    (Kind.STATE, "state, stage, phase, outcome, result, disposition", f"({_OWNER})*"),
    (
        Kind.DOCUMENT,
        "type, kind",
        "(trans(action)?|txn|tran|trx|doc(ument)?|invoice|receipt|line|record|entry|move(ment)?)(code|name)?",
    ),
    (Kind.DOCUMENT, "belegart, belegtyp, vorgangsart, buchungsart, sale/return, saleorreturn, sale/refund", ""),
    (Kind.EVENT, "eventname, eventtype, event", ""),
    (
        Kind.TYPE,
        "type, kind, typ, tipo, action, operation, vorgang",
        f"(?!ticket)({_OWNER}|code|name|de|documento|movimiento)*",
    ),
)

# A column of any other name is no status of the sale if it has one of these, whatever its values.
OF_SOMETHING_ELSE = (
    "customer|client|user|visitor|member|buyer|shopper|segment|loyalty|subscri|account|product|condition|trip|ticket"
    "|fare|journey|policy|categor|previous|neworreturn"
)

# Words that may be anywhere in a value. `*` stands for any letters. Of the kinds of word, the first that fits counts.
_CANCELLED = (
    "cancel*, void, voided, deleted, removed, storn*, annul*, anul*, geannuleerd, abgebrochen, revoked, reversed, "
    "restocked, withdrawn"
)
_UNDONE = (
    "refunded, returned, returning to, charged back, *erstattet, retourniert, rembourse, remboursee, retourne, "
    "retournee, reembolsad*, devuelt*, devolvid*, estornad*, rimborsat*, terugbetaald, zwrocon*"
)
_RETURNS = (
    "return, returns, refund, refunds, credit note, creditnote, credit memo, creditmemo, chargeback, retour, retoure, "
    "gutschrift, ruckgabe, *erstattung, avoir, remboursement, devolucion, devolucao, reembolso, estorno, reso, "
    "rimborso, creditnota, zwrot, nota di credito, nota de credito"
)
NEGATIONS = ("not", "no", "non", "never", "nicht")
UNDECIDED = "request*, pending, awaiting, denied, declined, rejected, failed"  # Of a cancellation or a return.
WORDS = (
    (
        Word.FINE,
        "partially shipped, partly shipped, partially fulfilled, partially delivered, awaiting shipment, "
        "awaiting fulfil*, awaiting pick*, awaiting dispatch, awaiting delivery",
    ),
    (Word.OPEN, "part, partly, partial*, partiel*, teil*, parcial*, parzial*, gedeeltelijk, czesciowo, fee, exchange*"),
    (Word.CANCELLED, _CANCELLED),
    (Word.UNDONE, _UNDONE),
    (Word.RETURN, _RETURNS),
    (
        Word.NOT_YET,
        "draft, failed, failure, declined, denied, rejected, expired, abandoned, aborted, trash*, quote, quotation, "
        "estimate, proforma, pro forma, test, training, unavailable, payment error, no sale, entwurf, fehlgeschlagen, "
        "angebot, abgelehnt, brouillon, devis, echou*, echec, refuse*, borrador, fallid*, rechazad*, rascunho, falhou, "
        "recusad*, bozza, fallit*, mislukt, nieudane, cart, view, add to, select item, begin checkout, "
        "add shipping info, add payment info, session start, click",
    ),
    (
        Word.OPEN,
        "pending, hold, holded, open, unpaid, not, incomplete, awaiting, waiting, dispute*, fraud, review, backorder*, "
        "credit, adjustment, transfer, saved, parked, sent, offen, ausstehend, umtausch, attente, pendiente, pendente, "
        "attesa",
    ),
    (
        Word.SOLD,
        "sale, sales, sold, purchase*, invoice, order, payment, receipt, verkauf, kauf, rechnung, vente, achat, "
        "facture, venta, compra, factura, venda, vendita, fattura, verkoop, sprzedaz",
    ),
    (
        Word.FINE,
        "complete, completed, paid, shipped, shipping, delivered, fulfilled, unfulfilled, unshipped, dispatched, "
        "closed, done, processing, processed, in process, in progress, in transit, confirmed, approved, accepted, "
        "authorized, authorised, captured, settled, success*, succeeded, finished, final*, invoiced, billed, posted, "
        "locked, packed, picked, placed, ordered, received, collected, served, ready, resolved, released, deferred, "
        "valid, active, ok, normal, regular, standard, online, pos, in store, instore, dine in, takeaway, take away, "
        "takeout, take out, delivery, pickup, pick up, retail, wholesale, onaccount, gold, silver, bronze, platinum, "
        "vip, member, married, single, bezahlt, abgeschlossen, versendet, versandt, geliefert, zugestellt, "
        "in bearbeitung, paye, payee, livre, livree, termine*, expedie*, valide*, pagad*, entregad*, completad*, "
        "enviad*, pago, entregue, concluid*, aprovad*, faturad*, pagat*, completat*, consegnat*, spedit*, evaso, "
        "betaald, voltooid, afgerond, verzonden, geleverd, zrealizowane, oplacone",
    ),
)
CLEAR = f"{_CANCELLED}, {_UNDONE}, {_RETURNS}"
TRUE = {"true", "t", "yes", "y", "1", "-1", "x", "ja", "j", "wahr", "oui", "vrai", "si", "sim", "verdadero", "tak"}
FALSE = {"false", "f", "no", "n", "0", "nein", "falsch", "non", "faux", "falso", "nao", "nee", "nie"}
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


def answers_for(column: str, given: Iterable[str]) -> dict[str, Verdict]:
    """What --status says of a column's values, by their `spelled` form. `*` stands for all that are not clear."""
    answers = {}
    for text in given:
        value, _, meaning = text.rpartition("=")
        for prefix in (value[:at] for at, letter in enumerate(value) if letter == ":"):
            if usual(prefix) == usual(column):
                value = value[len(prefix) + 1 :]
                break
        answers[spelled(value.strip())] = Verdict[meaning.strip().upper()]
    return answers


def verdicts(kind: Kind, values: Sequence[str], answers: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """What each of a column's values means. The values are judged together, since each helps to place the others."""
    if kind in (Kind.VOID_FLAG, Kind.RETURN_FLAG, Kind.SALE_FLAG):
        found = _of_flag(kind, values)
    elif kind in (Kind.VOID_MARK, Kind.RETURN_MARK):
        found = dict.fromkeys(values, Verdict.VOID if kind is Kind.VOID_MARK else Verdict.UNCLEAR)
    else:
        has_codes = any(spelled(value) in answers and not word_of(value) for value in values)
        found = _of_words(kind, values, has_codes)
    for value, verdict in found.items():
        unclear = answers.get("*", verdict) if verdict is Verdict.UNCLEAR else verdict
        found[value] = answers.get(spelled(value), unclear)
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
