"""An option is defined once. All that takes or stores options follows from the models."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy
import typer.main

import skybasket
from helpers import PAPER_LINES, write_csv
from skybasket import InputError
from skybasket.cli.app import app_for
from skybasket.cli.flags import FLAGS
from skybasket.jobs.job_file import read_job
from skybasket.spec.options import (
    AnswerOptions,
    BacktestOptions,
    BundleOptions,
    ChangeOptions,
    ConnectOptions,
    DeleteOptions,
    MineOptions,
    PublishOptions,
    ReadOptions,
    RecommendOptions,
    SearchOptions,
    TableOptions,
    TargetOptions,
)

pytestmark = pytest.mark.quick

CHECKED_BY_THEIR_USERS = {"profits", "catalog", "scheduler"}
# A value for each option that decides the answer, with any that it needs.
ANSWERS = {
    "min_utility": {"min_utility": 30},
    "top_k": {"top_k": 3},
    "skyline": {"skyline": True},
    "layers": {"skyline": True, "layers": 2},
    "min_length": {"min_length": 2},
    "max_length": {"max_length": 2},
    "min_support": {"min_support": "30%"},
    "min_all_confidence": {"min_all_confidence": 0.5},
    "include": {"include": "a"},
    "closed": {"closed": True},
    "maximal": {"min_utility": 30, "maximal": True},
    "exclude": {"exclude": "a"},
    "since": {"since": "2025-03-02"},
    "until": {"until": "2025-03-06"},
    "last": {"last": "3d"},
    "only": {"only": "early=true"},
    "level": {"level": "kind"},
    "by": {"by": "week"},
    "per_group": {"per_group": True},
}


@pytest.fixture
def shop(warehouse):
    lines = [(*line, f"2025-03-0{line[0][1]}", "vowel" if line[1] in "ae" else "") for line in PAPER_LINES]
    file = write_csv("d.csv", lines, ("transaction", "item", "utility", "date", "kind"))
    warehouse.load(file, levels="kind", group="transaction < 'T4' AS early")
    return warehouse


def test_each_option_has_its_line_in_the_cli():
    commands = typer.main.get_command(app_for()).commands
    taken = {"load": (TableOptions, ReadOptions, ConnectOptions), "mine": (MineOptions, ReadOptions, ConnectOptions)}
    taken["bundles"] = (BundleOptions, ReadOptions, ConnectOptions)
    taken |= {"backtest": (BacktestOptions, ReadOptions), "recommend": (RecommendOptions,)}
    taken["load"] += (ChangeOptions,)
    taken |= {"delete": (DeleteOptions,), "publish": (PublishOptions,), "items": (TargetOptions,)}
    for_programs = {"refresh", "keep_newer"}
    names = {
        command: {n for model in models for n in model.names()} - for_programs for command, models in taken.items()
    }
    for command in taken:
        assert {parameter.name for parameter in commands[command].params} > names[command]
    assert {key.split()[-1] for key in FLAGS} == set().union(*names.values())


def test_reuse_tells_apart_every_option_that_decides_the_answer(shop):
    assert list(ANSWERS) == AnswerOptions.names()
    for reused in (False, True):
        for name, options in [("top_k", {}), *ANSWERS.items()]:
            run = shop.mine("d", reuse=True, **options)
            assert (run.reused, name in run.metadata["parameters"]) == (reused, True)


def test_reuse_sees_through_spellings_and_how_the_search_is_run(shop):
    first = shop.mine("d", min_utility="30.0", exclude=["g", "f"], threads=1)
    assert first.metadata["parameters"] == {"min_utility": "30", "exclude": ["f", "g"]}
    again = shop.mine(
        "d",
        reuse=True,
        min_utility=np.int64(30),
        exclude=iter([" f", "g", "f"]),
        closed=False,
        pair_budget=0,
        layers=None,
    )
    assert again.run_id == first.run_id
    assert not set(SearchOptions.names()) & set(AnswerOptions.names())


@pytest.mark.parametrize("name", sorted({*MineOptions.names(), *ReadOptions.names()} - CHECKED_BY_THEIR_USERS))
def test_a_wrong_type_is_named_by_the_api_and_in_a_job(warehouse, name):
    spelled = f"{name}`? must be"
    with pytest.raises(InputError, match=spelled):
        warehouse.mine("d.csv", **{name: {"a": 1.5}})
    section = "[[mine]]" if name in MineOptions.names() else "[load]\nfile = 'd.csv'"
    Path("job.toml").write_text(f"dataset = 'd'\n{section}\n{name} = {{ a = 1.5 }}\n")
    with pytest.raises(InputError, match=spelled):
        read_job("job.toml")


WRONG_CALLS = {
    "lock_timeout must be a number": lambda w: skybasket.connect(lock_timeout="long"),
    "`memory_limit` must be a size": lambda w: skybasket.connect(memory_limit=4),
    "must be a path or a DuckDB connection": lambda w: skybasket.connect(7),
    "table must be text": lambda w: w.load(table=5),
    "name must be text": lambda w: w.load("d.csv", 5),
    "replace must be true or false": lambda w: w.load("d.csv", replace="no"),
    "Cannot load a int": lambda w: w.load("d.csv", "x", quantity="utility", profits=5),
    "reuse must be true or false": lambda w: w.mine("d", reuse="no"),
    "items must be text": lambda w: w.explain("d", 1.5),
    "dataset must be text": lambda w: w.explain(["d"], "a"),
    "query must be text": lambda w: w.sql(None),
    "`keep` must be a whole number": lambda w: w.prune(keep="2"),
    "run_ids must be a list": lambda w: w.drop_runs("12"),
    "`limit` must be a whole number": lambda w: w.mine("d").patterns("5"),
    "sort must be text": lambda w: w.mine("d").patterns(sort=1),
    "path must be a file's path": lambda w: w.mine("d").export(None),
    "overwrite must be true or false": lambda w: w.mine("d").publish("t", overwrite="no"),
    "no option 'top'. Did you mean 'top_k'": lambda w: w.mine("d", top=3),
}


@pytest.mark.parametrize("message", WRONG_CALLS)
def test_other_arguments_of_the_wrong_type(shop, message):
    with pytest.raises(InputError, match=message):
        WRONG_CALLS[message](shop)


def test_a_model_reports_all_mistakes_and_cannot_be_changed():
    with pytest.raises(InputError) as error:
        MineOptions.of({"top_k": 0, "closed": 1, "skylin": True})
    assert len(str(error.value).splitlines()) == 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        MineOptions().top_k = 5


def test_values_as_other_libraries_give_them(shop):
    run = shop.mine("d", top_k=np.int32(2), closed=np.True_, reuse=None)
    run.publish("best", sqlalchemy.make_url("sqlite:///out.db"))
    back = shop.load(
        name="back",
        query="SELECT 1 AS tid, items AS item, utility FROM best",
        url=sqlalchemy.make_url("sqlite:///out.db"),
        item="item",
    )
    assert (run.metadata["parameters"], back.items) == ({"top_k": 2, "closed": True}, 2)
