"""SPMF's utility format, in and out."""

import random
from decimal import Decimal as D
from pathlib import Path

import pytest

from helpers import PAPER_LINES, stored_lines, write_csv
from skybasket import InputError

CLEAN = "0 5 4294967296:9.5:1 2.5 6\n5 7:1:4 -3\n"
LINES = [("1", "0", 1), ("1", "4294967296", 6), ("1", "5", D("2.5")), ("2", "5", 4), ("2", "7", -3)]


def load(warehouse, text, **options):
    Path("d.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    warehouse.load("d.txt", replace=True, **options)
    return stored_lines(warehouse, "d")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        "# columns: tid, item, utility\n% more\n\n" + CLEAN.replace("\n", "\n  \n#\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  ").replace(":", " : ").replace("\n", " \n "),
        CLEAN.replace("\n", ":1291163280\n"),
        CLEAN.replace(":9.5:", ":0:"),
        "4294967296 5 0 5:0:6 2 1 0.5\n7 5:0:-3 4",
    ],
)
@pytest.mark.quick
def test_forms(warehouse, text):
    assert load(warehouse, text) == LINES
    assert [row["utility"] for row in warehouse.sql("FROM mining.transaction_utility ORDER BY transaction")] == [
        D("9.5"),
        4,
    ]


def test_item_names_are_labels(warehouse):
    load(warehouse, "@CONVERTED_FROM_TEXT\n@ITEM=5=Tea: green = good\n@ITEM=7=\n" + CLEAN)
    assert {row["item"]: row["label"] for row in warehouse.sql("FROM mining.item_twu") if row["label"]} == {
        "5": "Tea: green = good"
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [("1 2:3:1", "2 items but 1"), ("1 2 3", "form"), ("1 2:3:1 x", "'x' is not a number")],
)
def test_a_bad_line_is_refused_or_skipped_whole(warehouse, line, message):
    with pytest.raises(InputError, match=f"line 3.*{message}"):
        load(warehouse, CLEAN + line)
    assert load(warehouse, CLEAN + line, skip_bad_rows=True) == LINES


def test_appended_files_continue_the_numbering_once(warehouse):
    load(warehouse, CLEAN)
    Path("more.txt").write_text("7:2:2\n")
    for _ in range(2):
        warehouse.load(["d.txt", "more.txt"], "d", append=True)
        assert stored_lines(warehouse, "d") == [*LINES, ("3", "7", 2)]


def test_appended_files_continue_after_a_gap(warehouse):
    load(warehouse, "1:1:1\n3:5:5\n1:7:7\n", where="item <> '3'")
    Path("more.txt").write_text("1:7:7\n")
    assert warehouse.load("more.txt", "d", append=True, where="true").transactions == 3


def test_datasets_export_and_load_again(warehouse):
    load(warehouse, "@ITEM=5=Tea\n7 5:0:-3 4.5\n")
    warehouse.export_dataset("d", "out.txt")
    assert Path("out.txt").read_text() == "@CONVERTED_FROM_TEXT\n@ITEM=5=Tea\n5 7:4.5:4.5 -3\n"
    warehouse.load(write_csv("paper.csv", PAPER_LINES))
    warehouse.export_dataset("paper", "out.txt")
    assert [(p.labels, p.utility) for p in warehouse.mine("out.txt", top_k=2).patterns()] == [
        (list("abde"), 37),
        (list("ade"), 31),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_fuzz_gives_results_or_clear_errors(warehouse, seed):
    rng = random.Random(seed)
    pieces = [
        b":",
        b" ",
        b"\t",
        b"\n",
        b"\r",
        b"-",
        b".",
        b",",
        b"e9",
        b"@ITEM=",
        b"#",
        b'"',
        b"\0",
        b"\xff",
        b"\x1e",
        b"\x01",
        b"9" * 25,
        b"nan",
        b"{",
        b"",
    ]
    for _ in range(25):
        data = bytearray(CLEAN.encode() * 2)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 3)] = rng.choice(pieces)
        try:
            lines = load(warehouse, bytes(data))
        except InputError as error:
            assert "d.txt" in str(error) or "too large" in str(error), data
            assert " Error: " not in str(error), data
        else:
            assert warehouse.datasets()[0]["total_utility"] == sum(utility for _, _, utility in lines), data


@pytest.mark.parametrize("seed", range(4))
def test_whole_numbers_are_read_as_any_other_file_is(warehouse, seed):
    """A comment sends the same text to SQL. Some of the texts have a flaw."""
    rng = random.Random(seed)
    flaws = ["007", "-", "1.5", "+2", "x", ":", " 5", "\t", "\r", "9" * 19, "-0", "\n", "\n\n", "  ", "3-"]

    def outcome(text):
        try:
            return load(warehouse, text, skip_bad_rows=True), warehouse.sql("FROM mining.rejects ORDER BY line")
        except InputError as error:
            return str(error)

    for _ in range(6):
        rows = [[(rng.randint(0, 12), rng.randint(-9, 10**9)) for _ in range(rng.randint(1, 4))] for _ in range(8)]
        end = rng.choice(["\n", "\r\n"])
        text = end.join(f"{' '.join(str(i) for i, _ in row)}:0:{' '.join(str(u) for _, u in row)}" for row in rows)
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice([*flaws, ""]) + text[at:]
        warehouse.sql("DROP SCHEMA IF EXISTS mining CASCADE")
        first = outcome(text)
        warehouse.sql("DROP SCHEMA IF EXISTS mining CASCADE")
        assert first == outcome(f"{text}{end}# the end"), text


def test_a_long_file_keeps_its_numbering_and_a_late_decimal(warehouse):
    text = "".join(f"{t % 7} 100:0:{t} 1\n" + "\n" * (t % 1000 == 0) for t in range(1, 60_001))
    whole = load(warehouse, text)
    assert whole == sorted(line for t in range(1, 60_001) for line in ((str(t), str(t % 7), t), (str(t), "100", 1)))
    assert load(warehouse, text + "5:0:0.5") == sorted([*whole, ("60001", "5", D("0.5"))])
