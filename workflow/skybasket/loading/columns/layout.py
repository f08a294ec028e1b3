"""Which of a source's columns are read, and as what."""

from dataclasses import dataclass, field
from typing import NamedTuple

from skybasket.loading.columns.earning import Earning
from skybasket.loading.columns.exports import Export
from skybasket.loading.expressions.expression import Expression
from skybasket.loading.sources.base import Want
from skybasket.loading.sources.window import WindowColumns
from skybasket.loading.status_words import Kind

NUMBER_ROLES = ("quantity", "price", "utility", "cost")


class Hint(NamedTuple):
    """A column that takes no role, but tells something of the lines. Its kind is one of `names.HINTS`, or `money`."""

    kind: str
    position: int


class StatusColumn(NamedTuple):
    kind: Kind
    position: int
    is_filtered: bool  # --where names it, and so decides which lines are kept.


@dataclass
class Layout:
    """Each column has a staged name: its role, what it keeps, `other_N`, `number_N`, `hint_N` or `status_N`."""

    roles: dict[str, int]
    earning: Earning | None = None
    export: Export | None = None
    key: list[Expression] = field(default_factory=list)  # Makes the transaction's id, if no one column does.
    where: Expression | None = None
    groups: dict[str, Expression] = field(default_factory=dict)
    utility: Expression | None = None
    discount: Expression | None = None
    order_discount: Expression | None = None
    time: Expression | None = None  # If no one column is.
    mentioned: dict[str, int] = field(default_factory=dict)  # By their spelling in the expressions, in lower case.
    hints: dict[str, Hint] = field(default_factory=dict)
    statuses: dict[str, StatusColumn] = field(default_factory=dict)
    kept: dict[str, int] = field(default_factory=dict)  # `time`, `clock`, `customer`, `changed_at` and `level_N`.
    window: WindowColumns | None = None  # If plain columns tell which rows a sync needs.
    label_as_item: bool = False  # Where a row has no item.

    @property
    def amounts(self) -> list[Expression]:
        return [one for one in (self.utility, self.discount, self.order_discount) if one]

    @property
    def expressions(self) -> list[Expression]:
        return [one for one in (*self.key, self.where, *self.groups.values(), *self.amounts, self.time) if one]

    def wants(self) -> dict[str, Want]:
        wants = {
            role: Want(at, "number" if role in NUMBER_ROLES else "text", role == "label", role == "utility")
            for role, at in self.roles.items()
        }
        numbers = {name for expression in self.expressions for name in expression.possible_numbers()}
        for name, at in self.mentioned.items():
            if self.as_number(name) not in self.roles:
                wants[self.as_it_is(name)] = Want(at, "other")
                wants |= {self.as_number(name): Want(at, "number")} if name in numbers else {}
        wants |= {name: Want(at, "number", optional=True) for name, (_, at) in self.hints.items()}
        wants |= {name: Want(column.position, "any", optional=True) for name, column in self.statuses.items()}
        return wants | {name: Want(at, "any", optional=True) for name, at in self.kept.items()}

    def as_it_is(self, name: str) -> str:
        return f"other_{list(self.mentioned).index(name)}"

    def as_number(self, name: str) -> str:
        roles = (role for role in NUMBER_ROLES if self.roles.get(role) == self.mentioned[name])
        return next(roles, f"number_{list(self.mentioned).index(name)}")
