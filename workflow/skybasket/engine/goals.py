"""What a search looks for. A goal owns the floor, and turns the patterns that reach it into the answer."""

import threading
from collections.abc import Callable
from typing import Literal

import numpy as np

from skybasket.engine.memory import Budget
from skybasket.engine.patterns import Patterns, first_k, skyline_layers
from skybasket.engine.records import (
    FIXED,
    FLOOR,
    LOWEST,
    POINT,
    STAIRCASE,
    TOP_K,
    UMAX,
    Array,
    Floor,
    blank,
)

Sink = Callable[[Patterns, Array | None], None]  # Takes final patterns, with their skyline layers if any.

HELD_BYTES = 16 << 20  # Of tied skyline candidates, before the goal falls back to several passes.
POINTS_HELD = 1 << 20
MOST_ITEMS = 2_000_000_000  # In all patterns of an answer, unless more patterns are allowed.
LARGE_K, FLOOD, TRIAL_SHARE = 200_000, 3, 32


class TooManyPatterns(Exception):
    """The answer is certain to exceed the limit."""


class TooManyItems(TooManyPatterns):
    """Its patterns are so long that they would fill a disk all the same."""


def most_items(max_patterns: int) -> int:
    return max(100 * max_patterns, MOST_ITEMS)


def check_size(patterns: int, items: int, max_patterns: int) -> None:
    if patterns > max_patterns:
        raise TooManyPatterns
    if items > most_items(max_patterns):
        raise TooManyItems


def _floor(kind: int, levels: Array, k: int = 0, points: int = 0, layers: int = 0) -> Floor:
    return Floor(
        blank(FLOOR, kind=kind), np.zeros(1, np.int64), levels, np.empty(k, np.int64), blank(POINT, utility=LOWEST - 1),
        np.empty(0, np.int32), np.empty(points, POINT), np.empty(layers, np.int64),
    )  # fmt: skip


def fixed_floor(minimum: int) -> Floor:
    """One that no kernel raises."""
    return _floor(FIXED, np.array([minimum]))


class Goal:
    """Every pattern that reaches a fixed floor. Other goals build on this one."""

    count_only = False  # The kernels count patterns and write none.
    abandoned = False  # This pass is of no more use: executors end it early and call `finish`.

    def __init__(self, floor: Floor, sink: Sink) -> None:
        self.floor, self.sink = floor, sink
        self.lock = threading.Lock()

    def seed(self, utilities: Array, supports: Array) -> None:
        """Raise the floor, before the search, from distinct patterns that meet every constraint."""

    def take(self, patterns: Patterns) -> None:
        """Receive patterns that reached the floor. Any thread may call."""
        self.sink(patterns, None)

    def count(self, patterns: int, items: int) -> None:
        """Receive the number of patterns found, and of the items in them, while `count_only` is set."""

    def catch_up(self) -> None:
        """Raise the floor from the patterns taken, when they did not come from kernels that see this floor."""

    def finish(self, stopped: Array) -> bool:
        """Deliver the answer after a pass over the data. True if the goal needs another pass instead."""
        return False

    def levels(self, supports: Array) -> Array:
        return self.floor.levels[np.minimum(supports, len(self.floor.levels) - 1)]


class Threshold(Goal):
    def __init__(self, minimum: int, sink: Sink, counter: Callable[[int, int], None]) -> None:
        super().__init__(fixed_floor(minimum), sink)
        self.counter = counter

    def count(self, patterns: int, items: int) -> None:
        self.counter(patterns, items)


class _Collecting(Goal):
    """A goal that holds candidates until the search ends."""

    def __init__(self, floor: Floor, sink: Sink, budget: Budget) -> None:
        super().__init__(floor, sink)
        self.budget = budget
        self.batches: list[Patterns] = []
        self.held = self.held_bytes = 0

    def _hold(self, patterns: Patterns) -> None:
        self.batches.append(patterns)
        self.held += patterns.size
        self.held_bytes += patterns.nbytes
        self.budget.claim(3 * patterns.nbytes)  # Sifting copies them twice.

    def _release(self) -> Patterns:
        patterns = Patterns.join(self.batches)
        self.budget.release(3 * self.held_bytes)
        self.batches, self.held, self.held_bytes = [], 0, 0
        return patterns


