"""What a dataset remembers of how it was read, so that a later load can read the same way or say that it would not."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from skybasket.common.wording import pasted, plain

AND_ALSO = "; and "  # Between the meanings of utility in batches that differ.
MoneyKind = Literal["revenue", "profit", "count", "as given"]


class Meaning(NamedTuple):
    """What utility is."""

    kind: MoneyKind
    formula: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.formula}"

    def is_among(self, others: Sequence[Meaning]) -> bool:
        return any(other.kind == self.kind and plain(other.formula) == plain(self.formula) for other in others)


class FileMark(NamedTuple):
    """A file whose rows have no ids to recognise them by. Its size and path show when it has only grown."""

    digest: str
    size: int | None = None
    path: str | None = None


class TimeProblem(NamedTuple):
    """Why a column with a usual name gave no times, and the sets of options of which one would mend that."""

    cause: str
    fixes: list[dict[str, Any]]

    @property
    def options(self) -> str:
        return " or ".join(map(pasted, self.fixes))

    def __str__(self) -> str:
        return f"{self.cause} Load again with --replace and {self.options}." if self.fixes else self.cause


class LatestChange(NamedTuple):
    """The latest value that a load has seen in the column that --changed-at names."""

    column: str
    value: str  # An ISO time, or a number.


@dataclass(frozen=True)
class Provenance:
    """A dataset of an earlier format lacks some of these."""

    options: dict[str, Any] | None = None  # Of its first load. None if an earlier format did not keep them.
    columns: dict[str, str] = field(default_factory=dict)  # By role.
    header: list[str] = field(default_factory=list)  # All columns of its first source.
    key_parts: int | None = None  # How many columns or expressions make a transaction's id.
    meanings: list[Meaning] = field(default_factory=list)
    has_batches: bool = False
    is_edited: bool = False  # It was synced or deleted from, so loading its source again might give other lines.
    latest_change: LatestChange | None = None
    files_without_ids: list[FileMark] = field(default_factory=list)
    # A small batch could not show the rest by itself.
    statuses: list[str] = field(default_factory=list)  # All that --status has said.
    has_only_returns: bool = False  # --where kept nothing else, so they were not made negative.
    order_columns: list[str] = field(default_factory=list)  # Those that are written on one line of each order.
    guest_ids: list[str] = field(default_factory=list)  # Customer ids that stand for nobody.
    refused_label: str | None = None  # A column that was found not to hold labels.
    time_problem: TimeProblem | None = None

    @property
    def utility_meaning(self) -> str | None:
        return AND_ALSO.join(map(str, self.meanings)) or None

    def to_json(self) -> str:
        records = {
            "meanings": [one._asdict() for one in self.meanings],
            "files_without_ids": [one._asdict() for one in self.files_without_ids],
            "time_problem": self.time_problem and self.time_problem._asdict(),
            "latest_change": self.latest_change and self.latest_change._asdict(),
        }
        return json.dumps(vars(self) | records)

    @classmethod
    def from_json(cls, text: str) -> Provenance:
        values = json.loads(text)
        values["meanings"] = [Meaning(**one) for one in values["meanings"]]
        values["files_without_ids"] = [FileMark(**one) for one in values["files_without_ids"]]
        values["time_problem"] = values["time_problem"] and TimeProblem(**values["time_problem"])
        if latest := values.get("latest_change"):
            values["latest_change"] = LatestChange(**latest)
        return cls(**values)
