"""What columns are usually called. Case, accents, spaces, underscores and hyphens do not matter."""

import functools
import re
import unicodedata
from typing import Literal

from skybasket.common.wording import plain

ITEM_NAMES = "item name, product name, lineitem name"
ITEMS = (
    "item id, product id, sku, stock code",
    "item",
    "item code, item no, product code, product no, product, lineitem sku",
    "product key, product number, item number, article no, article number",
    ITEM_NAMES,
)
LABELS = ("label", ITEM_NAMES, "description")
REVENUES = (
    "net sales, net revenue",
    "sales value, line total, revenue, sales, sales amount, line amount, line item amount, extended price, total price",
)
# For each role, the usual names, then those that count only when no earlier one is there.
NAMES = {
    "transaction": (
        "transaction, transaction id, tid, order id, invoice no, basket id",
        "order, order no, order number, invoice, invoice id, invoice number, basket, receipt, receipt id, receipt no",
        "sales order id, sales order number, order key, receipt number, transaction no, transaction number, bill no",
    ),
    "item": ITEMS,
    "quantity": ("quantity, qty", "units, lineitem quantity"),
    "price": ("price, unit price", "price each, item price, lineitem price"),
    "utility": ("utility, profit, margin",),
    "revenue": REVENUES,
    "cost": (),
    "label": LABELS,
}


def _numbered(nouns: str) -> str:
    """Each noun with each word for its number, before it or after it: `Bestellnr`, `id_venta`, `N° de commande`."""
    before = [word + of for word in ("id", "no", "nr", "num", "numer", "numero") for of in ("", " de", " do", " da")]
    before += ["code", "cod", "codigo", "codigo de", "codigo do", "codice", "kod", "reference"]
    after = ["id", "no", "nr", "num", "number", "nummer", "code", "ref", "reference"]
    return ", ".join(
        name
        for noun in nouns.split(", ")
        for name in (*(f"{word} {noun}" for word in before), *(f"{noun} {word}" for word in after))
    )


_ORDERS_ABROAD = (
    "bestellung, auftrag, rechnung, commande, facture, pedido, factura, encomenda, fatura, ordine, scontrino, fattura, "
    "bestelling, factuur, zamowienie, paragon"
)
_ORDERS = (
    "order, sales order, invoice, receipt, sale, sales, trans, txn, purchase, ticket, check, bill, bon, beleg, "
    "bestell, auftrags, rechnungs, vente, venta, venda, vendita, bestel, zamowienia, paragonu, faktury, "
    + _ORDERS_ABROAD
)
_GOODS = "artikel, produkt, article, produit, articulo, producto, produto, artigo, articolo, prodotto, towar, menu item"
_GOODS_NAMES = (
    "artikelname, artikelbezeichnung, produktname, bezeichnung, designation, libelle, nom du produit, nom produit, "
    "nombre del producto, nombre producto, descripcion, nome do produto, nome produto, descricao, nome prodotto, "
    "descrizione, productnaam, omschrijving, nazwa produktu, nazwa towaru, product title, product description, "
    "item description"
)
_GOODS_IDS = (
    _numbered(f"item, product, {_GOODS}, produktu, towaru") + ", sku id, sku code, item sku, product sku, variant sku"
)
ITEM_IDS = f"{ITEMS[0]}, {ITEMS[2]}, {ITEMS[3]}, {_GOODS_IDS}"
# These count only if the names above give nothing. The languages are English, German, French, Spanish, Portuguese,
# Italian, Dutch and Polish.
RARER_NAMES = {
    "transaction": (_numbered(_ORDERS), "increment id, bon, beleg, ticket, " + _ORDERS_ABROAD),
    "item": (_GOODS_IDS, _GOODS, _GOODS_NAMES),
    "quantity": (
        "quantity ordered, qty ordered, ordered quantity, order quantity, order qty, quantity sold, qty sold, "
        "units sold, quantity purchased, item quantity, item qty, product quantity, product qty, transaction qty, "
        "sales quantity, menge, anzahl, stuck, stueck, stuckzahl, quantite, qte, cantidad, unidades, quantidade, qtd, "
        "qtde, quantita, qta, aantal, ilosc",
    ),
    "price": (
        "sale price, sales price, selling price, unit selling price, price per unit, price unit, product price, preis, "
        "einzelpreis, stuckpreis, stueckpreis, verkaufspreis, prix, prix unitaire, prix unitaire ht, precio, "
        "precio unitario, preco, preco unitario, valor unitario, prezzo, prezzo unitario, prijs, stukprijs, "
        "eenheidsprijs, cena, cena jednostkowa",
    ),
    "utility": ("gewinn, deckungsbeitrag, beneficio, ganancia, lucro, profitto, winst, zysk",),
    "revenue": (
        "product net revenue, net amount, net total, net value, line value, line price, row total, item total, "
        "item revenue, sale amount, umsatz, betrag, gesamtpreis, montant, montant ht, chiffre d'affaires, "
        "importe, ventas, valor total, vendas, importo, bedrag, omzet, wartosc",
        "total, total amount, total sales, subtotal, gesamt, summe, totale, totaal",
    ),
    "label": (f"item, {_GOODS_NAMES}", _GOODS),
}
WITH_A_QUANTITY = "amount, amt"  # Alone, this may as well be the quantity.
LONE_AMOUNTS = "valor, valore, prix ht, prix ttc"  # What a line earns, unless there is a quantity.
LINE_PRICES = "item price, net price, gross price"  # Amazon and Toast mean the whole line by these.
PROFIT_NAMES = {
    "item": ITEMS,
    "utility": ("utility, profit, margin", "unit profit, profit per unit, unit utility, price, unit price, value"),
    "label": LABELS,
}
CATALOG_NAMES = {
    "item": (*ITEMS[:-1], "id, code", ITEM_NAMES, "name"),
    "label": (*LABELS, "name, title, product description"),
}
LIST_NAMES = "items, products, item ids, product ids, skus, item list, product list, itemset, basket"
FOOTER = r"(?i)(grand |sub-? ?)?totals?:?"
NOT_SET = "(not set)"
NO_IDS = (
    "N/A", "n/a", "NA", "#N/A", "NULL", "null", "NaN", "nan", "None", "\\N", "-", NOT_SET, "(none)", "(blank)",
    "(null)", "<NA>", "undefined", "Unknown", "unknown", "UNKNOWN",
)  # fmt: skip
GUESTS = (
    r"(?i)\W*(guest|walk[- _]?ins?|anonymous|anon|unknown|unregistered|unassigned|none|null|not set|no|non[- ]?member"
    r"|not logged in|cash|counter|general|generic|default|public|pos|gast|anonyme?|laufkund(e|schaft)|barverkauf"
    r"|unbekannt|invité|inconnu|(client )?(de passage|comptoir|divers)|invitado|an[oóô]nimo|consumidor( final)?"
    r"|público (en )?general|cliente (general|gen[eé]rico|de mostrador|occasionale)|visitante|ospite|passant|gość)"
    r"([- _]?(customer|client|user|checkout|sales?|buyer|name))?\W*"
)

