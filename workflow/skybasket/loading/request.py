"""What a load was asked to do: the record that its first stage takes, and that each later one carries along."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any, Literal

from skybasket.common.errors import InputError
from skybasket.common.progress import Progress, silent
from skybasket.loading.sources.base import File
from skybasket.loading.sources.origin import Origin, side_origin
from skybasket.spec.options import ReadOptions
from skybasket.spec.values import text
from skybasket.store.datasets import Dataset
from skybasket.store.provenance import Provenance

# `refresh` replaces the dataset only if its data has changed. `follow` also insists on the same source.
Mode = Literal["create", "replace", "append", "upsert", "refresh", "follow"]


@dataclass(frozen=True)
class Request:
    origin: Origin
    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    mode: Mode = "create"
    progress: Progress = silent
    stored: Dataset | None = None  # The dataset that has this name now.
    guessed: frozenset[str] = frozenset()  # In a trial: the options that the user did not choose.
    unpacked: dict[str, File] = field(default_factory=dict)  # Trials share these, since a pipe is read only once.

    @property
    def adds(self) -> bool:
        return self.mode in ("append", "upsert")

    @property
    def base(self) -> Dataset | None:
        """The dataset that the lines are compared with."""
        return None if self.mode in ("create", "replace") else self.stored

    @property
    def continued(self) -> Dataset | None:
        """The dataset that the lines are added to."""
        return self.stored if self.adds else None

    @property
    def remembered(self) -> Provenance:
        """How the earlier lines were read, if there are any."""
        return self.continued.provenance if self.continued else Provenance()

    @property
    def statuses(self) -> list[str]:
        """All that --status has said, the latest last."""
        earlier = [one for one in self.remembered.statuses if one not in self.options.status]
        return [*earlier, *self.options.status]

    def chose(self, option: str) -> bool:
        """Whether the user gave an option. Then it is obeyed, and the checks add at most a note."""
        return bool(getattr(self.options, option)) and option not in self.guessed


def request_for(origin: Origin, name: str | None, options: ReadOptions, mode: Mode, progress: Progress) -> Request:
    if name is None:
        name = origin.content_name(options) if mode == "follow" and origin.is_in_memory else origin.default_name()
    if not (name := text(name, "name").strip()):
        raise InputError("--name must not be empty.")
    return Request(origin, name, options, mode, progress)


def recorded(options: ReadOptions) -> dict[str, Any] | None:
    """Options as a dataset keeps them, or None if they hold a data frame and so cannot be given again."""
    values = dict(sorted(options.given().items()))
    for name in values.keys() & {"profits", "catalog"}:
        origin = side_origin(values[name], None)
        if not origin.place.table and not (isinstance(origin.source, list) and len(origin.source) == 1):
            return None
        values[name] = origin.place.table or os.path.realpath(origin.source[0])
    if options.taxonomy:
        values["taxonomy"] = os.path.realpath(options.taxonomy.expanduser())
    return values
