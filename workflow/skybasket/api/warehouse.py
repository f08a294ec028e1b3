"""A database's datasets and runs, as the Python API hands them out."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import duckdb

from skybasket.api.run import Run, published, written
from skybasket.common.background import meanwhile
from skybasket.common.errors import InputError
from skybasket.common.progress import Progress, silent
from skybasket.common.wording import flag
from skybasket.mining import kinds
from skybasket.spec import values
from skybasket.spec.options import (
    BacktestOptions,
    BundleOptions,
    ChangeOptions,
    ConnectOptions,
    DeleteOptions,
    ItemsOptions,
    MineOptions,
    PruneOptions,
    ReadOptions,
    RecommendOptions,
    RuleOptions,
    RunOptions,
    ScopeOptions,
    Selection,
    TableOptions,
    TargetOptions,
)
from skybasket.spec.values import baskets, file_path, ids, switch, text, texts
from skybasket.store import datasets, loads, runs, schema
from skybasket.store.database import Database, reported
from skybasket.store.scope import Scope

if TYPE_CHECKING:
    from skybasket.analysis.diff import Difference
    from skybasket.analysis.explain import Explanation
    from skybasket.analysis.listings import Listing
    from skybasket.analysis.track import Track
    from skybasket.loading.summary import LoadSummary
    from skybasket.spec.figures import ItemFigures, RankingScore
    from skybasket.store.compaction import Compaction
    from skybasket.store.deletion import Deletion

log = logging.getLogger(__name__)

Named = str | os.PathLike[str]
Orders = Any  # A dataset's name, or whatever `load` takes as its source.


class Warehouse:
    """Datasets and runs in one DuckDB database. Set `progress` to a function to follow long calls."""

    progress: Progress

    def __init__(self, options: ConnectOptions) -> None:
        self._database = Database(options)
        self.progress = silent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free DuckDB's idle threads. No file is held between calls, and a caller's connection stays open."""
        self._database.close()

    def lingering(self) -> AbstractContextManager[None]:
        """A block of calls that keep the file between them, which spares some checkpoints. It is still let go for a
        search that lasts."""
        return self._database.lingering()

    def load(self, source: Any = None, name: str | None = None, **options: Any) -> LoadSummary:
        """Store order lines as a dataset. The `options` are those of `TableOptions`, `ChangeOptions` and `ReadOptions`.

        `source` is a path, several paths, a pandas or Polars frame, an Arrow table or dataset, a DuckDB relation, or a
        list of baskets. Or give `table` or `query`, with `url` if they are in another database.

        For a dataset that exists, give one of these. `append` adds the transactions that it lacks. `upsert` also
        replaces those that have changed. `sync="3d"` makes its last days equal to the source's. `replace` starts
        again, and `refresh` does so only if the data has changed, so that its version stays and runs can be reused.
        """
        from skybasket.loading.pipeline import load
        from skybasket.loading.request import request_for
        from skybasket.loading.sources.origin import Origin

        reading = ReadOptions.of(options, TableOptions, ChangeOptions)
        origin = Origin(source, TableOptions.of(options, ReadOptions, ChangeOptions))
        changing = ChangeOptions.of(options, ReadOptions, TableOptions)
        return load(self._database, request_for(origin, name, reading, changing, self.progress))

    def delete(self, dataset: str, **options: Any) -> Deletion:
        """Remove transactions: by `transaction` id, by `customer`, from `before` a day, or all but `keep_days`.

        Their rejected rows go too. Finished runs stay as they are. Their bytes stay in the file until `compact`.
        """
        from skybasket.store.deletion import delete

        asked = DeleteOptions.of(options)
        with self._database.write(create=False) as session, session.transaction():
            return delete(session, datasets.require(session, dataset), asked)

    def compact(self) -> Compaction:
        """Rewrite the file with all that it holds, so that what was deleted is no longer in its bytes."""
        from skybasket.store.compaction import compact

        with reported():
            return compact(self._database)

    def mine(
        self,
        dataset: Orders,
        *,
        name: str | None = None,
        run_name: str | None = None,
        reuse: bool = False,
        **options: Any,
    ) -> Run:
        """Mine a dataset. Files or a data frame are loaded first, as `name`, if they are new or have changed.

        The `options` are those of `MineOptions` and, for those, of `ReadOptions`. With no mode, this finds the top 20.
        `run_name` then stands for the run wherever its id would. With `reuse`, a finished run of the same data and
        parameters is returned instead of making a new one.
        """
        mining, reading = MineOptions.of(options, ReadOptions), ReadOptions.of(options, MineOptions)
        return self._run("mine", dataset, name, reading, mining, run_name, reuse)

    def bundles(
        self,
        dataset: Orders,
        *,
        name: str | None = None,
        run_name: str | None = None,
        reuse: bool = False,
        **options: Any,
    ) -> Run:
        """Find distinct bundles that sell together more than baskets of their size explain, those worth most first.

        The `options` are those of `BundleOptions`. Files, frames, `name`, `run_name` and `reuse` are as in `mine`.
        """
        bundling, reading = BundleOptions.of(options, ReadOptions), ReadOptions.of(options, BundleOptions)
        return self._run("bundles", dataset, name, reading, bundling, run_name, reuse)

    def rules(
        self,
        dataset: Orders,
        *,
        name: str | None = None,
        run_name: str | None = None,
        reuse: bool = False,
        **options: Any,
    ) -> Run:
        """Find what to suggest to a basket that has some items. With `run_name="live"`, they serve `recommend`.

        The `options` are those of `RuleOptions`. Files, frames, `name`, `run_name` and `reuse` are as in `mine`.
        """
        ruling, reading = RuleOptions.of(options, ReadOptions), ReadOptions.of(options, RuleOptions)
        return self._run("rules", dataset, name, reading, ruling, run_name, reuse)

    def recommend(self, dataset: str, items: Any = (), *, output: Named | None = None, **options: Any) -> Any:
        """What to add to a basket of ids or labels, by the dataset's live or newest rules: a list of suggestions.

        For a list of baskets, a list of such lists. The `options` are those of `RecommendOptions`. `output` is a file
        to write one basket's suggestions to as well.
        """
        from skybasket.analysis.recommending import recommend

        asked = RecommendOptions.of(options | {"run": self._id(options.get("run"))})
        wanted, is_many = baskets(items, "items")
        if is_many and output:
            raise InputError("output is for the suggestions to one basket.")
        with self._database.read() as session:
            found = recommend(session, text(dataset, "dataset"), wanted, asked)
            return found if is_many else written(session, found[0], output)

    def backtest(
        self, dataset: Orders, *, name: str | None = None, output: Named | None = None, **options: Any
    ) -> Listing[RankingScore]:
        """Learn rules from the earlier transactions, and score their suggestions on the later ones beside baselines.

        The `options` are those of `BacktestOptions`. It stores no run. Its `notes` say how to read the figures.
        `output` and `table` are as in `items`.
        """
        from skybasket.mining.backtesting import backtest

        models = BacktestOptions, ReadOptions, TargetOptions
        asked, reading = BacktestOptions.of(options, *models), ReadOptions.of(options, *models)
        target = TargetOptions.of(options, *models)
        meanwhile(partial(self._prepare, asked))
        found = backtest(self._database, self._loaded(dataset, name, reading, "backtest"), asked, self.progress)
        with self._database.read() as session:
            written(session, found, output)
        return published(self._database, found, target)

    def _run(
        self,
        command: str,
        dataset: Orders,
        name: str | None,
        reading: ReadOptions,
        options: RunOptions,
        run_name: str | None,
        reuse: bool,
    ) -> Run:
        run_name = None if run_name is None else values.run_name(run_name, "run_name")
        if not switch(reuse, "reuse"):  # An earlier run may make the search needless.
            meanwhile(partial(self._prepare, options))
        loaded = self._loaded(dataset, name, reading, command)
        from skybasket.mining import runner

        return Run(self._database, *runner.run(self._database, loaded, options, self.progress, reuse, run_name))

    def _prepare(self, options: RunOptions) -> None:
        """Load a search while DuckDB works. Any sooner, its imports would only take turns with those of the load."""
        self._database.was_opened.wait(0.2)
        kinds.load_kernels(options)
        kinds.work_for(options)

    def _loaded(self, dataset: Orders, name: str | None, reading: ReadOptions, command: str) -> str:
        """The name of a dataset, or of the one that follows some files or a frame."""
        named = list(dataset) if isinstance(dataset, list | tuple) else [dataset]
        if dataset is None or not named:
            raise InputError(f"`{command}` takes a dataset's name, files or a data frame, not {dataset!r}.")
        first, for_files = named[0], [*reading.given(), *["name"] * bool(name)]
        if any(isinstance(one, str) and one == "-" for one in named):
            raise InputError(
                f"`{command}` cannot name standard input. Load it first with `skybasket load - --name NAME`."
            )
        if len(named) > 1 or not isinstance(first, str) or self._is_file(first, bool(for_files)):
            from skybasket.loading.pipeline import load
            from skybasket.loading.request import request_for
            from skybasket.loading.sources.origin import Origin

            summary = load(self._database, request_for(Origin(dataset), name, reading, None, self.progress))
            if summary.changed:
                log.info("%s", summary)
            return summary.dataset
        if for_files:
            with self._database.read() as session:
                datasets.require(session, first)
            raise InputError(
                f"{flag(for_files[0])} is for reading a file, and {first!r} is already a dataset. "
                "Load it again with that option."
            )
        return first

    def _is_file(self, name: str, has_options: bool) -> bool:
        """Text names a file if one exists. If a dataset has that very name too, it means the dataset, unless
        that came from this file and loading it again would lose no option."""
        if name.startswith("s3://"):
            return True
        if not os.path.exists(os.path.expanduser(name)):
            return False
        if not self._database.exists():
            return True
        with self._database.read() as session:
            found = datasets.find(session, name)
        if found is None:
            return True
        is_unchanged = not (found.provenance.has_batches or found.provenance.is_edited)
        is_its_file = found.source == os.path.realpath(name) and is_unchanged
        return is_its_file and (has_options or found.provenance.options == {})

    def datasets(self) -> list[dict[str, Any]]:
        with self._database.read() as session:
            return session.records(f"FROM {session.mining}.datasets ORDER BY dataset")

    def loads(self, dataset: str | None = None, limit: int | None = None) -> list[dict[str, Any]]:
        """The rows of `mining.loads`, newest first: one for each load and deletion."""
        name, limit = None if dataset is None else text(dataset, "dataset"), Selection(limit).limit
        with self._database.read() as session:
            return loads.select(session, name, limit)

    def runs(self, dataset: str | None = None, limit: int | None = None) -> list[Run]:
        """Runs, newest first."""
        name, limit = None if dataset is None else text(dataset, "dataset"), Selection(limit).limit
        with self._database.read() as session:
            found = runs.select(session, "$dataset IS NULL OR dataset = $dataset", limit, dataset=name)
        return [Run(self._database, run) for run in found]

    def run(self, which: int | str | None = None, *, but_rules: bool = False) -> Run:
        """A run by its id or name, or the newest succeeded one of a dataset or of all. `but_rules` skips rules."""
        with self._database.read() as session:
            return Run(self._database, runs.require(session, which, but_rules))

    def _id(self, which: Any) -> Any:
        """A run stands for its id, unless that is another run's here."""
        if not isinstance(which, Run):
            return which
        if self.run(which.run_id).metadata["started_at"] != which.metadata["started_at"]:
            raise InputError(f"Run {which.run_id} of {which.dataset!r} belongs to another database.")
        return which.run_id

    def explain(
        self, dataset: str, items: str | Sequence[str], *, group: str | None = None, limit: int | None = 10,
        **options: Any,
    ) -> Explanation:  # fmt: skip
        """What an itemset earns and why, with the `limit` transactions in which it earns most.

        The `options` are those of `ScopeOptions`.
        """
        from skybasket.analysis.explain import explain

        names, selection, asked = texts(items, "items"), Selection(limit, group=group), ScopeOptions.of(options)
        with self._database.read() as session:
            scope = Scope.asked(session, datasets.require(session, dataset), asked, group=selection.group)
            return explain(session, scope, names, selection.limit)

    def items(self, dataset: str, *, output: Named | None = None, **options: Any) -> Listing[ItemFigures]:
        """What each item earns, and what the rest of its transactions earn. The `options` are those of `ItemsOptions`.

        `output` is a file to write the rows to as well, and `table` a table, with the other `TargetOptions`.
        """
        from skybasket.analysis.item_figures import item_figures

        asked, target = ItemsOptions.of(options, TargetOptions), TargetOptions.of(options, ItemsOptions)
        with self._database.read() as session:
            scope = Scope.asked(session, datasets.require(session, dataset), asked)
            found = written(session, item_figures(session, scope, asked).of(scope.dataset), output)
        return published(self._database, found, target)

    def track(self, run: Run | int | str | None = None, **options: Any) -> Track:
        """`Run.track`, for a run's id, or the newest run of a dataset or of all."""
        return (run if isinstance(run, Run) else self.run(run, but_rules=True)).track(**options)

    def diff(self, before: Run | int | str, after: Run | int | str, limit: int | None = None) -> Difference:
        """The patterns that are new, gone, changed or off the list from one run to another."""
        from skybasket.analysis.diff import compare

        both = self._id(before), self._id(after)
        with self._database.read() as session:
            first, second = (runs.require(session, which, but_rules=True) for which in both)
            return compare(session, first, second, Selection(limit).limit)

    def export_dataset(self, dataset: str, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write a dataset's merged lines, in SPMF's input format or any other that `Run.export` has."""
        from skybasket.output import export
        from skybasket.output.target import replacing

        target = file_path(path, "path")
        format = export.format_for(target, format)
        with self._database.read() as session, replacing(target, datasets.input_files(session)) as draft:
            export.write_lines(session, datasets.require(session, dataset), draft, format)

    def sql(self, query: str) -> list[dict[str, Any]]:
        """Run SQL, and return the last statement's rows. Queries alone open the file read-only."""
        try:
            statements = duckdb.extract_statements(text(query, "query"))
            reads = all(one.type == duckdb.StatementType.SELECT for one in statements)
            if reads and not self._database.exists():
                raise InputError(
                    f"There is no database {self._database.path}. Name one with --db, or load a dataset first."
                )
            # Other statements see an old store as it is, so that they can clear the way for its upgrade.
            with self._database.read(or_empty=False) if reads else self._database.open(write=True) as session:
                if not reads:
                    schema.revision_of(session)
                rows = session.records(query)
                if not reads and self._database.borrowed is None and session.has_open_transaction():
                    session.execute("ROLLBACK")
                    raise InputError("The transaction was never committed, so it was rolled back. End it with COMMIT.")
        except duckdb.Error as error:
            raise InputError(str(error)) from None
        if not reads:
            self._database.close()  # The statements may have attached other files or changed settings.
        return rows

    def drop(self, dataset: str, *, with_runs: bool = False) -> list[int]:
        """Remove a dataset. Its runs stay readable, unless `with_runs`. Returns the runs removed."""
        name, with_runs = text(dataset, "dataset"), switch(with_runs, "with_runs")
        with self._database.write(create=False) as session, session.transaction():
            found = runs.select(session, "dataset = $name AND status <> 'running'", name=name) if with_runs else []
            if not found or datasets.find(session, name):
                datasets.remove(session, datasets.require(session, name))
                loads.forget(session, name)
            return runs.remove(session, found)

    def drop_runs(self, run_ids: Sequence[Run | int | str]) -> list[int]:
        named = list(map(self._id, ids(run_ids, "run_ids")))
        with self._database.write(create=False) as session, session.transaction():
            found = [runs.require(session, which) for which in named]
            for which, run in zip(named, found, strict=True):
                if isinstance(which, str) and which not in (str(run["run_id"]), run["name"]):
                    raise InputError(f"{which!r} is a dataset, not a run. Name the run to drop by its id or name.")
            return runs.remove(session, found)

    def prune(self, *, spare: Sequence[Run | int | str] = (), **options: Any) -> list[int]:
        """Remove the finished runs that are not among their dataset's `keep` newest succeeded ones or later, and that
        are `older_than_days`. A dataset's newest succeeded run always stays, as do the newest with each name, and
        those to `spare`."""
        pruning, spare = PruneOptions.of(options), list(map(self._id, ids(spare, "spare")))
        with self._database.write(create=False) as session, session.transaction():
            old = runs.outdated(session, pruning.keep or 1, pruning.older_than_days or 0, pruning.dataset)
            return runs.remove(session, [run for run in old if run["run_id"] not in spare])

    def migrate(self) -> tuple[str | None, str]:
        """Create or upgrade the store, as every call does when it must. Returns the revisions before and after."""
        with self._database.open(write=True) as session:
            return schema.bring_up_to_date(session), schema.revisions()[-1]