_OF_A_SALE = "order|ordered|transaction|trans|txn|invoice|receipt|sales?|sold|purchase|bill|ticket|pos"
_BUYER = "customer|cust|household|member|client|user|buyer|shopper|loyalty(card)?|kunden?|cliente|klant|klient"
_REFUND = "refund(s|ed)?|return(s|ed)?|cancell?ed|credit(ed|note)|erstattung|remboursement|reembolso|rimborso"
_OF_A_LINE = "line|item|lineitem|product|row"
_PAID = "net|sales?|selling|sold|discounted|afterdiscount|final|paid|actual"


def _around(core: str, qualifiers: str) -> str:
    return f"({qualifiers})*({core})({qualifiers})*"


# Columns that no role takes, but that may show a role to be misread. Each pattern is for a whole `plain` name.
HINTS = {
    "discount": r"(?!is|has|ship|.*(code|name|type|id$|key$|reason|flag|date|discontinued|discounted|after|price$))"
    r"(?!.*(with|without|before|incl|excl|less|netof)disc)"
    r"(.*(discount|rebate|markdown|disc$|dscnt|discnt|rabatt?|nachlass"
    r"|skonto|remise|rabais|descuento|desconto|sconto|korting|upust"
    r"|(disc|coupon|promo|promotion|voucher|comp|gutschein)(amount|amt|value|pct|percent|rate|%|betrag|wert)).*"
    r"|(%|pct|percent(age)?|amount|amt|price|money|dollars?|\$)?off(%|pct|percent(age)?|amount|amt)?"
    r"|coupon|voucher|promo|dto"
    r"|(you|line|item|order|price|sales?|total|amount|customer|member|loyalty|promo(tional)?|trade)*"
    r"(savings?|saved|reductions?|deductions?|allowances?|concession)(amount|amt|value|total|pct|percent|%)?)",
    "refund": _around(_REFUND, f"{_OF_A_LINE}|order|amount|amt|value|total|partial|sales"),
    "returned units": f"(qty|quantity|units)({_REFUND})|(item)?({_REFUND})(qty|quantity|units)",
    "total": _around(
        "total|subtotal|amount|amt|revenue|sales|turnover|extendedprice|extprice|lineprice|netvalue|linevalue"
        "|gesamt(preis|betrag)?|betrag|umsatz|summe|montant|importe|importo|totale|totaal|bedrag|omzet|wartosc"
        "|valortotal",
        f"{_OF_A_LINE}|net|gross|sales?|value|price|paid|extended|ext|total",
    ),
    "quantity": _around("quantity|qty|units", f"{_OF_A_SALE}|{_OF_A_LINE}|purchased|shipped")
    + "|menge|anzahl|stue?ck(zahl)?|quantite|qte|cantidad|unidades|quantidade|qtde?|quantita|qta|aantal|ilosc",
    "currency": _around("currency|wa?e?hrung|devise|moneda|moeda|valuta|waluta", f"{_OF_A_SALE}|code|iso"),
    "price": _around("price", f"{_OF_A_LINE}|unit|each|{_PAID}|discount|reduced|promo|offer|special"),
    "cost": _around("cost", "unit|item|product|price|standard|each|per|purchase|total|line"),
    "other day": r".*(ship|due|deliver|required|promis|birth|dob|expir|best|updat|modif|return|refund|cancel|paid|pay"
    r"|fulfil|launch|release|since|join|added|valid).*",
    "day": _around(
        "date|day|datetime|timestamp|(created|ordered|sold|placed)at", f"{_OF_A_SALE}|business|of|key|id|time"
    ),
    "clock": _around("time", f"{_OF_A_SALE}|of|day"),
    "place": _around(
        "store|shop|site|branch|outlet|restaurant|location|till|register|terminal|lane|posid|filiale|kasse"
        "|magasin|caisse|tienda|caja|sucursal|loja|filial|negozio|winkel|sklep",
        "sales|pos|cash|id|no|nbr|num|number|code|name|key|location",
    ),
    "customer": _around(_BUYER, "id|no|nr|num|number|nummer|code|key|name|unique"),
}  # fmt: skip
# Columns that a load keeps without being told, the likeliest first.
KEPT = {
    "time": (
        f"({_OF_A_SALE})(date|datetime|timestamp)(utc|local)?|dateof({_OF_A_SALE})|(ordered|sold|placed|purchased)(at|on)",
        HINTS["day"] + "|created(on|date)?|(bestell|beleg|rechnungs)?datum|fecha(de)?(pedido|venta)?"
        "|data(d[aoe])?(pedido|venda|ordine|fattura|vendita|zamowienia)?|date(de)?(commande|vente)",
        HINTS["clock"],
    ),
    "customer": (
        f"({_BUYER})(unique)?(id|no|nr|num|number|nummer|code|key)|id(d[eo])?({_BUYER})|hshdnum",
        "customer|household|member|client|buyer|kunde|cliente|klant|klient",
        "customer(name|email)",
    ),
}
# The last word of the name of a column whose numbers are no money.
NO_MONEY = (
    "id|ids|no|nr|nbr|num|number|#|code|key|index|zip|postcode|phone|ean|upc|year|quarter|month|week|day|dow|hour|time"
    "|date|timestamp|order|line|position|sequence|age|store"
)


