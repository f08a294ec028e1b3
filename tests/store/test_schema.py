"""A new store comes from sql/schema.sql, and an old one is led to the same tables by Alembic."""

import shutil
from pathlib import Path

import pytest

import skybasket
from helpers import ROOT, plain_duckdb, query
from skybasket.store import schema, upgrade
from skybasket.store.session import Session

pytestmark = pytest.mark.quick

DESCRIPTIONS = (
    "SELECT table_name, column_index, column_name, data_type, is_nullable, column_default FROM duckdb_columns() "
    "WHERE schema_name = 'mining' AND table_oid IN (SELECT table_oid FROM duckdb_tables())",
    "SELECT sequence_name, increment_by, max_value FROM duckdb_sequences()",
    "SELECT table_name, constraint_text FROM duckdb_constraints()",
    "SELECT sql FROM duckdb_indexes()",
    "FROM mining.alembic_version",
)
LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9998", {newest!r}

def upgrade():
    op.add_column("runs", sa.Column("note", sa.String()), schema="mining")
    for (run_id,) in op.get_bind().exec_driver_sql("SELECT run_id FROM mining.runs").all():
        op.execute(f"UPDATE mining.runs SET note = '{{run_id:b}}' WHERE run_id = {{run_id}}")
    {ending}
"""


def described(connection):
    return [sorted(connection.sql(sql).fetchall()) for sql in DESCRIPTIONS]


def first_release(connection):
    script = (ROOT / "tests/fixtures/store_0001.sql").read_text()
    connection.execute(script)
    return connection


def test_the_committed_schema_is_what_the_revisions_give():
    with plain_duckdb() as new, plain_duckdb() as revised, plain_duckdb() as upgraded:
        assert skybasket.connect(new).migrate() == (None, schema.revisions()[-1])
        upgrade.run_revisions(Session(revised.execute("CREATE SCHEMA mining")), "mining")
        skybasket.connect(first_release(upgraded)).migrate()
        assert described(new) == described(revised) == described(upgraded)


@pytest.mark.parametrize("name", ["mining.duckdb", "Mining.db", "main.db", 'it\'s "odd" 100% :x.duckdb'])
def test_an_upgrade_under_an_awkward_name(name):
    first_release(plain_duckdb("old.duckdb")).close()
    warehouse = skybasket.connect(Path("old.duckdb").rename(name))
    assert warehouse.migrate() == ("0001", schema.revisions()[-1])
    assert [pattern.utility for pattern in warehouse.run(1).patterns()] == [37, 31]


def test_an_upgrade_leaves_a_callers_transaction_and_other_databases_alone():
    first_release(plain_duckdb("other.duckdb")).close()
    with first_release(plain_duckdb("old.duckdb")) as connection:
        connection.execute("ATTACH 'other.duckdb'")
        for ending, revision in (("ROLLBACK", "0001"), ("COMMIT", schema.revisions()[-1])):
            connection.execute("BEGIN")
            assert len(skybasket.connect(connection).runs()) == 3
            assert connection.execute(f"{ending}; FROM mining.alembic_version").fetchall() == [(revision,)]
        assert connection.execute("FROM other.mining.alembic_version").fetchall() == [("0001",)]


@pytest.fixture
def add_revision(monkeypatch, tmp_path):
    def add(ending):
        later, real = shutil.copytree(ROOT / "migrations", tmp_path / "later"), schema.folder
        (later / "versions/9998_note.py").write_text(LATER.format(newest=schema.revisions()[-1], ending=ending))
        for module in (schema, upgrade):
            monkeypatch.setattr(module, "folder", lambda name: later if name == "migrations" else real(name))

    return add


def test_a_later_revision_may_move_rows_in_python(on_disk, add_revision):
    before = [on_disk.mine("paper", top_k=k).patterns() for k in (1, 2)]
    add_revision("pass")
    assert [run.metadata["note"] for run in on_disk.runs()] == ["10", "1"]
    assert [on_disk.run(run_id).patterns() for run_id in (1, 2)] == before


def test_a_revision_that_fails_changes_nothing(on_disk, add_revision):
    on_disk.mine("paper", top_k=1)
    before = query("warehouse.duckdb", "FROM mining.runs, mining.alembic_version, mining.patterns")
    add_revision("raise LookupError")
    with pytest.raises(LookupError):
        on_disk.migrate()
    assert query("warehouse.duckdb", "FROM mining.runs, mining.alembic_version, mining.patterns") == before


def test_an_upgrade_never_drops_a_users_view_for_its_name(connection):
    first_release(connection).execute("CREATE VIEW mining.rules AS SELECT 'mine' AS whose")
    with pytest.raises(skybasket.InputError, match="Rename it"):
        skybasket.connect(connection).migrate()
    assert connection.sql("FROM mining.rules").fetchall() == [("mine",)]


def test_views_that_the_first_release_lacked_are_known_as_such(connection):
    had = {name for (name,) in first_release(connection).sql("SELECT view_name FROM duckdb_views()").fetchall()}
    views = {path.stem for path in (ROOT / "sql/views").glob("*.sql")}
    assert views - had - {"pair_twu", "utility_lists"} == set(schema.BROUGHT_BY)
