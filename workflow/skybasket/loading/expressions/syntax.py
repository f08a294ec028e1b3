"""Users' expressions as trees, from DuckDB's own parser."""

import functools
import json
from collections.abc import Iterator
from typing import Any

import duckdb

from skybasket.common.sqltext import identifier

Node = dict[str, Any]
READ_AS = "skybasket_column"  # A column's node with this key is written under that name instead.


class NotAnExpression(ValueError):
    pass


@functools.cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


@functools.lru_cache(256)
def _call(function: str, argument: str) -> str:
    with _parser().cursor() as cursor:
        return cursor.execute(f"SELECT {function}(?)", [argument]).fetchall()[0][0]


def _statement(expression: str) -> Node:
    return json.loads(_call("json_serialize_sql", f"SELECT {expression}"))


def parse(sql: str) -> Node:
    whole, empty = _statement(f"(\n{sql}\n)"), _statement("1")
    if whole["error"]:
        raise NotAnExpression(whole["error_message"])
    selected = whole["statements"][0]["node"].pop("select_list", [])
    del empty["statements"][0]["node"]["select_list"]
    if len(selected) != 1 or whole != empty:
        raise NotAnExpression("its brackets do not match")
    return selected[0]


def write(node: Node, renamed: bool = True) -> str:
    def rename(part: Node) -> Node:
        name = part.pop(READ_AS, None)
        return part | {"column_names": [name]} if name and renamed else part

    whole = _statement("1")
    whole["statements"][0]["node"]["select_list"] = [json.loads(json.dumps(node), object_hook=rename)]
    return _call("json_deserialize_sql", json.dumps(whole)).removeprefix("SELECT ")


def children(node: Any) -> Iterator[Node]:
    for part in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from [part] if isinstance(part, dict) and "class" in part else children(part)


def own_children(node: Node) -> list[Node]:
    """Those whose names are the source's columns. A subquery or a lambda has names of its own."""
    if node["class"] == "SUBQUERY":
        return [node["child"]] if node.get("child") else []
    return [] if node["class"] == "LAMBDA" else list(children(node))


def walk(node: Node, own: bool = True) -> Iterator[Node]:
    """Every node after its children."""
    for child in own_children(node) if own else children(node):
        yield from walk(child, own)
    yield node


def arguments(node: Node) -> list[Node]:
    return [argument["expression"] for argument in node.get("arguments", [])]


def function(node: Node) -> str | None:
    return node.get("function_name", "").lower() or None


def column(node: Node) -> str | None:
    return node["column_names"][0] if node["class"] == "COLUMN_REF" and len(node["column_names"]) == 1 else None


def constant(node: Node, *kinds: str) -> str | None:
    literal = node.get("literal", {})
    return literal.get("text") if literal.get("kind") in kinds else None


def names(node: Node) -> list[str]:
    return [part["column_names"][0] for part in walk(node, own=False) if part["class"] == "COLUMN_REF"]


def names_in(sql: str) -> list[str]:
    """An expression's columns, or none if it is no expression."""
    try:
        return names(parse(sql))
    except NotAnExpression:
        return []


def rewrite(node: Node, template: str, **operands: Node) -> None:
    """Replace a node in its place. In the template, `it` is the node as it was, and other names are the operands."""
    operands, tree = {"it": dict(node), **operands}, parse(template)
    for part, name in [(part, name) for part in walk(tree) if (name := column(part)) in operands]:
        part.clear()
        part.update(operands[name])
    node.clear()
    node.update(tree)


def as_column(name: str) -> str:
    """A column's name as people would type it in an expression."""
    return name if name.isascii() and name.isidentifier() and names_in(name) == [name] else identifier(name)
