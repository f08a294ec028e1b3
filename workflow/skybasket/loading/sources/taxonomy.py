"""SPMF's taxonomy format: a `child,parent` pair a line."""

import os
import re
from pathlib import Path

import numpy as np

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.loading.sources.base import Reading
from skybasket.loading.sources.text import as_utf8, unpack
from skybasket.store.session import Session

MOST_ENTRIES = 20_000_000  # Items times depth.


class Taxonomy:
    def __init__(self, path: Path, reading: Reading) -> None:
        if os.path.isdir(given := os.path.expanduser(path)):
            raise InputError(f"--taxonomy takes a file, and {path} is a folder.")
        self.file = as_utf8(unpack(given, reading), reading)
        self.parents = self._read()
        self.categories = set(self.parents.values())
        self.items = [child for child in self.parents if child not in self.categories]
        self.depth = self._depth()
        if len(self.items) * self.depth > MOST_ENTRIES:
            raise InputError(f"In {self.file.name}, items times depth is past the limit of {MOST_ENTRIES:,}.")

    def _read(self) -> dict[str, str]:
        from skybasket.loading.sources.ragged import RaggedText

        name, parents = self.file.name, dict[str, str]()
        for line, flaw, cells in RaggedText(self.file).rows():
            pair = [cell for cell in (cell.strip().strip("\x1a") for cell in cells) if cell]
            is_header = not parents and [cell.lower() for cell in pair] == ["child", "parent"]
            if not flaw and (not pair or is_header or re.match("[#%@]", pair[0])):
                continue
            if flaw or len(pair) != 2:
                text = flaw.excerpt if flaw else ",".join(pair)
                raise InputError(f"Line {line} of {name} is not of the form child,parent: {text[:80]!r}.")
            if parents.setdefault(*pair) != pair[1]:
                raise InputError(
                    f"{name} gives {pair[0]!r} two parents: {parents[pair[0]]!r} and, on line {line}, {pair[1]!r}. "
                    "Keep one of them."
                )
        if not parents:
            raise InputError(f"{name} has no child,parent lines.")
        return parents

    def _depth(self) -> int:
        depths = dict.fromkeys(self.categories - self.parents.keys(), 0)
        for node in self.parents:
            chain: dict[str, None] = {}
            while node not in depths:
                if node in chain:
                    cycle = [*chain][[*chain].index(node) :][:10]
                    raise InputError(f"{self.file.name} has a cycle: {' > '.join(cycle)} > {node}. Break it.")
                chain[node] = None
                node = self.parents[node]
            depths |= {below: depths[node] + steps for steps, below in enumerate(reversed(chain), 1)}
        return max(depths.values())

    def listed(self, session: Session, depth: int) -> str:
        """A table of each item's `name` at each `level` down to `depth`, which is NULL where its branch has ended."""
        names: list[str | None] = []
        for item in self.items:
            path = [self.parents[item]]
            while path[-1] in self.parents:
                path.append(self.parents[path[-1]])
            names += [*reversed(path), *[None] * (depth - len(path))]
        items = arrays.texts([item for item in self.items for _ in range(depth)])
        levels = np.tile(np.arange(1, depth + 1, dtype=np.int32), len(self.items))
        return session.held(arrays.batch(item=items, level=levels, name=arrays.texts(names)))
