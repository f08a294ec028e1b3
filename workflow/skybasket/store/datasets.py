"""The rows that describe datasets, and finding a dataset's items by id or label."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from skybasket.common.errors import InputError, near_matches
from skybasket.spec.values import text
from skybasket.store.session import Session

TABLES = ("lines", "labels", "items", "transactions", "groups", "datasets")
AND_ALSO = "; and "  # Between the meanings of utility in batches that differ.


@dataclass(frozen=True)
class Dataset:
    dataset_id: int  # Changes when the dataset is replaced, and stays when it is appended to.
    dataset: str
    version: int
    source: str
    unit: Decimal
    group_columns: list[str]
    transactions: int
    items: int
    lines: int
    total_utility: Decimal
    positive_utility: Decimal
    fingerprint: str | None  # Of the files and options that it was loaded from, until it is appended to.
    batches: list[str]  # Digests of its SPMF files, whose transactions have no ids to recognise them by.
    # These may be NULL for a dataset of format 0001.
    utility_meaning: str | None
    options: str | None  # As JSON.
    command: str | None  # `load`, or `mine` for a dataset that only mirrors its files.
    refused_label: str | None  # A column found not to hold labels. A small batch could not show that.

    @property
    def meanings(self) -> list[str]:
        return self.utility_meaning.split(AND_ALSO) if self.utility_meaning else []


def find(session: Session, name: str) -> Dataset | None:
    query = f"SELECT * EXCLUDE (loaded_at) FROM {session.mining}.stored_datasets WHERE dataset = $name"
    return next((Dataset(**record) for record in session.records(query, name=name)), None)


def require(session: Session, name: str) -> Dataset:
    if dataset := find(session, text(name, "dataset")):
        return dataset
    names = [known for (known,) in session.rows(f"SELECT dataset FROM {session.mining}.stored_datasets")]
    raise InputError(
        f"There is no dataset or file named {name!r}.{near_matches(name, names)} "
        "List datasets with `skybasket datasets`, or add one with `skybasket load`."
    )


def update(session: Session, dataset: Dataset, **values: Any) -> None:
    changes = ", ".join(f"{name} = ${name}" for name in values)
    session.execute(
        f"UPDATE {session.mining}.stored_datasets SET {changes} WHERE dataset_id = {dataset.dataset_id}", **values
    )


def remove(session: Session, dataset: Dataset) -> None:
    for table in TABLES:
        session.execute(f"DELETE FROM {session.mining}.stored_{table} WHERE dataset_id = {dataset.dataset_id}")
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
        return json.dumps(part, ensure_ascii=False) if splits or part.strip('"\\') == "(none)" else part

    return " / ".join(name(part) if part else "(none)" for part in parts)


def group_numbers(session: Session, dataset: Dataset) -> dict[Any, int]:
    """By their values, as JSON."""
    own = f"{session.mining}.stored_groups WHERE dataset_id = {dataset.dataset_id}"
    return dict(session.rows(f"SELECT group_values, group_id FROM {own}"))


def group_number(session: Session, dataset: Dataset, key: str) -> int:
    numbers = group_numbers(session, dataset) if dataset.group_columns else {}
    groups = {group_key(values): number for values, number in numbers.items()}
    if key not in groups:
        raise InputError(f"{dataset.dataset!r} has no group {key!r}.{near_matches(key, groups)}")
    return groups[key]


def item_rows(session: Session, dataset: Dataset) -> str:
    """A subquery of its `item_id`, `item` and `label`."""
    return f"(SELECT item_id, item, label FROM {session.mining}.stored_items WHERE dataset_id = {dataset.dataset_id})"


def ids_of(session: Session, dataset: Dataset, role: str) -> str:
    """A query of the `id` of each of its transactions, or of each of its items."""
    return f"SELECT {role} AS id FROM {session.mining}.stored_{role}s WHERE dataset_id = {dataset.dataset_id}"


def item_numbers(session: Session, dataset: Dataset, names: Sequence[str]) -> list[int]:
    """The numbers of the items with these ids or, failing that, labels."""
    return [
        resolve_item(session, item_rows(session, dataset), "item_id", name, repr(dataset.dataset)) for name in names
    ]


def resolve_item(session: Session, items: str, column: str, name: str, place: str) -> Any:
    """A column of the one row of `items` that a name means. An id wins over a label."""
    matches = session.rows(
        f"SELECT DISTINCT item, {column} FROM {items} WHERE $name IN (item, label) ORDER BY item <> $name, item",
        name=name,
    )
    if matches and (len(matches) == 1 or matches[0][0] == name):
        return matches[0][1]
    if matches:
        ids = ", ".join(repr(item) for item, _ in matches[:8])
        raise InputError(f"The label {name!r} belongs to {len(matches)} items ({ids}). Name one by its id.")
    close = session.rows(
        f"SELECT DISTINCT word FROM (SELECT unnest([item, label]) AS word FROM {items}) "
        "WHERE word IS NOT NULL ORDER BY "
        "contains(lower(word), lower($name)) DESC, jaro_winkler_similarity(lower(word), lower($name)) DESC LIMIT 50",
        name=name,
    )
    raise InputError(f"No item in {place} has the id or label {name!r}.{near_matches(name, (w for (w,) in close))}")
