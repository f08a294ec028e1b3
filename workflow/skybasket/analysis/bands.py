"""Sorts a scope's transactions into bands by their size, which is all that chance knows of them."""

import itertools
from typing import NamedTuple

import numpy as np

from skybasket.common import arrays
from skybasket.engine.records import BAND, PLACES, Array, Lines, Sample
from skybasket.store.scope import Scope
from skybasket.store.session import Session


class Banded(NamedTuple):
    samples: dict[int, Sample]  # By the number of each group that has lines.
    places: Array  # By tid: its place in its group's sample.
    has_guests: bool  # Whether customers were asked for, and some transaction has none.

    def transactions(self, group_id: int) -> int:
        return int(self.samples[group_id].bands["transactions"].sum())

    def placed(self, lines: Lines) -> Lines:
        return lines._replace(tids=self.places[lines.tids])


def banded(session: Session, scope: Scope, with_customers: bool = False) -> Banded:
    """Across levels, a transaction's size counts its items and none of their categories."""
    dataset, lines = scope.dataset, scope.unrolled.lines(session)
    sizes = session.temporary(session.sql("chance/sizes", lines=lines))
    table = session.arrow(session.sql("chance/bands", lines=lines, sizes=sizes))
    groups, bands = arrays.to_numpy(table["group_id"]), np.empty(len(table), BAND)
    for name in BAND.names or ():
        bands[name] = arrays.to_numpy(table[name])

    # Each band starts a word of its own. Places are first counted through all groups.
    counts, words = bands["transactions"], -(-bands["transactions"] // PLACES)
    starts = PLACES * np.concatenate(([0], np.cumsum(words)))
    tids = arrays.to_numpy(session.arrow(f"SELECT tid FROM {sizes} ORDER BY group_id, band")["tid"])
    own_starts = starts[:-1] - starts[np.searchsorted(groups, groups)]
    places = np.zeros(dataset.next_tid, np.int32)
    places[tids] = np.arange(len(tids)) + np.repeat(own_starts - (np.cumsum(counts) - counts), counts)

    customers = np.full(starts[-1], -1, np.int32)
    if with_customers and dataset.customers:
        table = session.arrow(session.sql("chance/customers", sizes=sizes, dataset_id=dataset.dataset_id))
        group, tid, first = map(arrays.to_numpy, table.columns)
        customers[starts[np.searchsorted(groups, group)] + places[tid]] = places[first]

    samples, edges = {}, [*np.flatnonzero(np.diff(groups, prepend=-1)).tolist(), len(groups)]
    for low, high in itertools.pairwise(edges):
        own = customers[starts[low] : starts[high]]
        own = np.where(own < 0, np.arange(len(own), dtype=np.int32), own) if own.max() >= 0 else own[:0]
        band_of = np.repeat(np.arange(high - low, dtype=np.int32), words[low:high])
        samples[int(groups[low])] = Sample(bands[low:high], band_of, own)
    return Banded(samples, places, with_customers and int((customers >= 0).sum()) < len(tids))
