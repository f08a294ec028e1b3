"""The manual's nightly job, as it is printed, against a real PostgreSQL whose orders keep changing."""

import random
import re
import threading
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

import skybasket
from helpers import ROOT
from servers import execute, new_database
from shop import Shop
from skybasket import Run, SkybasketError
from skybasket.jobs.job_file import read_job
from skybasket.jobs.steps import run_job

PASSWORD = "p@ss/word"
MISSED, HALF_LOADED, FROM_THE_FUTURE, NEW_COLUMN, OVERLAPPING = (11, 12, 13, 14, 15, 41), 22, 28, 35, 47
TABLES = (
    "CREATE TABLE order_lines (order_id BIGINT, sku TEXT, quantity INT, price NUMERIC(9, 2), sold_at TIMESTAMP, "
    "customer TEXT, store TEXT, status TEXT, updated_at TIMESTAMP)",
    "CREATE TABLE products AS SELECT 'i' || n AS sku, 'Department ' || n % 2 AS department, 'Category ' || n % 6 AS "
    "category FROM generate_series(0, 29) AS n",
    "CREATE SCHEMA marts",
)
SOLD = (
    "SELECT order_id::TEXT, sku, sum(quantity * price), min(min(sold_at)) OVER (PARTITION BY order_id), customer "
    "FROM order_lines WHERE status = 'paid' GROUP BY order_id, sku, customer"
)


class Source:
    def __init__(self, url):
        self.url, self.shop, self.touched = url, Shop(random.Random(60), items=30), {}
        self.shop.places = 2
        for _ in range(10):
            self.pass_a_day()

    def pass_a_day(self):
        """Any order may change. Only a recent one is deleted outright, as the manual asks."""
        shop, rng = self.shop, self.shop.rng
        shop.today += timedelta(1)
        past = [one for one in shop.orders if shop.day_of(one) < shop.today]
        for how in ("return", "return", "cancel", "correct", "backdate") if past else ():
            shop.change(rng.choice(past), how)
        for order_id in [one for one in shop.orders if shop.day_of(one) == shop.today - timedelta(1)][:2]:
            shop.change(order_id, "delete")
        for _ in range(30):
            own = shop.orders[shop.sell()]
            first = rng.choice([4, 10, 16])
            own += [shop.line(own[0], f"i{number}") for number in (first, first + 1) * (rng.random() < 0.6)]

    def write(self, until=date.max):
        """The warehouse's own load, which may stop short."""
        with psycopg.connect(self.url.replace("+psycopg", "")) as server, server.cursor() as cursor:
            cursor.execute("TRUNCATE order_lines")
            columns = "order_id, sku, quantity, price, sold_at, customer, store, status, updated_at"
            with cursor.copy(f"COPY order_lines ({columns}) FROM STDIN") as copy:
                for line in self.shop.lines:
                    changed = self.touched.setdefault(line.touched, f"{self.shop.today} 23:59")
                    if line.sold_at.date() <= until:
                        copy.write_row((*line[:2], *line[3:8], line.status, changed))


@contextmanager
def watching(url):
    """What a dashboard sees of the published table, all the time: its rows and runs, and what their metadata say."""
    seen, stop = [], threading.Event()
    look = (
        "SELECT count(*), count(DISTINCT run_id), max(pattern_count), max(dataset_version) FROM marts.bundles "
        "LEFT JOIN marts.runs USING (run_id)"
    )

    def watch():
        with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as server:
            while not stop.wait(0.005):
                seen.append(server.execute(look).fetchone())

    (thread := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        stop.set()
        thread.join()


def test_sixty_nights(request, monkeypatch):
    url = new_database(request, "psycopg")
    place = sa.make_url(url)
    execute(url, *TABLES, f"CREATE ROLE etl SUPERUSER LOGIN PASSWORD '{PASSWORD}'")
    printed = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs/pipelines.md").read_text())[1]
    Path("job.toml").write_text(printed.replace("@db/shop", f"@{place.host}:{place.port}/{place.database}"))
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
    source, job, warehouse = Source(url), read_job("job.toml"), skybasket.connect("warehouse.duckdb")

    def check():
        held = warehouse.sql("SELECT transaction, item, utility, time, customer FROM mining.lines")
        assert {tuple(row.values()) for row in held} == set(execute(url, SOLD))
        live = warehouse.run("bundles")
        assert live.metadata["dataset_version"] == warehouse.datasets()[0]["version"]
        published = execute(url, "SELECT run_id, items, utility FROM marts.bundles ORDER BY rank")
        assert published == [(live.run_id, one.items, one.utility) for one in live.patterns()]

    def publish_after_the_next_job(run, *arguments, **options):
        monkeypatch.setattr(Run, "publish", publish)
        source.shop.sell()
        source.write()
        run_job(job, skybasket.connect("warehouse.duckdb"))
        return publish(run, *arguments, **options)

    source.write()
    run_job(job, warehouse)
    publish = Run.publish
    with watching(url) as seen:
        for night in range(2, 61):
            source.pass_a_day()
            if night == FROM_THE_FUTURE:
                source.shop.sell(date.today() + timedelta(3000))
            if night == NEW_COLUMN:
                execute(url, "ALTER TABLE order_lines ADD COLUMN profit NUMERIC DEFAULT 1")
            if night == HALF_LOADED:
                source.write(until=source.shop.today - timedelta(6))
                with pytest.raises(SkybasketError, match="half loaded"):
                    run_job(job, warehouse)
            if night in (*MISSED, HALF_LOADED):
                continue
            if night == OVERLAPPING:
                monkeypatch.setattr(Run, "publish", publish_after_the_next_job)
            source.write()
            assert (run_job(job, warehouse)["runs"][0]["published"] is None) == (night == OVERLAPPING)
            check()

    assert all(rows == count >= 3 and runs == 1 for rows, runs, count, _ in seen)
    versions = [version for *_, version in seen]
    assert versions == sorted(versions)
    assert len(set(versions)) > 50
    assert warehouse.recommend("orders", ["i4"])[0].item == "i5"
    assert run_job(job, warehouse)["runs"][0]["reused"]
