"""Finds a source's columns, by the names that a user gave or else by their usual names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from skybasket.common.errors import InputError, near_matches
from skybasket.common.wording import plain
from skybasket.loading import syntax
from skybasket.loading.names import LIST_NAMES, plain_names, usual
from skybasket.loading.questions import Offer, offered
from skybasket.loading.sources.base import Source

FILE_NAME = "filename"  # Expressions see it as a column.


class Chooser:
    def __init__(
        self, names: Mapping[str, Sequence[str]], given: Mapping[str, str | None], flags: Mapping[str, str]
    ) -> None:
        self.given, self.flags = given, flags
        self.tiers = {
            role: [{plain(name)}] if (name := given.get(role)) else [plain_names(tier) for tier in tiers]
            for role, tiers in names.items()
        }

    def expect(self, role: str, texts: Iterable[str]) -> None:
        """Know the header also by these columns, and by those of these expressions."""
        for text in texts:
            self.tiers[role].append({plain(name) for name in (text, *syntax.names_in(text))})

    def score(self, cells: Sequence[str]) -> int:
        names = {form(cell) for cell in cells if len(cell) < 300 for form in (plain, usual)}
        return sum(any(tier & names for tier in tiers) for role, tiers in self.tiers.items() if role != "label")

    def candidates(self, source: Source, role: str, taken: Iterable[int] = ()) -> list[int]:
        if name := self.given.get(role):
            return named(source, name)
        taken = {*taken, *(at for other in self.given.values() if other for at in named(source, other))}
        found = (
            [at for at, name in enumerate(source.columns) if tier & {plain(name), usual(name)}]
            for tier in self.tiers[role]
        )
        return next((free for matches in found if (free := [at for at in matches if at not in taken])), [])

    def choose(self, source: Source, role: str) -> int:
        found, flag = self.candidates(source, role), self.flags.get(role, f"--{role}")
        if len(found) == 1:
            return found[0]
        if found:
            names = [source.columns[at] for at in found]
            fix = "Rename one of them" if len(set(names)) == 1 else f"Choose one with {flag}"
            raise InputError(
                f"{source.name} has {len(found)} columns that could be the {role}: {_listed(names)}. {fix}."
            )
        if name := self.given.get(role):
            raise no_column(source, name, flag)
        raise InputError(
            f"{source.name} has no column that is clearly the {role}. Name it with {flag}. {all_columns(source)}"
            + (self.other_shapes(source) if role in ("transaction", "item") else "")
        )

    def other_shapes(self, source: Source) -> str:
        if "transaction" not in self.tiers:
            return ""
        lists = [name for name in source.columns if plain(name) in plain_names(LIST_NAMES)]
        offers = [Offer({"item": name, "split": ",", "count": True}, "if that cell lists the items") for name in lists]
        offers = offers or [Offer({"item": "COLUMN", "split": ",", "count": True}, "if one cell lists the items")]
        offers += [
            Offer({"shape": "baskets"}, "if a row is a basket's items, with no header"),
            Offer({"shape": "matrix"}, "if a row is a basket, and each column an item"),
        ]
        return f"\nOr its rows are not order lines:\n{offered(offers)}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:60]) for name in names[:40]) + (", ..." if len(names) > 40 else "")


def all_columns(source: Source) -> str:
    return f"Its columns are {_listed(source.columns) or 'missing'}."


def no_column(source: Source, name: str, flag: str) -> InputError:
    return InputError(
        f"{source.name} has no column {name!r} for {flag}.{near_matches(name, source.columns)} {all_columns(source)}"
    )


def named(source: Source, name: str) -> list[int]:
    """The columns with exactly this name, or else with this name however it is spelled."""
    for same in (str.strip, plain):
        if found := [at for at, column in enumerate(source.columns) if same(column) == same(name) != ""]:
            return found
    return []


def named_once(source: Source, name: str) -> int | None:
    if len(found := named(source, name)) > 1:
        raise InputError(f"{source.name} has {len(found)} columns named {name!r}. Rename one of them.")
    return found[0] if found else None


def is_expression(source: Source, text: str) -> bool:
    """Whether an option's value is SQL. If not, it is a column's name, or a slip for one."""
    if text.strip() in source.columns or (named(source, text) and not re.search(r"^\s*-|\s-|-\s", text)):
        return False
    if re.fullmatch(r"[^\W\d][\w\s.#%]*(-\w+)?", text.strip()):
        names = syntax.names_in(text)
        return bool(names) and all(named(source, name) or name.lower() == FILE_NAME for name in names)
    return True
