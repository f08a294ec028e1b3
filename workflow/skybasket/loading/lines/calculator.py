"""Evaluates the options' expressions over the raw rows, which they see by the source's own names."""

import copy
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import duckdb

from skybasket.common.errors import InputError, near_matches
from skybasket.common.sqltext import identifier, joined_key, literal
from skybasket.loading.columns.chooser import FILE_NAME
from skybasket.loading.expressions import arithmetic, syntax
from skybasket.loading.expressions.expression import Expression
from skybasket.loading.expressions.syntax import READ_AS, Node
from skybasket.loading.lines import ordering
from skybasket.loading.rows.faults import by_source
from skybasket.loading.rows.ids import as_whole
from skybasket.loading.rows.raw import Raw, as_text, is_number
from skybasket.loading.values.number_faults import is_word
from skybasket.loading.values.numbers import PLACES, Number
from skybasket.store.session import Session

PREFIX = "skybasket_"
AGGREGATES = ("sum", "avg", "min", "max", "count", "count_star")


class Amount(NamedTuple):
    """SQL for a whole number of 10^-places."""

    sql: str
    places: int

    def at(self, places: int) -> str:
        return f"({self.sql})::HUGEINT * {10 ** (places - self.places)}"


def _file_names(raw: Raw) -> list[str]:
    """Each source's name, with as many of its folders as it takes to tell them apart."""
    paths = [PurePath(source.origin).parts for source in raw.sources]
    depth = next((n for n in range(1, max(map(len, paths))) if len({path[-n:] for path in paths}) == len(paths)), 0)
    return ["/".join(path[-depth:]) for path in paths]


