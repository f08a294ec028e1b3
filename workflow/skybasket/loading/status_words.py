"""What status columns are called, and the words that they hold. `statuses.py` judges by these."""

from enum import Enum, auto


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
