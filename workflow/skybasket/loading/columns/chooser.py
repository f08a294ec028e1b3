"""Finds a source's columns, by the names that a user gave or else by their usual names."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set

from skybasket.common.errors import InputError, near_matches
from skybasket.common.wording import flag, plain
from skybasket.loading.columns import exports
from skybasket.loading.expressions import syntax
from skybasket.loading.names import plain_names, usual
from skybasket.loading.questions import EARNING, ORDER, PRODUCT, Doubt, Offer, Question
from skybasket.loading.sources.base import SURE, Source, is_blank

FILE_NAME = "filename"  # Expressions see it as a column.
SUBJECTS = {"transaction": ORDER, "item": PRODUCT}  # Any other role has to do with money.
Names = Mapping[str, Sequence[str]]


class Chooser:
    """`names` has each role's names in tiers, and `options` the option that names a role, if it is called otherwise."""

    def __init__(self, names: Names, given: Mapping[str, str | None], options: Mapping[str, str]) -> None:
        self.given, self.options = given, options
        self.tiers: dict[str, list[Set[str]]] = {
            role: [{plain(name)}] if (name := given.get(role)) else [plain_names(tier) for tier in tiers]
            for role, tiers in names.items()
        }

    def prefer(self, role: str, name: str | None) -> None:
        if name and not self.given.get(role):
            self.tiers[role].insert(0, {plain(name)})

    def expect(self, role: str, texts: Iterable[str]) -> None:
        """Know the header also by these columns, and by those of these expressions."""
        for text in texts:
            self.tiers[role].append({plain(name) for name in (text, *syntax.names_in(text))})

    def score(self, cells: Sequence[str]) -> int:
        """How many roles a row would fill as the header."""
        cells = [cell for cell in cells if len(cell) < 300]
        names = {form(cell) for cell in cells for form in (plain, usual)}
        roles = sum(any(tier & names for tier in tiers) for role, tiers in self.tiers.items() if role != "label")
        return max(roles, SURE) if roles and exports.export_with(cells) else roles

    def candidates(self, source: Source, role: str, taken: Iterable[int] = ()) -> list[int]:
        """The columns with the likeliest name. One that is empty at the top counts only for want of any other."""
        if name := self.given.get(role):
            return named(source, name)
        taken = {*taken, *(at for other in self.given.values() if other for at in named(source, other))}
        known = exports.column_for(source.columns, role) if "transaction" in self.tiers else None
        if known is not None and known not in taken:
            return [known]
        spellings = [(at, {plain(name), usual(name)}) for at, name in enumerate(source.columns) if at not in taken]
        tiers = [[at for at, own in spellings if tier & own] for tier in self.tiers[role]]
        filled = [[at for at in tier if role == "label" or not is_empty(source, at)] for tier in tiers]
        return next(filter(None, [*filled, *tiers]), [])

    def choose(self, source: Source, role: str) -> int:
        found, option = self.candidates(source, role), self.options.get(role, role)
        if len(found) == 1:
            return found[0]
        if found:
            names = [source.columns[at] for at in found]
            cause = f"{source.name} has {len(found)} columns that could be the {role}: {_listed(names)}."
            if len(set(names)) == 1:
                raise InputError(f"{cause} Rename one of them.")
            # An id that differs in every row may be the line's own.
            found.sort(key=lambda at: len({str(row[at]) for row in source.head}) == len(source.head))
            offers = [Offer({option: source.columns[at]}, is_guess=True) for at in found]
            raise Question(Doubt(SUBJECTS.get(role, EARNING), f"{cause} Choose one with {flag(option)}.", offers))
        if name := self.given.get(role):
            raise no_column(source, name, flag(option))
        raise InputError(
            f"{source.name} has no column that is clearly the {role}. Name it with {flag(option)}. "
            + all_columns(source)
        )


class MissingColumns(Question):
    """No name says which columns play some roles. Offers for the first can only come from the source's values."""

    def __init__(self, source: Source, chooser: Chooser, roles: Sequence[str]) -> None:
        self.source, self.chooser, self.roles = source, chooser, roles
        fixes = {"utility": "--utility, or --quantity with --price or --profits"}
        cause = (
            f"{source.name} has no column that is clearly the {' or the '.join(roles)}, so nothing was loaded. "
            f"Give {' and '.join(fixes.get(role, flag(role)) for role in roles)}. {all_columns(source)}"
        )
        super().__init__(Doubt(SUBJECTS.get(roles[0], EARNING), cause))


def is_empty(source: Source, at: int) -> bool:
    return bool(source.head) and is_blank(row[at] for row in source.head)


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