class Calculator:
    """`numbers` are the staged columns that must be parsed before any expression is evaluated."""

    def __init__(self, session: Session, raw: Raw) -> None:
        self.session, self.raw, self.layout = session, raw, raw.layout
        self.digits: dict[str, int] = {}
        assert self.layout.earning
        self.utility = self.layout.utility
        if (formula := self.layout.earning.expression) and not self.utility:
            self.utility = Expression("--cost", formula, gives_number=True)
            for node in self.utility.numbers():
                node[READ_AS] = f"{PREFIX}{syntax.column(node)}"
        for expression in self.layout.expressions:
            self._mark_numbers(expression)
            self._settle_orderings(expression)

    @property
    def numbers(self) -> list[str]:
        return list(dict.fromkeys(name for one in self.layout.expressions for name in self.numbers_in(one)))

    def numbers_in(self, expression: Expression) -> list[str]:
        marked = (node[READ_AS].removeprefix(PREFIX) for node in syntax.walk(expression.tree) if READ_AS in node)
        roles = (self.layout.as_number(name) for name in self._columns(expression))
        return list(dict.fromkeys([*marked, *(role for role in roles if role in self.layout.roles)]))

    def _columns(self, expression: Expression) -> list[str]:
        return [
            name
            for name in dict.fromkeys(map(str.lower, syntax.names(expression.tree)))
            if name in self.layout.mentioned
        ]

    def _mark_numbers(self, expression: Expression) -> None:
        wanted = expression.numbers()
        for node in syntax.walk(expression.tree):
            name = (syntax.column(node) or "").lower()
            if name not in self.layout.mentioned:
                continue
            kind = self.raw.types.get(self.layout.as_it_is(name))
            # A typed decimal is parsed too, to learn how many digits it really has.
            parsed = kind and (kind.startswith(("VARCHAR", "DECIMAL")) or (expression.gives_number and is_number(kind)))
            if not kind or (parsed and any(node is one for one in wanted)):
                node[READ_AS] = PREFIX + self.layout.as_number(name)

    def _settle_orderings(self, expression: Expression) -> None:
        for operands in expression.orderings():
            rows = self._scope(expression, f"FROM {self.raw.table} WHERE problem IS NULL", "NULL::DECIMAL(38, 6)")
            kinds = [self._type(expression, rows, operand) for operand in operands]
            texts = [operand for operand, kind in zip(operands, kinds, strict=True) if kind.startswith("VARCHAR")]
            meant = any(text["class"] in ("CAST", "COLLATE") for text in texts)
            if meant or not any(syntax.names(text) for text in texts) or any(map(_is_windowed, texts)):
                continue
            order = "number" if any(map(is_number, kinds)) else ordering.order_of(self.session, rows, expression, texts)
            for text in texts if order != "text" else ():
                name = (syntax.column(text) or "").lower()
                if order == "number" and name in self.layout.mentioned:
                    text[READ_AS] = PREFIX + self.layout.as_number(name)
                else:
                    syntax.rewrite(text, ordering.CASTS[order])

    def know(self, numbers: Sequence[Number]) -> None:
        self.digits = {PREFIX + number.role: number.whole_digits for number in numbers}

    def _scope(self, expression: Expression, rows: str, value: str = "{}_value") -> str:
        """The rows as an expression sees them, with each whole row in `skybasket_row`. `value` gives a number's."""
        seen = {PREFIX + name: value.format(name) for name in self.numbers_in(expression)}
        seen[FILE_NAME] = by_source(_file_names(self.raw))
        for name in self._columns(expression):
            role = self.layout.as_number(name)
            seen[name] = value.format(role) if role in self.layout.roles else self.layout.as_it_is(name)
        columns = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in seen.items())
        return f"(SELECT r AS skybasket_row, {columns} FROM ({rows}) AS r)"

    def _type(self, expression: Expression, scope: str, node: Node) -> str:
        try:
            return self.session.types(f"SELECT {syntax.write(node)} AS value FROM {scope}")["value"]
        except duckdb.Error as error:
            cause = " ".join(str(error).partition("LINE ")[0].partition("Candidate bindings")[0].split())
            if missing := re.search('Referenced column "(.*)" (was )?not found', cause):
                source = self.raw.sources[0]
                cause = f"{source.name} has no column {missing[1]!r}.{near_matches(missing[1], source.columns)}"
            raise expression.unusable(cause) from None

    def _with_value(self, rows: str, expression: Expression, name: str, value: str = "{}_value") -> tuple[str, str]:
        """The rows with an expression's value as one more column, and its type.

        A row on which it fails, as a cast may, gets a `problem`.
        """
        scope, tree = self._scope(expression, rows, value), copy.deepcopy(expression.tree)
        arithmetic.make_exact(
            tree, lambda node: self._type(expression, scope, node), self.digits, expression.gives_number
        )
        sql, kind = syntax.write(tree), self._type(expression, scope, tree)
        plain = f"SELECT skybasket_row.*, {sql} AS {name} FROM {scope}"
        if any(syntax.function(node) in AGGREGATES and node["class"] != "WINDOW" for node in syntax.walk(tree)):
            raise expression.unusable("it must give a value for each line. An item's lines are summed for you.")
        if syntax.column(tree):
            return plain, kind
        cells = ", ".join(["' '", "NULL", *map(identifier, self._columns(expression))])
        reason = literal(f"causes an error in {expression.option}; TRY_CAST or try_strptime would give NULL")
        failed = "skybasket_row.problem IS NULL AND skybasket_value IS NULL"
        guarded = (
            f"SELECT skybasket_row.* REPLACE (if({failed}, {reason}, skybasket_row.problem) AS problem, "
            f"if({failed}, concat_ws({cells}), skybasket_row.excerpt) AS excerpt), "
            f"skybasket_value[1] AS {name} FROM (SELECT *, TRY([{sql}]) AS skybasket_value FROM {scope})"
        )
        try:
            self.session.types(guarded)
        except duckdb.BinderException:  # TRY takes no subquery, no window and no volatile function.
            return plain, kind
        return guarded, kind

    def filtered(self, rows: str) -> str:
        """The rows that --where keeps, and the bad rows that its other conditions do not remove."""
        if not (where := self.layout.where):
            return rows
        numbers = self.numbers_in(where)
        rows, kind = self._with_value(rows, where, "kept")
        if kind != "BOOLEAN":
            raise InputError(f'--where {where.sql!r} is not a condition. Write one such as "Quantity > 0".')
        unread = (f"{name}_value IS NULL" if name in self.layout.roles else is_word(name) for name in numbers)
        keep = f"coalesce(kept, {' OR '.join(['problem IS NOT NULL', *unread])})"
        if numbers and re.search(r"(?i)\b(null|coalesce|ifnull|distinct|case|if|greatest|least)\b", where.sql):
            # Such a test may remove an empty cell, but must not hide a word in a number column.
            rows, _ = self._with_value(rows, where, "kept_if_number", "coalesce({}_value, 1)")
            keep += f" OR (kept_if_number AND ({' OR '.join(map(is_word, numbers))}))"
        return f"SELECT * FROM ({rows}) WHERE {keep}"

    def _with_texts(self, rows: str, expressions: Sequence[Expression], name: str) -> tuple[str, list[str]]:
        texts = []
        for index, expression in enumerate(expressions):
            rows, kind = self._with_value(rows, expression, f"{name}_{index}")
            texts.append(as_text(f"{name}_{index}", kind))
        return rows, texts

    def keyed(self, rows: str) -> str:
        """The rows with a `transaction`. In a key of several parts, 2.0 is always 2."""
        if not self.layout.key:
            return rows
        rows, parts = self._with_texts(rows, self.layout.key, "key")
        cleaned = (f"{as_whole(part)} AS part_{index}" for index, part in enumerate(parts))
        key = joined_key([f"part_{index}" for index in range(len(parts))])
        return f"SELECT *, {key} AS transaction FROM (SELECT *, {', '.join(cleaned)} FROM ({rows}))"

    def grouped(self, rows: str) -> str:
        """The rows with `group_values`, a JSON object."""
        if not self.layout.groups:
            return rows
        rows, texts = self._with_texts(rows, list(self.layout.groups.values()), "group")
        members = (
            f"{literal(name)}, nfc_normalize({text})" for name, text in zip(self.layout.groups, texts, strict=True)
        )
        return f"SELECT *, json_object({', '.join(members)})::VARCHAR AS group_values FROM ({rows})"

    def timed(self, rows: str) -> str:
        """The rows with a `time`, if an expression gives it."""
        if not self.layout.time:
            return rows
        rows, [text] = self._with_texts(rows, [self.layout.time], "time")
        return f"SELECT *, {text} AS time FROM ({rows})"

    def amount(self, rows: str, expression: Expression, name: str) -> tuple[str, Amount]:
        """The rows with an expression's value as the column `name`, and that value in whole units."""
        rows, kind = self._with_value(rows, expression, name)
        if not is_number(kind):
            raise InputError(
                f"{expression.option} {expression.sql!r} gives {kind}, not a number. Cast it, as in ::DECIMAL(18, 6)."
            )
        exact = arithmetic.places_of(kind)
        places = PLACES if exact is None else min(exact, PLACES)
        value = f"{name}::VARCHAR" if exact is None else name  # A float's shortest digits are the ones meant.
        return rows, Amount(f"TRY(({value}::DECIMAL(38, {places}) * {10**places})::BIGINT)", places)


def _is_windowed(node: Node) -> bool:
    return any(part["class"] in ("WINDOW", "SUBQUERY") for part in syntax.walk(node))
