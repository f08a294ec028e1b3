"""What a status, a type or a flag says of a line: that it was sold, was returned, or never was a sale."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from skybasket.loading.names import fits, unaccented, usual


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


_OWNER = (
    "order|orders|sales?|salesorder|transaction|trans|txn|invoice|receipt|ticket|check|line|lineitem|item|row|bill|pos"
)
_STATUS = "status|statut|stato|estado|estatus|etat|situacao|situacion"
_VOIDED = (
    "void(ed)?|cancell?(ed|ation)?|deleted|storno|storniert|annulee?|anulad[oa]|cancelad[oa]|annullat[oa]|geannuleerd"
)
_RETURN = "return|refund|credit(note|memo)?|retoure?|devolucion|devolucao|reso|zwrot"
_FLAG = "(is|was|has|flag|f)?({owner}|l)?(is)?({0})({owner})?(flag|flg|ind|indicator|yn|y/n|status)?\\??"
# By a column's whole name. The first that fits counts.
KINDS = {
    Kind.VOID_FLAG: _FLAG.format(f"{_VOIDED}|refunded|returned|reversed|draft|test|training", owner=_OWNER),
    Kind.RETURN_FLAG: _FLAG.format(_RETURN, owner=_OWNER),
    Kind.SALE_FLAG: r"(is|was)?(paid|completed?|valid|success(ful)?|sale|sold|confirmed)(flag)?\??",
    Kind.VOID_MARK: f"({_OWNER})?(({_VOIDED})(at|on|date|time|datetime|reason|by|datum|grund)|date({_VOIDED}))",
    Kind.RETURN_MARK: f"({_OWNER})?(({_RETURN})(ed)?(at|on|date|reason)|date(refunded|returned))",
    Kind.DELIVERY: f"({_OWNER})*(fulfill?ment|ship(ping|ment)?|delivery|courier|liefer|versand)({_STATUS}|state)",
    Kind.STATUS: f"({_OWNER}|financial|payment|post|current|document|bestell|auftrags|zahlungs|betaal|bestel)*"
    f"({_STATUS})(code|name|id|text|description)?((d[eoua]l?|dela|dell')?(commande|pedido|ordine|venta|venda|paiement"
    "|pago|pagamento|zamowienia))?|(payment|invoice|transaction|sale)state",
    Kind.STATE: f"({_OWNER})*(state|stage|phase|outcome|result|disposition)",
    Kind.DOCUMENT: "(transaction|trans|txn|tran|trx|doc|document|invoice|receipt|line|record|entry|move|movement)"
    "(type|kind)(code|name)?|(beleg|vorgangs|buchungs)(art|typ)|sales?(/|or)(return|refund)",
    Kind.EVENT: "event(name|type)?",
    Kind.TYPE: f"({_OWNER})?(type|kind|typ|tipo|action|operation)(code|name)?|art|vorgang"
    "|tipo(de)?(documento|movimiento)",
}
KINDS[Kind.STATUS] = f"(?!estado$|stato$|etat$)({KINDS[Kind.STATUS]})"  # Alone, these may be a place.
KINDS[Kind.STATE] += "|estado|stato|etat"

_BACK = r"refund\w*|return\w*|erstatt\w*|rembours\w*|reembols\w*|rimbors\w*|terugbetaald|devuelt\w*|devolv\w*"
_CANCELLED = (
    r"cancel\w*|void(ed)?|deleted|removed|storn\w*|annul\w*|anul\w*|geannuleerd|abgebrochen|revoked|reversed"
    r"|restocked|withdrawn"
)
# By the words anywhere in a value. The first that fits counts.
WORDS = (
    (Word.FINE, rf"(not|no|non|never|nicht) ({_BACK}|{_CANCELLED})"),
    (Word.FINE, r"part\w* (shipped|fulfilled|delivered)|awaiting (shipment|fulfill?ment|pick ?up|dispatch|delivery)"),
    (Word.OPEN, r"part\w*|teil\w*|parcial\w*|parzial\w*|gedeeltelijk|czesciowo|fee|exchanged?|umtausch"),
    (Word.OPEN, rf"(?=.*\b({_BACK}|{_CANCELLED})\b).*(request\w*|pending|awaiting|denied|declined|rejected|failed)"),
    (Word.CANCELLED, _CANCELLED),
    (Word.UNDONE, r"refunded|returned|returning|charged back|\w*erstattet|retourniert|remboursee?|retournee?"),
    (Word.UNDONE, r"reembolsad[oa]|devuelt[oa]|devolvid[oa]|estornad[oa]|rimborsat[oa]|terugbetaald|zwrocon[eya]"),
    (Word.RETURN, r"returns?|refunds?|credit ?(note|memo)|chargeback|retoure?|gutschrift|ruckgabe|\w*erstattung|avoir"),
    (
        Word.RETURN,
        r"remboursement|devolucion|devolucao|reembolso|estorno|reso|rimborso|creditnota|zwrot|nota di credito",
    ),
    (Word.NOT_YET, r"draft|failed|failure|declined|denied|rejected|expired|abandoned|aborted|trash(ed)?|quot(e|ation)"),
    (
        Word.NOT_YET,
        r"estimate|pro ?forma|test|training|unavailable|payment error|no sale|entwurf|fehlgeschlagen|angebot",
    ),
    (
        Word.NOT_YET,
        r"abgelehnt|brouillon|devis|echou\w+|echec|refusee?|borrador|fallid[oa]|rechazad[oa]|rascunho|falhou",
    ),
    (Word.NOT_YET, r"recusad[oa]|bozza|fallit[oa]|mislukt|nieudane|cart|view|add to \w+|select item|begin checkout"),
    (Word.NOT_YET, r"add (shipping|payment) info|session start|click"),
    (Word.OPEN, r"pending|hold|holded|open|unpaid|not|incomplete|awaiting|waiting|disputed?|fraud|review|backorder\w*"),
    (Word.OPEN, r"credit|adjustment|transfer|saved|parked|sent|offen|ausstehend|attente|pendiente|pendente|attesa"),
    (
        Word.SOLD,
        r"sales?|sold|purchased?|invoice|order|payment|receipt|verkauf|kauf|rechnung|vente|achat|facture|venta",
    ),
    (Word.SOLD, r"compra|factura|venda|vendita|fattura|verkoop|sprzedaz"),
    (Word.FINE, r"complete[d]?|paid|shipped|shipping|delivered|fulfilled|unfulfilled|unshipped|dispatched|closed|done"),
    (
        Word.FINE,
        r"processing|processed|in (process|progress|transit)|confirmed|approved|accepted|authori[sz]ed|captured",
    ),
    (Word.FINE, r"settled|success\w*|succeeded|finished|final\w*|invoiced|billed|posted|locked|packed|picked|placed"),
    (Word.FINE, r"ordered|received|collected|served|ready|resolved|released|deferred|valid|active|ok|normal|regular"),
    (Word.FINE, r"standard|online|pos|in ?store|dine in|take ?(away|out)|delivery|pick ?up|retail|wholesale|onaccount"),
    (Word.FINE, r"gold|silver|bronze|platinum|vip|member|married|single|bezahlt|abgeschlossen|versendet|versandt"),
    (
        Word.FINE,
        r"geliefert|zugestellt|in bearbeitung|payee?|livree?|terminee?|expediee?|validee?|pagad[oa]|entregad[oa]",
    ),
    (Word.FINE, r"completad[oa]|enviad[oa]|pago|entregue|concluid[oa]|aprovad[oa]|faturad[oa]|pagat[oa]|completat[oa]"),
    (Word.FINE, r"consegnat[oa]|spedit[oa]|evaso|betaald|voltooid|afgerond|verzonden|geleverd|zrealizowane|oplacone"),
)
CLEAR = (Word.RETURN, Word.UNDONE, Word.CANCELLED)
TRUE = {"true", "t", "yes", "y", "1", "-1", "x", "ja", "j", "wahr", "oui", "vrai", "si", "sim", "verdadero", "tak"}
FALSE = {"false", "f", "no", "n", "0", "nein", "falsch", "non", "faux", "falso", "nao", "nee", "nie"}
FILLED = "filled"  # What any day or reason in a mark is read as.
MOST_VALUES = 20  # A column with more is no list of statuses.


def kind_of(name: str) -> Kind | None:
    return next((kind for kind, pattern in KINDS.items() if fits(pattern, name)), None)


def spelled(value: str) -> str:
    """`Partially_Refunded` and `partiallyRefunded` are `partially refunded`."""
    words = re.findall(r"-1$|[^\W_]+", unaccented(re.sub("(?<=[a-z])(?=[A-Z])", " ", value).casefold()))
    return " ".join(words) or value


def word_of(value: str) -> Word | None:
    text = spelled(value)
    return next((word for word, pattern in WORDS if re.search(rf"\b({pattern})\b", text)), None)


def is_plainly_no_sale(value: str) -> bool:
    """As `Cancelled` and `credit note` are, and `void fill` is not."""
    text = spelled(value)
    return len(text) < 20 and any(word in CLEAR and re.fullmatch(pattern, text) for word, pattern in WORDS)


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
    by_word = {Word.FINE: Verdict.SALE, Word.SOLD: Verdict.SALE, Word.CANCELLED: Verdict.VOID}
    by_word |= {Word.UNDONE: Verdict.VOID, Word.RETURN: raised}
    found = {value: raised if spelled(value) in TRUE else Verdict.SALE for value in values}
    return found | {value: by_word.get(word_of(value) or Word.OPEN, Verdict.UNCLEAR) for value in others}


def _lists_statuses(kind: Kind, words: Mapping[str, Word | None]) -> bool:
    """Whether every value is a status, so that one that is not known must be asked about."""
    known = [word for word in words.values() if word]
    has_sales = Word.SOLD in known or Word.FINE in known
    has_others = any(word not in (Word.SOLD, Word.FINE) for word in known)
    if kind is Kind.DELIVERY:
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
        Word.NOT_YET: Verdict.UNCLEAR if kind in (Kind.TYPE, Kind.OTHER) else Verdict.VOID,
    }
    if has_codes or _lists_statuses(kind, words):
        found = {value: meanings.get(word, Verdict.UNCLEAR) for value, word in words.items()}
        if Word.FINE in words.values() and {"complete", "closed"} <= set(map(spelled, values)):
            # Magento closes the orders that it has refunded.
            found |= {value: Verdict.UNCLEAR for value in values if spelled(value) == "closed"}
        return found
    plain = {value: meanings[words[value] or Word.CANCELLED] for value in values if is_plainly_no_sale(value)}
    return dict.fromkeys(values, Verdict.SALE) | (
        dict.fromkeys(plain, Verdict.UNCLEAR) if kind is Kind.OTHER else plain
    )
