"""What DuckDB's reader would lose, repeat or misplace if it were left to itself."""

import csv
import io
import random
from pathlib import Path

import pandas as pd
import pytest

from helpers import stored_lines, workbook
from skybasket import InputError
from skybasket.loading.sources import delimited, odd_rows

ENDS = {"lf": ["\n"], "crlf": ["\r\n"], "cr": ["\r"], "mixed": ["\n", "\r\n", "\r"]}
ITEMS = ["a", "é", "a,b", 'say "hi"', 'x "y" z', "two\nlines", "two\r\nlines", "a\n\nb", "#c", "a\\", "NULL"]


def load(warehouse, text, encoding="utf-8", **options):
    Path("d.csv").write_bytes(text.encode(encoding))
    warehouse.load("d.csv", replace=True, **options)
    return stored_lines(warehouse, "d")


def rejects(warehouse):
    return [(row["line"], row["reason"]) for row in warehouse.sql("FROM mining.rejects ORDER BY line")]


def untidy_file(rng, ends, rows):
    """Its text, the order lines in it, and the line of each bad row."""
    texts, lines, bad = [f'"Orders,\nall"{ends[0]}', f"tid,item,utility,note{ends[0]}"], [], []
    line = 4
    for number in range(rows):
        item, kind = rng.choice(ITEMS), rng.choice(["sound"] * 8 + ["blank", "padded", "short", "long", "word"])
        cells = {"short": [number, item], "long": [number, item, 1, 5, ""], "word": [number, item, "n/a", ""]}
        csv.writer(row := io.StringIO(), lineterminator="\r\n").writerow(cells.get(kind, [number, item, 2, "x"]))
        text = {"blank": rng.choice([" ", ",,,", ",", ",,,,,,"]), "padded": f'{number},   "b,c" ,2,'}.get(kind)
        texts.append((text or row.getvalue()[:-2]) + rng.choice(ends) * rng.choice([1, 1, 1, 3]))
        bad += [line] * (kind in cells)
        lines += [(str(number), "b,c" if kind == "padded" else item, 2)] * (kind in ("sound", "padded"))
        line += len(io.StringIO(texts[-1], newline="").readlines())
    return "".join(texts), sorted(lines), bad


@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.quick
def test_every_row_is_loaded_or_named_by_its_line(warehouse, ends, encoding):
    text, lines, bad = untidy_file(random.Random(ends + encoding), ENDS[ends], 150)
    assert load(warehouse, text, encoding, skip_bad_rows=True) == lines
    assert [line for line, _ in rejects(warehouse)] == bad


@pytest.mark.parametrize("odd", ["{},a,1,5,", "", '{},a,1,"rush', '{},a,1,"x\ny"'])
def test_rows_keep_their_order_and_lines_across_duckdbs_buffers(warehouse, monkeypatch, odd):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 20_000)
    rows = [odd.format(n) if n % 101 == 50 else f'{n},"a",1,' for n in range(20_000)]
    load(warehouse, "tid,item,utility,note\n" + "\n".join(rows) + "\n", skip_bad_rows=True)
    kept = [str(n) for n in range(20_000) if n % 101 != 50 or odd.endswith('y"')]
    assert [
        row["id"] for row in warehouse.sql("SELECT transaction AS id FROM mining.stored_transactions ORDER BY tid")
    ] == kept
    bad = range(52, 20_002, 101) if odd.endswith((",", "rush")) else ()
    assert [line for line, _ in rejects(warehouse)] == list(bad)


@pytest.mark.parametrize("end", ["", "\n"])
def test_rows_after_a_quote_that_never_closes_are_kept(warehouse, end):
    text = f'tid,item,utility\n1,a,1\n2,"b,2\n3,c,3\n\n4,d,4{end}'
    assert load(warehouse, text, skip_bad_rows=True) == [("1", "a", 1), ("3", "c", 3), ("4", "d", 4)]
    assert rejects(warehouse) == [(3, "has a quote that is never closed")]