class Maximal(_Collecting):
    def __init__(self, minimum: int, max_length: int, max_patterns: int, sink: Sink, budget: Budget) -> None:
        super().__init__(fixed_floor(minimum), sink, budget)
        self.max_length, self.allowance = max_length, max_patterns
        # No candidate has a valid one-item extension, so few lie inside another.
        self.most_candidates = max(2 * max_patterns, 2_000_000)

    def take(self, patterns: Patterns) -> None:
        with self.lock:
            self._hold(patterns)
            self.allowance -= int((patterns.lengths == self.max_length).sum())  # Surely maximal.
            if self.allowance < 0 or self.held > self.most_candidates:
                raise TooManyPatterns

    def finish(self, stopped: Array) -> bool:
        from skybasket.engine.kernels.maximal import outermost

        self.sink(outermost(self._release(), stopped), None)
        return False


class TopK(_Collecting):
    """The k best patterns.

    A large k may fill up again and again, from one large basket after another. Then the goal starts anew: it finds a
    small share of k, guesses the k-th utility from how theirs fall off, and searches from there. A guess that proves
    too high is lowered.
    """

    def __init__(self, k: int, sink: Sink, budget: Budget) -> None:
        super().__init__(_floor(TOP_K, np.array([LOWEST]), k=k), sink, budget)
        self.k = self.wanted = self.sift_at = k  # `k` is that of this pass.
        self.taken, self.guesses = 0, list[int]()  # Floors yet to try. The last is certain.

    def seed(self, utilities: Array, supports: Array) -> None:
        # The heap stays empty: the search finds these patterns again, and each must count once.
        if len(utilities) >= self.k:
            self.floor.levels[0] = max(self.floor.levels[0], np.partition(utilities, -self.k)[-self.k])

    def seed_from_basket(self, utilities: Array, min_length: int) -> None:
        """Raise the floor from the subsets of one transaction, given its utilities in rising order.

        Where no line loses money, each subset earns at least its share of this transaction. Without this
        seed, every large basket in turn would flood the heap with its own subsets.
        """
        losses = np.zeros(1, np.int64)  # The k smallest sums of utilities left out.
        for utility in utilities[: max(len(utilities) - min_length, 0)]:
            if len(losses) == self.k and utility >= losses[-1]:
                break
            losses = np.sort(np.concatenate((losses, losses + utility)), kind="stable")[: self.k]
        if len(utilities) >= min_length:
            self.seed(utilities.sum() - losses, losses)

    def take(self, patterns: Patterns) -> None:
        with self.lock:
            self._hold(patterns.where(patterns.utilities >= self.floor.levels[0]))
            if self.held >= self.sift_at:
                self._sift()
            self.taken += patterns.size
            self.abandoned = self.wanted >= LARGE_K and self.taken > FLOOD * self.wanted and not self.guesses

    def _sift(self) -> None:
        if self.held >= self.k:
            best, last, last_items = first_k(self._release(), self.k)
            self._hold(best)
            self.floor = self.floor._replace(last=last, last_items=last_items)
            self.sift_at = 2 * self.k

    def catch_up(self) -> None:
        self._sift()
        heap = np.sort(Patterns.join(self.batches).utilities)
        self.floor.heap[: len(heap)], self.floor.state["heap_size"] = heap, len(heap)
        self.floor.levels[0] = max(self.floor.levels[0], self.floor.last["utility"])

    def finish(self, stopped: Array) -> bool:
        if self.held > self.k:
            self._sift()
        found = self._release()
        if self.abandoned:
            self.guesses, self.k = [int(self.floor.levels[0])], max(self.wanted // TRIAL_SHARE, 1)
        elif self.k < self.wanted:
            utilities, [certain] = np.sort(found.utilities), self.guesses
            least, fall = int(utilities[0]), int(utilities[3 * found.size // 4] - utilities[0])
            # They fall by that much over two doublings, from a quarter of them to all. To k it is five more.
            self.guesses, self.k = (
                [*(g for g in (least - 3 * fall, least - 9 * fall) if g > certain), certain],
                self.wanted,
            )
        elif found.size < self.k and self.guesses[1:]:
            del self.guesses[0]
        else:
            self.sink(found, None)
            return False
        self.floor, self.sift_at, self.abandoned = _floor(TOP_K, np.array(self.guesses[:1]), k=self.k), self.k, False
        return True


class Skyline(_Collecting):
    """The first layers of the skyline, with all ties.

    One pass nearly always does. But free items can tie a point 2^40 times, and a later pattern may still
    dominate it. When ties pile up, the goal starts again and takes two passes a layer: a strict one that
    skips ties and only finds the layer's points, then one against that fixed floor, which lists them.
    """

    def __init__(
        self, layers: int, top_support: int, max_patterns: int, sink: Sink, budget: Budget, umax: bool = False
    ) -> None:
        self.layers, self.top_support, self.max_patterns = layers, top_support, max_patterns
        self.kind = UMAX if umax else STAIRCASE
        self.phase: Literal["single", "points", "count", "list"] = "single"
        self.depth = layers  # The layers that this pass looks at.
        self.known = np.empty(0, POINT)  # Points of real patterns, on the first `layers` layers so far.
        self.sift_at, self.counted, self.items = HELD_BYTES // 256, 0, 0
        super().__init__(self._new_floor(), sink, budget)

    def _new_floor(self) -> Floor:
        fixed, strict = self.phase in ("count", "list"), self.phase == "points"
        layer = skyline_layers(self.known["utility"], self.known["support"], self.depth)
        points, edge = self.known[layer > 0], self.known[layer == self.depth]
        room = max(min(self.depth * (self.top_support + 1) + 1, POINTS_HELD), len(points))
        levels = np.full(self.top_support + 1, LOWEST)
        floor = _floor(FIXED if fixed else self.kind, levels, points=room, layers=min(self.depth, POINTS_HELD))
        floor.points[: len(points)] = points
        floor.state["point_count"], floor.state["strict"] = len(points), strict
        levels[edge["support"] - 1] = edge["utility"] + 1
        levels[edge["support"]] = np.maximum(levels[edge["support"]], edge["utility"] + strict)
        levels[::-1] = np.maximum.accumulate(levels[::-1])
        return floor

    def _learn(self, utilities: Array, supports: Array) -> None:
        utility = np.concatenate((self.known["utility"], utilities))
        support = np.concatenate((self.known["support"], supports))
        inside = skyline_layers(utility, support, self.layers) > 0
        points = np.empty(np.count_nonzero(inside), POINT)
        points["support"], points["utility"] = support[inside], utility[inside]
        self.known = np.unique(points, return_counts=True)[0][::-1]  # Without counts, it imports `numpy.ma`.

    def seed(self, utilities: Array, supports: Array) -> None:
        self._learn(utilities, supports)
        self.floor = self._new_floor()

    def take(self, patterns: Patterns) -> None:
        if self.phase == "list":
            self._deliver(patterns)
            return
        with self.lock:
            self._hold(patterns)
            if self.held_bytes > self.sift_at:
                self._sift()
                self.abandoned |= self.phase == "single" and self.held_bytes > HELD_BYTES

    def count(self, patterns: int, items: int) -> None:
        with self.lock:
            self.counted, self.items = self.counted + patterns, self.items + items
            check_size(self.counted, self.items, self.max_patterns)

    def _sift(self) -> None:
        patterns = self._release()
        self._learn(patterns.utilities, patterns.supports)
        if self.phase == "single":
            self._hold(patterns.where(self._layers_of(patterns) > 0))
        self.sift_at = max(self.sift_at, 2 * self.held_bytes)

    def _layers_of(self, patterns: Patterns) -> Array:
        utilities = np.concatenate((patterns.utilities, self.known["utility"]))
        supports = np.concatenate((patterns.supports, self.known["support"]))
        return skyline_layers(utilities, supports, self.layers)[: patterns.size]

    def _deliver(self, patterns: Patterns) -> None:
        self.sink(patterns, self._layers_of(patterns))

    def catch_up(self) -> None:
        if self.phase in ("single", "points"):
            self._sift()
            self.floor = self._new_floor()

    def finish(self, stopped: Array) -> bool:
        if self.phase == "list":
            return False
        self._sift()
        patterns = self._release()
        if self.phase == "single" and not self.abandoned:
            self._deliver(patterns)
            return False
        if self.phase == "single":
            self.phase, self.depth = "points", 1
        elif self.phase == "points":
            self.phase = "count"
        elif self.depth < self.layers and self.floor.levels[0] > LOWEST:
            self.phase, self.depth = "points", self.depth + 1
        else:
            self.phase = "list"
        self.abandoned, self.count_only, self.counted, self.items = False, self.phase == "count", 0, 0
        self.floor = self._new_floor()
        return True
