"""What a notebook's user meets: frames in, and tables, frames and pictures out."""

from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import nbclient
import nbformat
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from helpers import PAPER_LINES, ROOT, shop_lines, write_csv
from skybasket import InputError

COLUMNS = ["transaction", "item", "utility"]
MARKUP = "<b>$5 & $6</b>\x01"


class Shown(HTMLParser):
    """An answer's table, as rows of texts."""

    def __init__(self, answer):
        super().__init__()
        self.rows, self.tags, self.text, self.in_cell = [], set(), "", False
        self.feed(answer._repr_html_())

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        self.rows += [[]] * (tag == "tr")
        if tag in ("td", "th"):
            self.in_cell = True
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.in_cell = False

    def handle_data(self, data):
        self.text += data
        if self.in_cell:
            self.rows[-1][-1] += data


@pytest.fixture
def frame():
    lines = pd.DataFrame(shop_lines({("x", MARKUP): 40}), columns=COLUMNS)
    return lines.assign(utility=0.07, date=pd.Timestamp("2025-01-01") + pd.to_timedelta(lines.transaction // 8, "D"))


def test_every_answer_is_a_table_with_a_length_and_becomes_a_frame(warehouse, frame):
    patterns = warehouse.mine(frame, name="d", top_k=30)
    answers = {
        "Items": patterns, "Bundle": warehouse.bundles("d"), "Suggest": warehouse.rules("d"),
        "Own support": warehouse.explain("d", ["x", MARKUP]), "Per 1,000": patterns.track(),
        "Change": warehouse.diff(warehouse.mine("d", top_k=1, exclude=MARKUP).run_id, patterns.run_id),
        "Hit rate": warehouse.backtest("d"), "Rest": warehouse.items("d"), "Why": warehouse.recommend("d", "x"),
    }  # fmt: skip
    for title, answer in answers.items():
        shown, rows = Shown(answer), list(answer)
        assert title in shown.rows[0]
        assert shown.tags <= {"div", "p", "b", "table", "thead", "tbody", "tr", "th", "td"}
        assert (f"of {len(rows):,} rows" in shown.text) == (len(shown.rows) - 1 < len(rows))
        assert "--" not in shown.text
        assert len(answer) == len(rows) == len(answer.to_pandas()) == len(answer.to_polars()) > 0
        first = rows[0] if isinstance(rows[0], dict) else vars(rows[0])
        assert answer.to_arrow().slice(0, 1).to_pylist() == [first]
    assert Shown(answers["Bundle"]).rows[1][1] == f"{MARKUP} + x"


def test_a_run_without_rows_is_still_a_run(on_disk):
    run = on_disk.mine("paper", min_utility=99)
    assert (len(run), list(run), bool(run), len(run.to_pandas(floats=True))) == (0, [], True, 0)
    assert "lower `min_utility`" in Shown(run).text
    assert "There is no pattern" in run.plot("skyline").svg
    with pytest.raises(InputError):
        on_disk.mine("paper", min_utility=1, max_patterns=2)
    assert "raise `max_patterns`" in Shown(on_disk.runs()[0]).text


def test_floats_on_request(warehouse, frame):
    run = warehouse.mine(frame, top_k=200)
    exact, floats = run.to_pandas(), run.to_pandas(floats=True)
    assert (type(exact.utility[0]), run.to_polars()["utility"].dtype) == (Decimal, pl.Decimal(38, 6))
    assert floats.utility.to_list() == run.to_polars(floats=True)["utility"].to_list() == [*map(float, exact.utility)]
    assert floats.nlargest(1, "utility").pattern_id.to_list() == [1]


@pytest.mark.parametrize("convert", [lambda one: one, pl.from_pandas, pa.table, lambda one: pa.table(one).to_reader()])
def test_searches_take_a_frame(warehouse, frame, convert):
    warehouse.load(frame, "loaded")
    for search in (warehouse.mine, warehouse.bundles, warehouse.rules):
        direct, loaded = search(convert(frame)), search("loaded")
        assert direct.to_arrow().drop_columns("run_id") == loaded.to_arrow().drop_columns("run_id")
        assert len(direct)


def test_a_frame_is_stored_once_and_replaces_no_other(warehouse, frame):
    first = warehouse.mine(frame)
    assert warehouse.mine(frame.copy(), reuse=True).run_id == first.run_id
    others = [warehouse.mine(frame.head(50)), warehouse.mine(frame, count=True), warehouse.mine([["a", "b"], ["a"]])]
    assert len({run.dataset for run in (first, *others)}) == len(warehouse.datasets()) == 4
    assert sum(one.support for one in first.track(limit=1)) == first.patterns()[0].support

    warehouse.mine(frame, name="mine")
    assert warehouse.mine(frame.head(50), name="mine").metadata["dataset_version"] == 2
    warehouse.load(frame, "loaded")
    warehouse.mine(write_csv("file.csv", PAPER_LINES))
    before = warehouse.datasets()
    for name in ("loaded", "file"):
        with pytest.raises(InputError, match="another `name`"):
            warehouse.mine(frame.head(50), name=name)
    assert warehouse.datasets() == before


def test_a_frames_advice_can_be_followed_and_its_report_has_a_plain_title(warehouse, frame):
    frame = frame.assign(shop="A")
    with pytest.raises(InputError, match="Give its lines again with group=COLUMN"):
        warehouse.mine(frame, by="shop")
    warehouse.mine(frame, by="shop", group="shop").report("r.html", limit=4)
    assert all(text in Path("r.html").read_text() for text in ("<h1>What earns most</h1>", "<code>run.export("))


def test_a_run_stands_for_its_id_in_its_own_database(warehouse, on_disk, frame):
    few, many, rules = on_disk.mine("paper", top_k=1), on_disk.mine("paper"), on_disk.rules("paper", min_support=2)
    assert len(on_disk.diff(few, many)) == 19
    assert on_disk.recommend("paper", "a", run=rules) == on_disk.recommend("paper", "a")
    with pytest.raises(InputError, match="another database"):
        on_disk.drop_runs([warehouse.mine(frame)])
    on_disk.mine("paper")
    assert (on_disk.prune(keep=1, spare=[few]), on_disk.drop_runs([few])) == ([many.run_id], [few.run_id])


def drawn(picture, tag):
    return ElementTree.fromstring(picture._repr_svg_()).findall(f".//{{*}}{tag}")


def test_pictures(warehouse):
    long = "An exceedingly long name for a desk " * 4 + "in oak"
    lines = [(1, long, -30, "A"), (1, MARKUP, 90, "A"), (2, "pen", 1, "B")]
    run = warehouse.mine(pd.DataFrame(lines, columns=[*COLUMNS, "shop"]), group="shop", per_group=True)
    picture = run.plot(group="A")
    assert long in " ".join(one.text for one in drawn(picture, "text"))
    bars = [(float(one.get("x")), float(one.get("width")), one.get("fill")) for one in drawn(picture, "rect")[1:]]
    assert bars == [(141, 375, "#1f6fb2"), (141, 250, "#1f6fb2"), (16, 125, "#b42318")]
    assert [len(drawn(run.plot("skyline", group=group), "circle")) for group in (None, "B")] == [3, 1]
    picture.save("bars.svg")
    assert Path("bars.svg").read_text() == picture.svg
    for mistake in (lambda: picture.save("bars.png"), lambda: run.plot("pie"), lambda: run.plot(group="C")):
        with pytest.raises(InputError):
            mistake()


def test_the_example_notebook_runs():
    notebook = nbformat.read(ROOT / "examples/bundles.ipynb", 4)
    nbclient.execute(notebook, cwd=".", timeout=280)
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())]
    assert shown.count("text/html") >= 6
    assert "image/svg+xml" in shown
    assert Path("bundles.html").exists()
