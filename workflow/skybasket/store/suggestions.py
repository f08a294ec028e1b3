"""A run's rules, as baskets are served from them."""

from collections.abc import Sequence
from typing import Any

from skybasket.common import arrays
from skybasket.common.errors import InputError, near_matches
from skybasket.common.sqltext import literal
from skybasket.store.session import Session


class RuleBook:
    """The rules that serve a dataset, or a run's: for one group, or those that were learned without groups."""

    def __init__(self, session: Session, dataset: str, group: str | None, run: str | None) -> None:
        self.session = session
        among = "true" if run is None else f"r.run_id = ({_newest_with(session, run)})"
        newest = session.sql("inputs/rule_run", among=among)
        found = session.row(
            "SELECT own.* FROM (SELECT $dataset::VARCHAR AS dataset, $group::VARCHAR AS group_key) AS asked, "
            f"({newest}) AS own",
            dataset=dataset, group=group,
        )  # fmt: skip
        if not found and run is not None:
            which = "without groups" if group is None else f"for the group {group!r}"
            raise InputError(f"Run {run} has no rules of {dataset!r} {which}. List runs with `skybasket runs`.")
        if not found:
            raise _missing(session, dataset, group)
        self.run_id, self.group_id = found
        own = f"WHERE run_id = {self.run_id} AND group_id = {self.group_id}"
        self.items = f"(FROM {session.mining}.stored_rule_items {own})"
        self._rules = f"(FROM {session.mining}.stored_rules {own})"

    def codes(self, names: Sequence[str]) -> dict[str, list[int]]:
        """Of the items that have each name as their id or, failing that, as their label or as `show` prints it."""
        held = self.session.held(arrays.batch(given=arrays.texts(list(names))))
        return {
            name: codes
            for column in ("name", "label", "item")
            for name, codes in self.session.rows(
                f"SELECT given, list(code) FROM {held} JOIN {self.items} ON given = {column} GROUP BY given"
            )
        }

    def serve(self, baskets: Any, k: int) -> list[Any]:
        """For an Arrow batch of `basket` and `codes`: rows of the basket and a suggestion's fields, in order."""
        session = self.session
        return session.rows(
            f"WITH baskets AS (SELECT *, {self.group_id} AS group_id FROM {session.held(baskets)}), "
            f"rules AS {self._rules}, sellers AS {self.items} "
            f"FROM ({session.sql('stages/named_suggestions', combined='sum', k=k)}) ORDER BY basket, rank"
        )


def _newest_with(session: Session, run: str) -> str:
    """A query of the id of the asked dataset's run with that id or name."""
    return (
        f"SELECT max(run_id) FROM {session.mining}.runs WHERE dataset = asked.dataset AND mode = 'rules' "
        f"AND status = 'succeeded' AND {literal(run)} IN (run_id::VARCHAR, name)"
    )


def _missing(session: Session, dataset: str, group: str | None) -> InputError:
    found = session.rows(
        f"SELECT DISTINCT r.dataset, group_key FROM {session.mining}.runs AS r "
        f"JOIN {session.mining}.stored_run_groups USING (run_id) WHERE mode = 'rules' ORDER BY ALL"
    )
    keys = [key for name, key in found if name == dataset and key is not None]
    if group is None and keys:
        return InputError(f"The rules of {dataset!r} are for its groups. Name one with --group, such as {keys[0]!r}.")
    if keys:
        return InputError(f"No rules of {dataset!r} are for the group {group!r}.{near_matches(str(group), keys)}")
    if (dataset, None) in found:
        return InputError(f"The rules of {dataset!r} have no groups. Leave out --group, or find rules with --by.")
    return InputError(
        f"There are no rules of a dataset {dataset!r}.{near_matches(dataset, (name for name, _ in found))} "
        "Find some with `skybasket rules`."
    )
