"""The rows that describe datasets, and their groups."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from skybasket.common.errors import InputError, near_matches
from skybasket.common.sqltext import literal
from skybasket.spec.values import text
from skybasket.store.provenance import Provenance
from skybasket.store.session import Session

TABLES = (
    "lines",
    "returns",
    "missing",
    "descriptions",
    "catalog",
    "categories",
    "items",
    "transactions",
    "groups",
    "datasets",
)
NO_VALUE = "(none)"
FRAME = "frame_"  # With ten hex digits, the name of rows in memory that were given none.


@dataclass(frozen=True)
class Dataset:
    dataset_id: int  # Changes when the dataset is replaced, and stays when it is appended to.
    dataset: str
    version: int
    source: str
    loaded_at: datetime  # In UTC.
    unit: Decimal
    group_columns: list[str]
    transactions: int
    next_tid: int  # All tids are below it. A removed transaction's is never given again.
    items: int
    lines: int
    total_utility: Decimal
    positive_utility: Decimal
    fingerprint: str | None  # Of the files and options that it was loaded from, until it is changed.
    provenance: Provenance
    # These may be NULL for a dataset of format 0001.
    utility_meaning: str | None  # The provenance's meanings in words, for the views.
    command: str | None  # `load`, or `mine` for a dataset that only mirrors its files.
    time_column: str | None
    time_format: str | None  # How its days were read, for a batch that is too small to show that.
    customer_column: str | None
    first_time: datetime | None
    last_time: datetime | None
    untimed: int  # Transactions without a time.
    customers: int  # Not counting the transactions without one.
    levels: list[str]
    has_taxonomy: bool
    lines_revised: int  # The last version that replaced or removed a transaction,
    levels_revised: int  # and that moved an item to another category. Earlier runs saw what is no longer there.

    @property
    def own(self) -> str:
        """The condition on any stored table's rows."""
        return f"dataset_id = {self.dataset_id}"

    @property
    def again_with(self) -> str:
        """How advice to read it with other options begins. A search that is given the lines reads them anew."""
        return "Give its lines again with" if self.command == "mine" else "Load it again with --replace and"

    @property
    def absolute_amount(self) -> int:
        return int((2 * self.positive_utility - self.total_utility) / self.unit)

    @property
    def is_count(self) -> bool:
        return any(meaning.kind == "count" for meaning in self.provenance.meanings[:1])


def find(session: Session, name: str) -> Dataset | None:
    query = f"FROM {session.mining}.stored_datasets WHERE dataset = $name"
    for record in session.records(query, name=name):
        record["provenance"] = Provenance.from_json(record["provenance"])
        return Dataset(**record)
    return None


def require(session: Session, name: str) -> Dataset:
    if dataset := find(session, text(name, "dataset")):
        return dataset
    names = [known for (known,) in session.rows(f"SELECT dataset FROM {session.mining}.stored_datasets")]
    raise InputError(
        f"There is no dataset or file named {name!r}.{near_matches(name, names)} "
        "List datasets with `skybasket datasets`, or add one with `skybasket load`."
    )


def update(session: Session, dataset: Dataset, **values: Any) -> None:
    session.update("stored_datasets", dataset.own, **values)


def remove(session: Session, dataset: Dataset) -> None:
    for table in TABLES:
        session.execute(f"DELETE FROM {session.mining}.stored_{table} WHERE {dataset.own}")
    session.execute(f"DELETE FROM {session.mining}.rejects WHERE dataset = $name", name=dataset.dataset)


def remember_files(session: Session, name: str, paths: Sequence[str]) -> None:
    """Keep the paths of a dataset's inputs, so that no output replaces one."""
    files = f"{session.mining}.stored_files"
    for path in paths:
        session.execute(f"INSERT INTO {files} SELECT $name, $path EXCEPT FROM {files}", name=name, path=path)


def input_files(session: Session) -> list[tuple[str, str]]:
    return session.rows(f"SELECT dataset, path FROM {session.mining}.stored_files")


def group_key(values: str) -> str:
    """A group's name: the values of its JSON object. One that could pass for none, or for two, is in quotes."""
    parts = list(json.loads(values).values())

    def name(part: str) -> str:
        splits = len(parts) > 1 and (" / " in f" {part} " or part.startswith('"'))
        return json.dumps(part, ensure_ascii=False) if splits or part.strip('"\\') == NO_VALUE else part

    return " / ".join(name(part) if part else NO_VALUE for part in parts)


def group_value(column: str) -> str:
    """SQL for one of `group_values`."""
    return f"json_extract_string(group_values, {literal('/' + column.replace('~', '~0').replace('/', '~1'))})"


def group_numbers(session: Session, dataset: Dataset) -> dict[Any, int]:
    """By their values, as JSON."""
    own = f"{session.mining}.stored_groups WHERE {dataset.own}"
    return dict(session.rows(f"SELECT group_values, group_id FROM {own}"))


def group_number(session: Session, dataset: Dataset, key: str) -> int:
    numbers = group_numbers(session, dataset) if dataset.group_columns else {}
    groups = {group_key(values): number for values, number in numbers.items()}
    if key not in groups:
        raise InputError(f"{dataset.dataset!r} has no group {key!r}.{near_matches(key, groups)}")
    return groups[key]


def ids_of(session: Session, dataset: Dataset, role: str) -> str:
    """A query of the `id` of each of its transactions, or of each of its items."""
    return f"SELECT {role} AS id FROM {session.mining}.stored_{role}s WHERE {dataset.own}"
