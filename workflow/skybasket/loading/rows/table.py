"""Rows that are copied only if they must be."""

from skybasket.store.session import Session


class RawTable:
    """`name` is only a subquery until something must be changed or added."""

    def __init__(self, session: Session, query: str, parts: list[str]) -> None:
        """`parts` are the temporary tables that the query reads."""
        self.session, self.name, self.parts = session, f"({query})", parts

    @property
    def is_subquery(self) -> bool:
        return self.name.startswith("(")

    def writable(self) -> str:
        if self.is_subquery:
            self.name = self.session.temporary(f"FROM {self.name}")
            self.session.drop(*self.parts)
            self.parts = [self.name]
        return self.name

    def add(self, query: str, parts: list[str]) -> None:
        self.session.execute(f"INSERT INTO {self.writable()} BY NAME {query}")
        self.session.drop(*parts)
