"""Answers and lines that wait in memory, or in files."""

import pytest

from helpers import dense_lines, write_csv
from skybasket.mining import spool, tidlists


@pytest.mark.parametrize("held", [0, 300])
@pytest.mark.parametrize(("search", "options"), [("mine", {"top_k": 40}), ("rules", {"max_length": 3})])
def test_an_answer_is_the_same_wherever_it_waited(warehouse, monkeypatch, held, search, options):
    lines = [(*line, line[0] % 5) for line in dense_lines(100, 8)]
    warehouse.load(write_csv("d.csv", lines, ("transaction", "item", "utility", "shop")), group="shop")

    def answer():
        run = getattr(warehouse, search)("d", per_group=True, **options)
        return [vars(row) | {"run_id": None, "pattern_id": None} for row in run.patterns()]

    in_memory = answer()
    assert len(in_memory) >= 200
    monkeypatch.setattr(spool, "HELD_ITEMS", held)
    monkeypatch.setattr(tidlists, "HELD_LINES", held)
    assert answer() == in_memory
