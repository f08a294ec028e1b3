"""An option's SQL expression, and which of its columns it uses as numbers."""

from collections.abc import Iterator

from skybasket.common.errors import InputError
from skybasket.loading.expressions import syntax
from skybasket.loading.expressions.syntax import Node, arguments, column, function

ARITHMETIC = {
    "+", "-", "*", "/", "//", "%", "**", "^", "abs", "round", "floor", "ceil", "ceiling", "trunc", "sign", "pow",
    "power", "sqrt", "ln", "log", "exp", "sum", "avg",
}  # fmt: skip
CHOICES = {"ifnull", "nullif", "greatest", "least", "min", "max", "first", "any_value"}  # Each gives an argument.
NUMBER_TYPES = ("DECIMAL", "NUMERIC", "DOUBLE", "FLOAT", "REAL", "INT", "BIGINT", "HUGEINT", "SMALLINT")
ORDERINGS = {f"COMPARE_{side}THAN{equal}" for side in ("LESS", "GREATER") for equal in ("", "OREQUALTO")}


class Expression:
    def __init__(self, option: str, sql: str, gives_number: bool = False) -> None:
        self.option, self.sql, self.gives_number = option, sql, gives_number
        try:
            self.tree = syntax.parse(sql)
        except syntax.NotAnExpression as error:
            raise self.unusable(str(error)) from None

    def unusable(self, cause: str) -> InputError:
        return InputError(
            f"{self.option} {self.sql!r} is not a column or an expression that can be used: {cause}\n"
            "Put a name with spaces in double quotes. Cast a text file's dates, as in ordered_at::DATE."
        )

    def numbers(self) -> list[Node]:
        """The columns that stand where only a number makes sense."""
        return list(_numbers(self.tree, self.gives_number))

    def orderings(self) -> Iterator[list[Node]]:
        """The operands of each comparison by order, the inner ones first."""
        for node in syntax.walk(self.tree):
            if node["type"] in ORDERINGS or node["class"] == "BETWEEN" or function(node) in ("greatest", "least"):
                yield list(syntax.children(node))

    def possible_numbers(self) -> set[str]:
        ordered = (operand for operands in self.orderings() for operand in operands)
        return {name.lower() for node in (*self.numbers(), *ordered) if (name := column(node))}


def _alike(node: Node) -> list[Node]:
    """The operands that must all have one type."""
    if node["class"] == "CASE":
        return [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
    if function(node) in CHOICES or function(node) == "if":
        return arguments(node)[function(node) == "if" :]
    compared = node["type"].startswith("COMPARE_") or node["type"] == "OPERATOR_COALESCE"
    return list(syntax.children(node)) if compared else []


def _is_number(node: Node) -> bool:
    if function(node) in ARITHMETIC:  # Dates can be added to, too.
        return function(node) not in ("+", "-") or all(map(_is_number, arguments(node)))
    return syntax.constant(node, "INTEGER", "NUMERIC") is not None


def _numbers(node: Node, wanted: bool) -> Iterator[Node]:
    if column(node) and wanted:
        yield node
    numeric = _alike(node)
    if not (wanted and not node["type"].startswith("COMPARE_")) and not any(map(_is_number, numeric)):
        numeric = []
    if function(node) in ARITHMETIC:
        numeric = arguments(node)
    elif wanted and node["class"] == "CAST" and not node["try_cast"]:
        numeric = [node["child"]] * node["type_expr"].get("type_name", "").upper().startswith(NUMBER_TYPES)
    for child in syntax.own_children(node):
        yield from _numbers(child, any(child is one for one in numeric))
