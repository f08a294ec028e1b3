"""A result's columns are described once, and whatever shows or writes a result follows from that."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest
from typer.testing import CliRunner

from helpers import ROOT
from skybasket import InputError
from skybasket.cli.app import app_for
from skybasket.spec.columns import KINDS, ResultKind, column

pytestmark = pytest.mark.quick

STORED_AS = {
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "decimal": "DECIMAL(38,6)",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
    "text": "VARCHAR",
    "list": "VARCHAR[]",
}


@pytest.mark.parametrize("kind", list(dict.fromkeys(KINDS.values())), ids=lambda kind: kind.view)
def test_the_view_and_the_manual_have_each_column(on_disk, kind):
    types = {row["column_name"]: row["column_type"] for row in on_disk.sql(f"DESCRIBE mining.{kind.view}")}
    manual = (ROOT / "docs/tables.md").read_text()
    for one in kind.columns:
        assert (types[one.name], f"`{one.name}`" in manual) == (STORED_AS[one.type], True)


@dataclass(frozen=True)
class Member:
    run_id: int = column("integer", "Its run")
    name: str = column("text", "The item", "text", "Name", "member")
    best: Decimal = column("decimal", "Its best pattern's utility", "money", "Best", "best")
    reach: float = column("double", "Its share of the patterns", "percent", "Reach", "reach", sort="reach")
    lengths: list[str] = column("list", "Those of its patterns")


@pytest.fixture
def members(on_disk, monkeypatch):
    """A run of a kind that the product has never seen."""
    on_disk.mine("paper", min_utility=30)
    on_disk.sql(
        "UPDATE mining.runs SET mode = 'members'; CREATE VIEW mining.members AS SELECT run_id, item AS name, "
        "max(utility) AS best, count(*) / 2 AS reach, list(length::VARCHAR ORDER BY length) AS lengths "
        "FROM mining.pattern_items JOIN mining.patterns USING (run_id, pattern_id) GROUP BY ALL"
    )
    monkeypatch.setitem(KINDS, "members", ResultKind("member", "members", Member, ("best DESC", "name")))
    return on_disk.run()


def test_another_kind_of_result_is_shown(members):
    assert members.patterns(2) == [Member(1, "a", 37, 1, ["3", "4"]), Member(1, "b", 37, 0.5, ["4"])]
    lines = CliRunner().invoke(app_for(), ["show", "--sort", "reach"]).stdout.splitlines()
    assert [lines[1].split(), lines[-1].split()] == [["member", "best", "reach"], ["b", "37", "50.0%"]]


def test_another_kind_of_result_is_exported(members):
    members.export("out.csv", limit=1)
    assert Path("out.csv").read_text() == 'run_id,name,best,reach,lengths\n1,a,37,1.0,"[""3"",""4""]"\n'
    with pytest.raises(InputError, match="only patterns"):
        members.export("out.txt")


def test_another_kind_of_result_is_published(members, on_disk):
    members.publish("here")
    assert [row["name"] for row in on_disk.sql("FROM here")] == list("abde")
    for _ in range(2):
        members.publish("there", "sqlite:///out.db")
    with closing(sqlite3.connect("out.db")) as other:
        assert other.execute("SELECT * FROM there WHERE reach < 1").fetchall() == [(1, "b", 37, 0.5, '["4"]', 2)]
