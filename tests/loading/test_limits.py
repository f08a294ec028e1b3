"""Small files that unpack to much are streamed or refused."""

import gzip
import json
from pathlib import Path

import pytest
import xlsxwriter

from helpers import stored_lines, workbook
from skybasket import InputError
from skybasket.loading.sources import json_lines
from skybasket.loading.sources.base import Reading
from skybasket.loading.sources.sparse_sheets import compacted
from skybasket.loading.sources.text import unpack

RECORDS = [{"tid": n, "item": "é]" * 30 + '"},{', "utility": 1.5} for n in range(50_000)]


@pytest.mark.parametrize(("start", "encoding"), [("[", "utf-8-sig"), ("[ ", "utf-8"), (" [", "utf-16")])
def test_a_json_array_may_be_one_long_line(warehouse, start, encoding):
    Path("d.json").write_text(start + json.dumps(RECORDS, ensure_ascii=False)[1:], encoding=encoding)
    assert warehouse.load("d.json").total_utility == 75_000


def test_a_json_array_is_read_through_a_window(warehouse, monkeypatch):
    monkeypatch.setattr(json_lines, "LONGEST_LINE", 300)
    Path("d.json").write_text(json.dumps(RECORDS[:500], indent=1))
    assert warehouse.load("d.json").transactions == 500
    Path("d.json").write_text(json.dumps([*RECORDS[:5], {"item": "x" * 1000}]))
    with pytest.raises(InputError, match="objects under"):
        warehouse.load("d.json", replace=True)


@pytest.mark.parametrize("end", ["", ",", ",]", "] [", "}]"])
def test_a_broken_json_array_loads_nothing(warehouse, end):
    Path("d.json").write_text(json.dumps(RECORDS[:2])[:-1] + end)
    with pytest.raises(InputError, match="at character"):
        warehouse.load("d.json", skip_bad_rows=True)


@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_a_huge_exponent_is_a_bad_row(warehouse, form):
    Path("d.json").write_text(form.format('{"tid": 1, "item": 1, "utility": 1e99999999999999999999}'))
    with pytest.raises(InputError, match="1 bad row"):
        warehouse.load("d.json")


@pytest.mark.parametrize("blank", ["\n", ",,\r\n", " \r"])
def test_endless_empty_lines_are_refused(warehouse, blank):
    Path("d.csv.gz").write_bytes(gzip.compress(f"tid,item,utility\n1,a,1\n{blank * 9_000_000}".encode()))
    with pytest.raises(InputError, match="empty lines, which is the limit"):
        warehouse.load("d.csv.gz")


def test_a_file_of_ragged_rows_is_refused_early(warehouse):
    Path("d.csv").write_text("tid,item,utility\n" + "1,a,1,5\n" * 300_000)
    with pytest.raises(InputError, match="line 2 has 4 cells where the header has 3: 1,a,1,5"):
        warehouse.load("d.csv", skip_bad_rows=True)


def test_a_stray_cell_does_not_make_a_huge_grid(warehouse, tmp_path):
    def grid(name):
        reading = Reading(tmp_path, print, len, 3)
        return compacted(unpack(name, reading), reading)

    rows = [("tid", "item", "utility"), (1, "a", 2)]
    assert grid(workbook("plain.xlsx", S=rows)).path == Path("plain.xlsx")
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        sheet.write("XFD1048576", " ")
    assert grid("d.xlsx")[1:] == ([0, 1, 1048575], [0, 1, 2, 16383])
    warehouse.load("d.xlsx")
    assert stored_lines(warehouse, "d") == [("1", "a", 2)]


def test_cells_scattered_past_the_limit_are_refused(warehouse):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        for number in range(6000):
            sheet.write(number, number, 1)
    with pytest.raises(InputError, match="limit"):
        warehouse.load("d.xlsx")
