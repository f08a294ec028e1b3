"""The SQL for servers that cannot run here, as their own SQLAlchemy dialects compile it."""

import pytest
import sqlalchemy as sa

from skybasket.output.publishing.dialects import DIALECTS
from skybasket.output.publishing.elsewhere import storable
from skybasket.output.publishing.server_table import emptied, result_table
from skybasket.spec.columns import PATTERNS
from skybasket.spec.published import shape_of_runs

pytestmark = pytest.mark.quick

# What each server's manual asks of the table: room for long Unicode text, and a decimal that it has.
COLUMNS = {
    "bigquery": ["`items` STRING", "`utility` NUMERIC(35, 6)", "`lift` FLOAT64"],
    "redshift": ["items VARCHAR(65535)", "utility NUMERIC(38, 6)", "lift DOUBLE PRECISION"],
    "mssql": ["items NVARCHAR(max)", "group_key NVARCHAR(max)", "utility NUMERIC(38, 6)", "lift DOUBLE PRECISION"],
    "snowflake": ["items TEXT", "utility NUMERIC(38, 6)", "lift DOUBLE"],
}


def compiled(name, statement):
    dialect = sa.make_url(f"{name}://").get_dialect()()
    return str(
        statement(result_table(shape_of_runs(PATTERNS), DIALECTS[name], "marts", "best")).compile(dialect=dialect)
    )


@pytest.mark.parametrize("name", COLUMNS)
def test_the_tables_columns(name):
    created = compiled(name, sa.schema.CreateTable)
    assert [column for column in COLUMNS[name] if column not in created] == [], created


def test_sql_server_locks_the_table_that_it_empties():
    assert compiled("mssql", emptied) == "DELETE FROM marts.best WITH (TABLOCKX)"


@pytest.mark.parametrize("name", [name for name in DIALECTS if DIALECTS[name].undoes_rows is not None])
def test_a_server_without_a_rollback_has_a_single_statement_for_each_step(name):
    dialect = DIALECTS[name]
    assert dialect.undoes_tables or (dialect.create and (dialect.swap or dialect.replace))
    assert dialect.undoes_rows or dialect.refill


@pytest.mark.parametrize("name", ["mssql", "redshift", "snowflake"])
def test_the_tables_key(name):
    assert "PRIMARY KEY (run_id, pattern_id)" in compiled(name, sa.schema.CreateTable)


def test_oracle_gets_no_number_below_its_range():
    numbers = [1e-300, 1e-130, -0.5, float("inf"), None]
    assert [storable(one, DIALECTS["oracle"].smallest) for one in numbers] == [0, 1e-130, -0.5, None, None]
    assert storable(1e-300, DIALECTS["postgresql"].smallest) == 1e-300