@functools.lru_cache(4096)
def usual(name: str) -> str:
    """A header as it compares with the usual names: `Order #` is `order no`, and `Price (EUR)` is `price`."""
    name = re.sub("#|[Nn][°º]", "no", re.sub(r"[(\[]\s*([A-Z]{3}|R?[$€£¥])\s*[)\]]\s*$", "", name))
    return unaccented(plain(name))


def unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).replace("ł", "l")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words_of(name: str) -> list[str]:
    """`orderDate_2` has `order` and `date`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|#", unaccented(name))]


@functools.lru_cache(256)
def plain_names(names: str) -> frozenset[str]:
    return frozenset(plain(name) for name in names.split(","))


def fits(pattern: str, name: str) -> bool:
    return len(name) < 60 and bool(re.fullmatch(pattern, usual(name)))


def hints_at(kind: str, name: str) -> bool:
    return fits(HINTS[kind], name)


def may_be_money(name: str) -> bool:
    words = words_of(name)
    is_placed = any(hints_at(kind, name) for kind in ("day", "clock", "place", "customer"))
    return not is_placed and ("per" in words or not words or not re.fullmatch(NO_MONEY, words[-1]))


def kind_of_money(*names: str) -> Literal["revenue", "profit", "as given"]:
    """What a formula over columns of these names gives."""
    words = " ".join(map(usual, names))
    is_sold = re.search(
        "price|sales|revenue|total|amount|turnover|preis|umsatz|betrag|gesamt|summe|prix|montant|affaires|precio|import"
        "|ventas|preco|valor|vendas|prezzo|prijs|bedrag|omzet|totaal|cena|wartosc|netvalue|linevalue",
        words,
    )
    is_profit = re.search("profit|margin|gewinn|deckungsbeitrag|beneficio|ganancia|lucro|winst|zysk", words)
    if is_profit or (is_sold and len(names) > 1 and re.search("cost|cogs", words)):
        return "profit"
    return "revenue" if is_sold and not re.search("cost|cogs", words) else "as given"
