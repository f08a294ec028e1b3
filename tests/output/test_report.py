"""The HTML report, in headless Chromium and Firefox."""

import base64
import io
import os
import re
import shlex
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pypdf
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import skybasket
from helpers import PAPER_LINES, cli, cli_json, dense_lines, program, shop_lines, wait_until, write_csv
from skybasket.example.groceries import write_example
from skybasket.output.report import page as page_module
from skybasket.output.report.vocabulary import CRITERIA
from skybasket.spec.options import AnswerOptions, ChoiceOptions, KeptOptions

MARKUP = ['<img src=x onerror="window.hacked=1">', "</script><b>&amp;", "<a href='//x'>{name} {{ 1 }} $&"]
NAMES = "tbody summary b"
AMOUNTS = (("a", 3), ("b", 1))


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
        "disable-sync"
    )
    for flag in [*flags.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Page:
    def __init__(self, driver):
        self.driver = driver
        driver.set_window_size(1300, 1000)

    def open(self, run, scripts=True, **options):
        """Without `scripts`, as a mail program shows it. Any request would break its policy, and show in the log."""
        run.report(path := Path("report.html"), **options)
        if not scripts:
            path.write_text(re.sub(r"(?s)<script.*?</script>", "", path.read_text()))
        self.driver.get(path.resolve().as_uri())
        if scripts and len(run):
            WebDriverWait(self.driver, 30, 0.02).until(lambda _: self.find("#search").is_displayed())
        assert self.driver.name == "firefox" or self.driver.get_log("browser") == []
        return self

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, value):
        """Of those that are not hidden, though they may be in a closed row."""
        found = "[...document.querySelectorAll(arguments[0])]"
        script = f"return {found}.filter(e => (e.closest('tr, a') ?? e).checkVisibility()).map(e => {value})"
        return self.driver.execute_script(script, selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent.trim()")

    def text(self, selector):
        return " ".join(" ".join(self.texts(selector)).split())

    def column(self, title):
        return self.texts(f"tbody td:nth-child({self.texts('th').index(title) + 1})")

    def search(self, query):
        script = "search.value = arguments[0]; search.dispatchEvent(new Event('input'))"
        self.driver.execute_script(script, query)
        return self.texts(NAMES)

    def pick(self, group):
        Select(self.find("#group")).select_by_visible_text(group)


@pytest.fixture(scope="module")
def page():
    with chromium() as driver:
        yield Page(driver)


@pytest.fixture(scope="module")
def in_firefox():
    with firefox() as driver:
        yield Page(driver)


@pytest.fixture(params=["page", "in_firefox"], ids=["chromium", "firefox"])
def any_page(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A run of each kind on the example."""
    folder = tmp_path_factory.mktemp("shop")
    with open(folder / "groceries.csv", "w", newline="") as file:
        write_example(file)
    warehouse = skybasket.connect(":memory:")
    warehouse.load(folder / "groceries.csv", group="Store")
    return {
        "bundles": warehouse.bundles("groceries", holdout="30%"),
        "patterns": warehouse.mine("groceries", top_k=400, min_support=10),
        "skylines": warehouse.mine("groceries", skyline=True, layers=3, per_group=True, min_support=5),
        "rules": warehouse.rules("groceries"),
        "months": warehouse.mine("groceries", top_k=3, min_support=5, by="month"),
        "warehouse": warehouse,
    }


def labelled(warehouse, baskets):
    """Each item is a label and what it earns. Its id is a number."""
    ids = {label: 100 + at for at, label in enumerate(dict.fromkeys(one for basket in baskets for one in basket))}
    lines = [(t, ids[label], amount, label) for t, basket in enumerate(baskets) for label, amount in basket.items()]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "profit", "label")))
    return warehouse.mine("d", top_k=100)


def test_bundles_lead_with_the_finding_and_open_to_their_evidence(page, shop):
    run, warehouse = shop["bundles"], shop["warehouse"]
    best, lead = run.patterns()[0], page.open(run).text("header")
    for words in (
        f"worth most is {' + '.join(best.labels)}", f"{best.excess_utility:,.2f} in revenue", "6 of 6 held",
        "8,000 orders from 1 January 2025 to 31 December 2025", "No cost is taken off", "not what a promotion",
    ):  # fmt: skip
        assert words in lead
    assert page.column("Revenue beyond chance") == [f"{one.excess_utility:,.2f}" for one in run]
    assert page.texts("#columns dt")[:6] == page.texts("th")[2:]
    assert f"it was in {best.later_support}, against {best.later_expected_support:.1f}" in page.text("#r0 p")
    amounts = [Decimal(text.replace(",", "")) for text in page.each("#r0 .parts li", "e.lastChild.textContent")]
    assert (len(amounts), sum(amounts)) == (best.length, best.utility)
    months = [one.support for one in warehouse.track(run, limit=1)]
    assert page.each("#r0 .periods li", "+e.firstChild.textContent") == months


@pytest.mark.parametrize("kind", ["bundles", "patterns", "skylines", "rules", "months"])
def test_a_usual_report_is_small_plain_and_the_same_when_its_script_draws_it(page, shop, kind):
    drawn = page.open(shop[kind]).each("tbody, .dots, .key", "e.innerHTML")
    assert Path("report.html").stat().st_size < 500_000
    assert not re.search(r"(?i)--[a-z]|utility|support|transaction|antecedent", page.text("header, main"))
    page.search("")
    assert page.each("tbody, .dots, .key", "e.innerHTML") == drawn


def test_every_parameter_has_words():
    assert {*AnswerOptions.names(), *ChoiceOptions.names(), *KeptOptions.names()} == set(CRITERIA)


def test_search_goes_by_items(any_page, warehouse):
    baskets = [{"Red wine": 9, "White bread": 2}, {"Red wine": 1, "Red onion": 1}, {"Crème 3+1": 4, "Wine": 3}]
    page = any_page.open(labelled(warehouse, baskets))
    assert "do not add up" in page.text("header")
    for name in page.texts(NAMES):
        assert name in page.search(name)
    assert page.search("red bread") == page.search("100") == []
    assert "No item in this report has “100”" in page.text("#status")
    assert page.search(" BREAD+red ") == ["Red wine + White bread"]
    assert page.search("red + red") == ["Red wine + Red onion"]
    assert page.search("creme 3+1") == ["Crème 3+1 + Wine", "Crème 3+1"]
    assert page.search("wine") == ["Crème 3+1 + Wine", "Wine"]
    assert sorted(page.texts(".dots title")) == sorted(page.texts(NAMES))
    assert page.texts(".key a") == []


def test_rules_are_searched_by_either_side(page, shop):
    rules = {f"{one.antecedent_labels[0]} → {one.consequent_label}" for one in shop["rules"]}
    page.open(shop["rules"])
    assert set(page.search("brie ->")) == {one for one in rules if one.startswith("Brie →")}
    assert set(page.search("→ brie")) == {one for one in rules if one.endswith("→ Brie")}
    assert page.search("Brie → Red wine") == ["Brie → Red wine"]


def test_a_loss_is_named_and_netted(page, warehouse):
    page.open(labelled(warehouse, [{"Desk": -30.5, "Lamp": 100}]))
    assert page.column("Profit") == ["100.00", "69.50", "-30.50"]
    assert page.text("#r1 .losses") == "At a loss: Desk (-30.50)"
    assert page.texts("#r1 .parts .loss span, #r1 .net") == ["Desk 100", "Net profit in these orders69.50"]
    assert page.each("summary i", "e.className") == ["gain", "gain", "loss"]


def test_thousands_of_rows_are_all_there(page, warehouse):
    page.open(warehouse.mine(write_csv("d.csv", [(1, f"i{i:02}", i + 1) for i in range(12)]), min_utility=1))
    assert page.search("i00")[0].count("+") == 11
    assert page.text("#status").startswith("2,048 patterns with i00.")
    assert page.text("#cut, #incomplete") == ""
    page.find("#more").click()
    assert page.text(".count") == "Showing 300 of 2,048 matches."


def test_a_cut_is_fair_and_says_how_to_get_the_rest(page):
    warehouse = skybasket.connect("my shop.duckdb")
    lines = [(f"a{t}", f"dear {i}", 1000 * amount, "large") for t, i, amount in dense_lines(20, 9)]
    lines += [(f"b{t}", f"own {i}", amount, "small shop") for t, i, amount in dense_lines(5, 7)]
    lines += [("a0", "it's rare", 1, "large"), ("c", "alone", 1, "tiny")]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "shop")), group="shop")
    run = warehouse.mine("d", top_k=2000, per_group=True)
    page.open(run, limit=100)
    assert page.texts(".panel h2") == ["large", "small shop", "tiny"]
    held = int(re.search(rf"holds (\d+) of the {len(run):,} patterns", page.text("#cut"))[1])
    assert 90 <= held <= 110

    patterns, found = run.patterns(item="it's rare"), page.search("it's rare")
    for best in (patterns[0], max(patterns, key=lambda one: (one.support, one.pattern_id))):
        assert " + ".join(best.items) in found
    assert f"incomplete: the run has {len(patterns)} patterns" in page.text("#incomplete")
    assert len(cli_json(*shlex.split(page.text("#incomplete code"))[1:])) == len(patterns)
    assert (page.search("alone"), page.text("#incomplete")) == (["alone"], "")
    page.search("rare")  # Other items might have that word.
    show = f"skybasket show {run.run_id} --db 'my shop.duckdb'"
    assert page.text("#incomplete code") == f"{show} --limit 0"
    page.search("")
    cli(*shlex.split(page.text("#cut code"))[1:])
    assert len(Path("patterns.csv").read_text().splitlines()) == len(run) + 1
    page.pick("small shop")
    assert page.text("#incomplete code") == f"{show} --group 'small shop' --limit 0"


def test_groups_have_a_picker_and_their_own_scales(any_page, warehouse, monkeypatch):
    monkeypatch.setattr(page_module, "LISTED_GROUPS", 2)
    lines = [(size, item, size * amount, f"s{size}") for size in (1, 100, 1000, -1) for item, amount in AMOUNTS]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "shop")), group="shop")
    page = any_page.open(run := warehouse.mine("d", min_utility=1, per_group=True))
    assert page.text("#empty") == "Groups with no pattern (1): s-1."
    for group in ("s1", "s1000"):
        page.pick(group)
        assert page.texts(".panel h2") == [group]
        assert page.each("summary i", "e.style.getPropertyValue('--v')") == ["100", "75", "25"]
        assert len(page.texts(".dots circle")) == 3
    page.open(run, scripts=False).pick("s100")
    assert page.texts(".panel h2") == ["s100"]
    assert "of the 2 largest groups" in page.text("#scriptless")


def test_months_are_in_order_and_each_shows_the_whole_year(page, shop):
    assert page.open(shop["months"]).texts(".panel h2") == [f"2025-{month:02}" for month in range(1, 13)]
    march = shop["months"].patterns(1, group="2025-03")[0]
    supports = page.each("#g2 tbody tr:first-child .periods li", "+e.firstChild.textContent")
    assert (supports[2], sum(supports)) == (march.support, shop["warehouse"].explain("groceries", march.items).support)
    amounts = page.each("#g2 tbody tr:first-child .parts li", "e.lastChild.textContent")
    assert sum(Decimal(text.replace(",", "")) for text in amounts) == march.utility


def test_skyline_points_have_names_layers_and_rows(any_page, on_disk):
    run = on_disk.mine("paper", skyline=True, layers=2)
    page = any_page.open(run)
    assert page.text(".legend") == "● Layer 1 ● Layer 2"
    assert sorted(page.texts(".key a")) == sorted(" + ".join(one.items) for one in run)
    layers = Counter(one.layer for one in run)
    assert sorted(Counter(page.each(".dots circle", "e.getAttribute('fill')")).values()) == sorted(layers.values())
    for link in (".key li:last-child a", ".dots a:first-child circle"):
        name = page.each(link, "(e.scrollIntoView(), e.closest('a').firstChild.textContent)")[0]
        ActionChains(page.driver).click(page.find(link)).perform()
        assert page.texts("tr:target details[open] summary b") == [name]


def test_the_keyboard_searches_sorts_and_opens(any_page, shop):
    page = any_page.open(shop["bundles"])

    def press(*keys):
        ActionChains(page.driver).send_keys(*keys).perform()

    press(Keys.TAB, "e")
    assert page.text("#status").startswith("6 bundles with one of")
    press(*[Keys.TAB] * 4, Keys.ENTER)
    orders = sorted(one.support for one in shop["bundles"])
    assert (page.text("[aria-sort=descending]"), page.column("Orders")) == ("Orders", [*map(str, orders[::-1])])
    press(Keys.SPACE)
    assert page.column("Orders") == [*map(str, orders)]
    press(*[Keys.TAB] * 6, Keys.ENTER)
    assert page.each("tbody tr:first-child details", "e.open") == [True]


@pytest.mark.parametrize("kind", ["bundles", "skylines", "rules"])
def test_a_phone_shows_all_and_only_scrolls_down(page, shop, kind):
    command = page.driver.execute_cdp_cmd
    command("Emulation.setDeviceMetricsOverride", {"width": 390, "height": 700, "deviceScaleFactor": 2, "mobile": True})
    command("Emulation.setTouchEmulationEnabled", {"enabled": True})
    try:
        page.open(shop[kind]).each("details", "e.open = true")
        assert max(page.each("body *", "e.getBoundingClientRect().right")) <= 390
        assert max(page.each("summary i", "e.offsetWidth")) > 340
        assert max(page.each(".parts i", "e.offsetWidth")) > 340
        titles = page.each("#r0 td", "getComputedStyle(e, '::before').content")
        assert titles == ['"#"', "none", *(f'"{title}"' for title in page.texts("#g0 th")[2:])]
        chart = ".plot" if kind == "skylines" else "#r0"
        start = page.each(chart, "(e.scrollIntoView(), scrollY)")[0]
        for touch, y in (("Start", 280), *(("Move", y) for y in range(260, 0, -40)), ("End", None)):
            command(
                "Input.dispatchTouchEvent", {"type": f"touch{touch}", "touchPoints": [{"x": 200, "y": y}] * bool(y)}
            )
        wait_until(lambda: page.each("body", "scrollY")[0] > start + 100, 30)
        assert page.each("body", "visualViewport.scale") == [1]
    finally:
        command("Emulation.setTouchEmulationEnabled", {"enabled": False})
        command("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.parametrize("kind", ["bundles", "skylines"])
def test_a4_loses_no_column_and_slices_no_chart(any_page, shop, kind):
    page, paper = any_page.open(shop[kind]), PrintOptions()
    paper.set_page_size(PrintOptions.A4)
    paper.shrink_to_fit = False
    document = pypdf.PdfReader(io.BytesIO(base64.b64decode(page.driver.print_page(paper))))
    sheets = ["".join(sheet.extract_text().split()) for sheet in document.pages]
    for figures in page.each("tbody tr", "[...e.cells].slice(2).map(cell => cell.textContent).join('')"):
        assert any(figures in sheet for sheet in sheets)
    if kind == "bundles":
        assert "".join(sheets).count("Netrevenue") == 6
        assert ["Bychance" in sheet for sheet in sheets if "Netrevenue" in sheet][:2] == [True, True]
    else:  # The caption is beside a chart's top, and the legend below it.
        assert [sheet.count("Eachdotisarow") for sheet in sheets] == [sheet.count("●Layer3") for sheet in sheets]
        assert "".join(sheets).count("●Layer3") == 3


def test_without_scripts_the_content_is_there(any_page, shop):
    page, best = any_page.open(shop["patterns"], scripts=False), shop["patterns"].patterns(150)
    assert page.texts(NAMES)[:150] == [" + ".join(one.labels) for one in best]
    assert len(page.texts(".dots circle")) >= 150
    assert page.texts("input, button") == []
    assert "To see and search 400" in page.text("#scriptless")
    page.find("#r3 summary").click()
    assert page.find("#r3 .net").is_displayed()


def test_labels_with_markup_stay_text(any_page, warehouse, monkeypatch):
    monkeypatch.setattr(page_module, "LISTED_GROUPS", 1)
    lines = [(t, MARKUP[i] + "!", 5 - 9 * i * t, MARKUP[i], MARKUP[t]) for t in range(3) for i in range(3)]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "label", "shop")), MARKUP[1], group="shop")
    page = any_page.open(warehouse.mine(MARKUP[1], per_group=True))
    assert set(MARKUP) <= set(page.texts(NAMES))
    assert page.search(MARKUP[2]).count(MARKUP[2]) == 3
    assert sorted(page.texts(".panel h2")) == sorted(MARKUP)
    page.search("")
    page.pick(MARKUP[1])
    assert set(MARKUP) <= set(page.texts(".dots title"))
    assert page.driver.find_elements("css selector", "img, a[href*='//x'], b b") == []
    assert page.driver.execute_script("return window.hacked") is None


def test_an_empty_report_gives_its_reason_in_words(page, warehouse):
    warehouse.load(write_csv("d.csv", shop_lines({})))
    for run, reason in (
        (warehouse.mine("d", min_utility=25000), "value of at least 25,000"),
        (warehouse.bundles("d", min_support=99), "No two items are together in 99 orders"),
        (warehouse.bundles("d", min_support=2), "it may be luck"),
        (warehouse.rules("d", min_support=99), "There is no rule"),
    ):
        assert reason in page.open(run).text(".lead")
        assert "--" not in page.text("header, main")


def test_a_run_keeps_its_own_lines_after_an_append_and_says_when_they_are_gone(page, on_disk):
    run = on_disk.mine("paper")
    on_disk.load(write_csv("more.csv", [("T8", item, 50) for item in "abde"]), "paper", append=True)
    assert page.open(run).each("#r0 .parts li", "e.lastChild.textContent") == ["9", "6", "10", "12"]
    on_disk.load(write_csv("new.csv", PAPER_LINES[:3]), "paper", replace=True)
    assert "have been replaced" in page.open(run).text("header")
    assert page.search("a + b + d + e")[0] == "a + b + d + e"


def test_a_long_pattern_is_named_in_its_row_and_counted_elsewhere(page, warehouse):
    page.open(labelled(warehouse, [{f"item {number}": 1 for number in range(9)}]))
    assert "earns most is the set of 9 items, in row 1" in page.text("header")
    assert (page.texts(".key a"), page.texts(NAMES)[0].count("+")) == (["9 items, in row 1"], 8)


def test_the_lead_says_when_more_bundles_may_exist(page, shop):
    for top_k, is_cut in ((6, True), (7, False)):
        lead = page.open(shop["warehouse"].bundles("groceries", top_k=top_k)).text(".lead")
        assert ("there may be more" in lead) == is_cut


def test_one_order_in_a_last_month_is_no_spike(page, warehouse):
    days = [f"2025-{month:02}-10" for month in range(1, 6) for _ in range(100)] + ["2025-12-01"]
    lines = [(t, "b" if t % 10 else "a", 99, day, 367) for t, day in enumerate(days)]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "date", "store")), group="store")
    page.open(warehouse.mine("d", include="a", per_group=True))
    *_, usual, last = page.each("#r0 .periods li", "+e.style.getPropertyValue('--v')")
    assert (usual, last < usual) == (100, True)
    assert (page.texts(".panel h2"), "a in group 367" in page.text(".lead")) == (["store 367"], True)


def test_one_orders_amount_is_rounded_alike_in_both_columns(page, warehouse):
    page.open(labelled(warehouse, [{"a": "634.555"}, {"b": "0.125"}, {"c": "-2.675"}]))
    assert page.column("Profit") == page.column("Per order") == ["634.56", "0.13", "-2.68"]