@pytest.mark.parametrize("closing", ["", '9,"z",1\n8,y,1\n'])
def test_a_quote_that_swallows_too_much_is_refused(warehouse, monkeypatch, closing):
    for module in (delimited, odd_rows):
        monkeypatch.setattr(module, "LONGEST_ROW", 20_000)
    with pytest.raises(InputError, match="never closed"):
        load(warehouse, 'tid,item,utility\n1,a,1\n2,"b,2\n' + "3,c,3\n" * 50_000 + closing, skip_bad_rows=True)


@pytest.mark.parametrize("item", ["\u200bé", "£5", "a\xadb", "×÷", "茶", "ß¼", "€"])
def test_ids_are_not_judged_as_prose(warehouse, item):
    text = f"item,tid,utility\nx{item},1,1\n"
    for encoding in ("utf-8", "utf-16", "cp1252"):
        if text.encode(encoding, "ignore").decode(encoding) == text and (item, encoding) != ("ß¼", "cp1252"):
            assert load(warehouse, text, encoding) == [("1", f"x{item}", 1)]


def test_text_in_two_encodings_is_refused(warehouse):
    Path("d.csv").write_bytes(("tid,item,utility\n" + "1,é,1\n" * 50_000).encode() + "2,é,1\n".encode("cp1252"))
    with pytest.raises(InputError, match="`encoding`"):
        warehouse.load("d.csv")


def test_control_characters_in_a_cell_are_only_text(warehouse):
    load(warehouse, "tid;item;utility\n1;a\x1fb;1,5\n2;a;\x011.5\n3;x\x1fy\n", skip_bad_rows=True)
    assert stored_lines(warehouse, "d") == [("1", "a\x1fb", 1.5)]
    assert [row["value"] for row in warehouse.sql("FROM mining.rejects ORDER BY line")] == ["\x011.5", "3;x\x1fy"]


def test_a_number_and_its_spelling_as_text_may_differ(warehouse):
    rows = [(1, "a", 1.234), (2, "a", "1.234"), (3, "a", "0,5")]
    header = ("tid", "item", "utility")
    for source in (workbook("d.xlsx", S=[header, *rows]), pd.DataFrame(rows, columns=header)):
        warehouse.load(source, "d", replace=True)
        assert [float(utility) for *_, utility in stored_lines(warehouse, "d")] == [1.234, 1234, 0.5]


@pytest.mark.parametrize("ends", ENDS)
def test_a_file_too_wide_for_duckdb_gives_the_same(warehouse, monkeypatch, ends):
    monkeypatch.setattr(delimited, "WIDEST", 3)
    text, lines, bad = untidy_file(random.Random(ends), ENDS[ends], 150)
    assert load(warehouse, text, skip_bad_rows=True) == lines
    assert [line for line, _ in rejects(warehouse)] == bad


def test_a_sheet_saved_with_all_its_columns(on_disk):
    text = "".join(row + "," * 16_381 + "\n" for row in ("tid,item,utility", "1,a,2", "1,b,3"))
    assert load(on_disk, text) == [("1", "a", 2), ("1", "b", 3)]


def test_a_backslash_in_a_name(warehouse):
    Path("a\\b[1].csv").write_text("tid,item,utility\n1,a,2\n")
    assert warehouse.load("a\\b[1].csv", "d").total_utility == 2


def test_a_padded_quote_in_a_column_that_is_not_read(warehouse):
    assert load(warehouse, 'tid,item,utility,note\n1,a,1, "rush\n2,b,2,x\n') == [("1", "a", 1), ("2", "b", 2)]


def test_stray_quotes_that_pass_for_pairs_are_named(warehouse):
    with pytest.raises(InputError, match="never closed"):
        load(warehouse, 'tid,item,utility,note\n1,7",1,"\n2,b,2,"x"\n')
