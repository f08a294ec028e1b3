"""Keeps an expression's products and quotients exact.

DuckDB multiplies narrow decimals in 18 digits, adds up the places of wide ones until nothing fits, and divides in
floating point. So each factor is cast to 38 digits, with as many places as the product has room for.
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal

from skybasket.loading.expressions import syntax
from skybasket.loading.expressions.syntax import READ_AS, Node

DIGITS = 38
FEWEST_PLACES, MOST_PLACES = 9, 18
UNKNOWN_DIGITS = 10


def places_of(kind: str) -> int | None:
    """None for a type that is not exact."""
    if decimal := re.fullmatch(r"DECIMAL\(\d+, ?(\d+)\)", kind):
        return int(decimal[1])
    return 0 if re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?", kind) else None


def make_exact(node: Node, type_of: Callable[[Node], str], digits: Mapping[str, int], quotients: bool) -> int:
    """Rewrite a tree, given the whole digits of its number columns. Returns about how many its own value has."""
    wholes = [make_exact(child, type_of, digits, quotients) for child in syntax.own_children(node)]
    if text := syntax.constant(node, "INTEGER", "NUMERIC"):
        return max(Decimal(text).adjusted() + 1, 1)
    operator = syntax.function(node)
    if operator not in ("*", "/") or len(wholes) != 2 or (operator == "/" and not quotients):
        carried = {"+": 1, "-": 1, "sum": 6}.get(operator or "", 0)
        return digits.get(
            node.get(READ_AS, ""), max(wholes, default=UNKNOWN_DIGITS if syntax.column(node) else 0) + carried
        )
    a, b = syntax.arguments(node)
    kinds = [type_of(a), type_of(b)]
    places = [found for kind in kinds if (found := places_of(kind)) is not None]
    if len(places) < 2:
        return sum(wholes)
    if operator == "/":
        return _divide(node, wholes[0], places)
    while sum(wholes) + sum(places) > DIGITS and max(places) > FEWEST_PLACES:
        places[places.index(max(places))] -= 1
    if any(kind.startswith("DECIMAL") for kind in kinds):
        syntax.rewrite(node, f"a::DECIMAL(38, {places[0]}) * b::DECIMAL(38, {places[1]})", a=a, b=b)
    elif quotients:
        syntax.rewrite(node, "a::HUGEINT * b", a=a, b=b)
    return sum(wholes)


def _divide(node: Node, whole: int, places: list[int]) -> int:
    a, b = syntax.arguments(node)
    divisor = syntax.constant(b, "INTEGER") or ""
    if re.fullmatch("10+", divisor) and places[0] + len(divisor) <= MOST_PLACES:
        syntax.rewrite(node, f"a::DECIMAL(38, {places[0]}) * {1 / Decimal(divisor):f}", a=a)
        return whole
    below = min(places[1], max(DIGITS - whole - MOST_PLACES, FEWEST_PLACES))
    kept = max(min(DIGITS - whole - below, MOST_PLACES), FEWEST_PLACES)
    dividend, divisor = (
        f"replace({name}::DECIMAL(38, {scale})::VARCHAR, '.', '')::HUGEINT"
        for name, scale in (("a", kept + below), ("b", below))
    )
    unit = f"{Decimal(1).scaleb(-kept):f}"
    syntax.rewrite(node, f"({dividend} // nullif({divisor}, 0))::DECIMAL(38, 0) * {unit}", a=a, b=b)
    return whole + min(below, 3)
