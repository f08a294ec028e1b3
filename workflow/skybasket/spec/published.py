"""The columns and the key of each kind of table that skybasket publishes."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from skybasket.spec.columns import KINDS, Column, ResultKind, columns_of
from skybasket.spec.figures import ItemFigures, RankingScore, TrackPoint


class Shape(NamedTuple):
    noun: str  # What a row is.
    columns: Sequence[Column]
    key: Sequence[str]
    stamp: str  # The column that tells how new the rows are.
    lead: str | None = None  # The number that a run's rows are ranked by.

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def shape_of_runs(kind: ResultKind) -> Shape:
    """Rows that have no id are numbered, best first."""
    if any(column.name == "pattern_id" for column in kind.columns):
        return Shape(kind.noun, kind.columns, ("run_id", "pattern_id"), "run_id", kind.lead)
    number = Column(f"{kind.noun}_id", "bigint", "Unique in its run")
    return Shape(kind.noun, [*kind.columns, number], ("run_id", number.name), "run_id", kind.lead)


def _shape_of_listing(noun: str, record: type) -> Shape:
    added = [
        Column("dataset", "text", "The dataset"),
        Column("dataset_version", "integer", "Its version"),
        Column("row_id", "bigint", "The row's place, from 1"),
    ]
    return Shape(noun, [*columns_of(record), *added], ("row_id",), "dataset_version")


LISTINGS = {
    record: _shape_of_listing(noun, record)
    for record, noun in {ItemFigures: "item", TrackPoint: "tracked figure", RankingScore: "ranking"}.items()
}
RUNS = Shape(
    "run",
    [
        Column("run_id", "integer", "The run"),
        Column("published_to", "name", "The table that has its rows"),
        Column("published_at", "time", "When it got them, in UTC"),
        Column("name", "text", "The run's name"),
        Column("dataset", "text", "Its dataset"),
        Column("dataset_version", "integer", "That dataset's version"),
        Column("mode", "text", "As in mining.runs"),
        Column("parameters", "text", "As JSON"),
        Column("details", "text", "As JSON"),
        Column("status", "text", "Always succeeded"),
        Column("started_at", "time", "In UTC"),
        Column("finished_at", "time", "In UTC"),
        Column("pattern_count", "bigint", "Its number of rows"),
        Column("software_version", "text", "skybasket's"),
    ],
    ("run_id", "published_to"),
    "run_id",
)


def nearest_shape(names: Collection[str]) -> Shape:
    """What a table with these columns holds. Releases and users add columns, so none need fit exactly."""
    shapes = [*map(shape_of_runs, KINDS.values()), *LISTINGS.values(), RUNS]
    return min(shapes, key=lambda shape: len(set(shape.names) ^ set(names)))
