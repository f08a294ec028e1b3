"""What a load was asked to do: the record that its first stage takes, and that each later one carries along."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from skybasket.common.errors import InputError
from skybasket.common.progress import Progress, silent
from skybasket.loading.sources import s3
from skybasket.loading.sources.base import File
from skybasket.loading.sources.origin import Origin, side_origin
from skybasket.loading.sources.window import Window
from skybasket.spec.options import ChangeOptions, ReadOptions
from skybasket.spec.values import text
from skybasket.store.datasets import Dataset
from skybasket.store.provenance import Provenance

# `refresh` replaces the dataset only if its data has changed. `follow` also insists on the same source.
Mode = Literal["create", "replace", "append", "upsert", "sync", "refresh", "follow"]
NOT_KEPT = "(not kept)"  # In place of a data frame, and of a query, whose text may hold a secret.


@dataclass(frozen=True)
class Request:
    origin: Origin
    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    mode: Mode = "create"
    progress: Progress = silent
    changing: ChangeOptions = field(default_factory=ChangeOptions)
    stored: Dataset | None = None  # The dataset that has this name now.
    window: Window | None = None  # What a sync reads, unless that is everything.
    guessed: frozenset[str] = frozenset()  # In a trial: the options that the user did not choose.
    unpacked: dict[str, File] = field(default_factory=dict)  # Trials share these, since a pipe is read only once.

    @property
    def adds(self) -> bool:
        return self.mode in ("append", "upsert", "sync")

    @property
    def corrects(self) -> bool:
        """Whether what the source says of a transaction takes the place of what is stored."""
        return self.mode in ("upsert", "sync")

    @property
    def files_may_overlap(self) -> bool:
        """Those of a sync are the whole truth together, as those of a first load are."""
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


def request_for(
    origin: Origin, name: str | None, options: ReadOptions, changing: ChangeOptions | None, progress: Progress
) -> Request:
    """Without `changing`, the dataset follows its source, as that of a search which is given files does."""
    mode = cast(Mode, next(iter(changing.modes), "create") if changing else "follow")
    if name is None:
        name = origin.content_name(options) if mode == "follow" and origin.is_in_memory else origin.default_name()
    if not (name := text(name, "name").strip()):
        raise InputError("--name must not be empty.")
    return Request(origin, name, options, mode, progress, changing or ChangeOptions())


def recorded(options: ReadOptions) -> dict[str, Any]:
    """Options as a dataset keeps them."""
    values = dict(sorted(options.given().items()))
    for name in values.keys() & {"profits", "catalog"}:
        origin = side_origin(values[name], None)
        is_file = isinstance(origin.source, list) and len(origin.source) == 1
        values[name] = s3.located(origin.source[0]) if is_file else origin.place.table or NOT_KEPT
    if options.taxonomy:
        values["taxonomy"] = os.path.realpath(options.taxonomy.expanduser())
    return values
