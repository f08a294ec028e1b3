"""Lays out patterns by their orders and what they earn. Places are percentages, from the top left corner."""

import itertools
import math
import string
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from skybasket.output.report.entries import Record

LAYERS = ("#c2570c", "#1f6fb2", "#2b8a66", "#6b5ca5")  # The last is also for all later ones.
OTHERS = "#8b98a8"
LOGARITHMIC = 30  # The ratio of the most orders to the fewest from which their axis is.
PIXELS = (2.9, 3.2)  # In one percent of a chart on a phone, across and down.
SIDES = ((9, -9), (-9, 9), (11, 3), (-9, -9), (9, 11), (0, -13), (-12, 0))  # Where a letter may be, from its dot.
CLEAR = 10  # Pixels from a letter to any other, and to the skyline's dots.
MOST_TICKS, MOST_TRIED = 5, 200
UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


class Axis:
    def __init__(self, values: Sequence[float], are_counts: bool) -> None:
        low, high = min(values), max(values)
        self.is_logarithmic = are_counts and high / low > LOGARITHMIC
        if self.is_logarithmic:
            steps = (1,) if high / low > 300 else (1, 3)
            ticks = [step * 10.0**power for power in range(12) for step in steps]
            self.values = [one for one in ticks if low / 1.3 <= one <= high * 1.3]
            self.low, self.high = math.log(low / 1.3), math.log(high * 1.3)
            return
        span = max((high - low) or abs(high) or 1, MOST_TICKS * are_counts)
        power = 10.0 ** math.floor(math.log10(span / MOST_TICKS))
        step = next(one * power for one in (1, 2, 5, 10) if span / (one * power) <= MOST_TICKS)
        middle = (low + high) / 2
        self.low, self.high = middle - 0.56 * span, middle + 0.56 * span
        ticks = [at * step for at in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        self.values = [one for one in ticks if one >= 0 or low < 0]

    def place(self, value: float) -> float:
        return round(100 * ((math.log(value) if self.is_logarithmic else value) - self.low) / (self.high - self.low), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        largest = 0 if self.is_logarithmic else max(map(abs, self.values))
        scale, unit = next((one for one in UNITS if largest >= 10 * one[0]), (1, ""))
        return [(self.place(one), f"{one / scale:z,.10g}{unit * bool(one)}") for one in self.values]


class Dot(NamedTuple):
    x: float
    y: float
    layer: int  # From 1. Zero if it is on none.
    mark: str = ""  # The letter by which a key names it,
    side: tuple[int, int] = SIDES[0]  # and where that is.

    @property
    def cells(self) -> dict[str, str]:
        colour = LAYERS[min(self.layer, len(LAYERS)) - 1] if self.layer else OTHERS
        place = {"x": f"{self.x:g}", "y": f"{self.y:g}", "dx": str(self.side[0]), "dy": str(self.side[1] + 4)}
        return place | {"mark": self.mark, "colour": colour, "r": "5" if self.layer else "4"}

    def pixel(self, side: tuple[int, int] = (0, 0)) -> tuple[float, float]:
        return self.x * PIXELS[0] + side[0], self.y * PIXELS[1] + side[1]


class Scatter:
    """`steps` are the patterns of the skyline, for a run that has no layers of its own. `dots` are beside `records`."""

    def __init__(self, records: Sequence[Record], steps: Collection[int]) -> None:
        self.across = Axis([one["support"] for one in records], are_counts=True)
        self.up = Axis([float(one["utility"]) for one in records], are_counts=False)
        self.dots = [
            Dot(
                self.across.place(one["support"]), round(100 - self.up.place(float(one["utility"])), 1),
                one["layer"] or int(one["pattern_id"] in steps),
            )
            for one in records
        ]  # fmt: skip
        layers = defaultdict(list)
        for at in sorted((at for at, dot in enumerate(self.dots) if dot.layer), key=self.dots.__getitem__):
            layers[self.dots[at].layer].append(at)
        self.layers = [layers[layer] for layer in sorted(layers)]
        self._letter()

    def _letter(self) -> None:
        """Each layer's ends first, then the others that have room for one beside them."""
        taken = {self.dots[at].pixel() for own in self.layers for at in own}
        sides: dict[int, tuple[int, int]] = {}
        candidates = dict.fromkeys(at for own in self.layers for at in (own[0], own[-1], *own))
        for at in itertools.islice(candidates, MOST_TRIED):
            pixel = self.dots[at].pixel
            free = (side for side in SIDES if all(math.dist(pixel(side), other) >= CLEAR for other in taken))
            if len(sides) < len(string.ascii_uppercase) and (side := next(free, None)):
                sides[at] = side
                taken.add(pixel(side))
        in_order = sorted(sides, key=lambda at: (self.dots[at].layer, self.dots[at].x))
        for at, letter in zip(in_order, string.ascii_uppercase, strict=False):
            self.dots[at] = self.dots[at]._replace(mark=letter, side=sides[at])

    @property
    def staircases(self) -> list[tuple[str, str]]:
        """Each layer's colour and SVG path."""
        found = []
        for own in self.layers:
            first, *rest = dict.fromkeys(self.dots[at][:2] for at in own)
            path = f"M{first[0]:g} {first[1]:g}" + "".join(f"V{y:g}H{x:g}" for x, y in rest)
            found.append((self.dots[own[0]].cells["colour"], path))
        return found

    @property
    def legend(self) -> list[tuple[str, str]]:
        """Colours and their meanings."""
        count = len(self.layers)
        names = [f"Layer {at}" + " and later" * (at == len(LAYERS) < count) for at in range(1, count + 1)]
        return [
            *zip(LAYERS, ["Skyline"] if count == 1 else names, strict=False),
            *[(OTHERS, "Other patterns")] * any(not dot.layer for dot in self.dots),
        ]
