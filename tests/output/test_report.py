"""The HTML report, in headless Chromium."""

import os
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from helpers import PAPER_LINES, program, shop_lines, write_csv

MARKUP = ['<img src=x onerror="window.hacked=1">', "</script><b>&amp;", "<a href='//x'>%{y} {{data}}"]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
        "disable-sync"
    )
    for flag in [*flags.split(), "window-size=1400,1200", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


def show(browser, run):
    """Open the report. Its policy forbids any request, and one would show in the log."""
    run.report("report.html")
    browser.get(Path("report.html").resolve().as_uri())
    assert browser.get_log("browser") == []
    return lambda selector: [e.get_attribute("textContent") for e in browser.find_elements("css selector", selector)]


def test_charts_table_and_parameters(browser, on_disk):
    texts = show(browser, on_disk.mine("paper", top_k=30))
    assert browser.execute_script("return scatter.data[1].y") == [37, 28, 25]
    assert browser.execute_script("return bars.data[0].x.slice(0, 4)") == [12, 10, 9, 6]
    assert "--top-k" in texts("#parameters dt")
    browser.find_element("id", "search").send_keys("f")
    rows = texts("#patterns tbody td.words")
    assert rows
    assert all("f" in row for row in rows)


def test_labels_with_markup_stay_text(browser, warehouse):
    lines = [(t, i, 5 + i, MARKUP[i], MARKUP[t]) for t in range(2) for i in range(3)]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "label", "shop")), MARKUP[1], group="shop")
    texts = show(browser, warehouse.mine(MARKUP[1], per_group=True))
    assert set(MARKUP) <= set(texts("#patterns td"))
    assert set(MARKUP) <= set(texts("#bars .bartext"))
    assert sorted(texts("#groups h3")) == sorted(MARKUP[:2])
    ActionChains(browser).move_to_element(browser.find_elements("css selector", "#scatter .point")[0]).perform()
    tooltip = WebDriverWait(browser, 20).until(lambda _: texts("#scatter .hovertext"))[0]
    assert all(label in tooltip for label in MARKUP)
    assert texts("main img, main a[href*='//x'], main b") == []
    assert browser.execute_script("return window.hacked") is None


def test_a_large_run_shows_its_best_and_says_so(browser, warehouse):
    texts = show(browser, warehouse.mine(write_csv("d.csv", [(1, i, 1) for i in range(14)]), min_utility=1))
    assert "best 2,000 of 16,383" in texts("#notes")[0]


def test_empty_runs_and_replaced_datasets(browser, on_disk):
    assert "No pattern qualifies" in show(browser, on_disk.mine("paper", min_utility=99))("#notes")[0]
    run = on_disk.mine("paper")
    on_disk.load(write_csv("more.csv", [("T8", item, 50) for item in "abde"]), "paper", append=True)
    show(browser, run)
    assert browser.execute_script("return bars.data[0].x.slice(0, 4)") == [12, 10, 9, 6]
    on_disk.load(write_csv("new.csv", PAPER_LINES[:3]), "paper", replace=True)
    assert "replaced" in show(browser, run)("#bars-hint")[0]


def test_bundles_come_with_their_evidence(browser, warehouse):
    sets = {tuple(MARKUP[:2]): 30, tuple(MARKUP): 30, ("x", "y"): 25}
    warehouse.load(write_csv("d.csv", shop_lines(sets)))
    run = warehouse.bundles("d", max_length=2, holdout="50%")
    texts, best = show(browser, run), run.patterns()[0]
    row = dict(zip(texts("#patterns th"), texts("#patterns td"), strict=False))
    assert (row["Add-ons"], row["Orders"], row["Held"]) == (MARKUP[2], str(best.support), "yes")
    assert row["Excess worth"] == f"{best.excess_utility:.2f}"
    assert "association" in texts("#notes")[0]
    assert browser.execute_script("return bars.data[0].x.slice(0, 2)") == [best.support] * 2  # Of the earlier half.
    assert "There is no bundle" in show(browser, warehouse.bundles("d", min_support=99))("#notes")[0]


def test_rules_are_a_table(browser, warehouse):
    texts = show(browser, warehouse.rules(write_csv("d.csv", shop_lines({tuple(MARKUP[:2]): 30}, noise=0))))
    assert (texts("#table-title"), set(texts("#patterns td.names"))) == (["Rules"], set(MARKUP[:2]))
