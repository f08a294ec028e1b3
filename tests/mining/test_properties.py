"""Seeded random datasets, mined through the API and compared with brute force."""

import random

import oracle
from helpers import SEEDS, cramp, each_kind, write_csv
from skybasket.engine import goals, merging, rarity, roots

MODES = ("threshold", "top-k", "skyline")
PAPERS = {"threshold": "u-vertical", "skyline": "p-miner"}
PAPERS_CONSTRAINTS = ("min_length", "max_length", "min_support", "min_all_confidence", "exclude")
each_dataset = each_kind(SEEDS)


def check(warehouse, lines, options, monkeypatch, rng, parents=None, **how):
    expected = oracle.answer(lines, parents, **options)
    for threads, sparse in ((1, False), (3, False), (rng.choice((1, 2, 3)), True)):
        with monkeypatch.context() as patch:
            if threads > 1:
                cramp(patch)
            # Narrow nodes take other ways than wide ones, and long searches than short ones.
            patch.setattr(merging, "NARROW", rng.choice((0, 3, 62)) if threads > 1 or sparse else 62)
            patch.setattr(merging, "TABLE_COLUMNS", rng.choice((0, 3, 14)))
            patch.setattr(merging, "FIRST_ATTEMPT", rng.choice((1, 32)))
            patch.setattr(goals, "LARGE_K", rng.choice((1, 10**9)))
            patch.setattr(goals, "FLOOD", rng.choice((1, 3)))
            patch.setattr(goals, "TRIAL_SHARE", 2)
            if sparse:
                patch.setattr(roots, "FEWEST_LINES", 1)
                patch.setattr(roots, "DISTINCT_SHARE", 0)
            run = warehouse.mine("d", threads=threads, pair_budget=rng.choice((0, 10**6)), **options, **how)
        assert oracle.found(run) == expected, (options, how, threads, sparse)
        assert run.pattern_count == len(expected)


def loaded(warehouse, name, kind, seed):
    rng = random.Random(f"{name} {kind} {seed}")
    lines = oracle.random_lines(rng, kind)
    warehouse.load(write_csv("d.csv", lines))
    return rng, lines


@each_dataset
def test_every_mode_and_algorithm(warehouse, monkeypatch, kind, seed):
    rng, lines = loaded(warehouse, "modes", kind, seed)
    for mode in MODES:
        options = oracle.random_mode(rng, lines, mode)
        check(warehouse, lines, options, monkeypatch, rng)
        if mode in PAPERS:
            if rng.random() < 0.5:
                oracle.random_constraints(rng, lines, options, PAPERS_CONSTRAINTS)
            check(warehouse, lines, options, monkeypatch, rng, algorithm=PAPERS[mode])


@each_dataset
def test_mixes_of_constraints(warehouse, monkeypatch, kind, seed):
    rng, lines = loaded(warehouse, "constraints", kind, seed)
    for mode in MODES * 2:
        options = oracle.random_constraints(rng, lines, oracle.random_mode(rng, lines, mode))
        check(warehouse, lines, options, monkeypatch, rng)


@each_dataset
def test_skyline_in_several_passes(warehouse, monkeypatch, kind, seed):
    monkeypatch.setattr(goals, "HELD_BYTES", 0)
    rng, lines = loaded(warehouse, "passes", kind, seed)
    check(warehouse, lines, oracle.random_constraints(rng, lines, {"skyline": True}), monkeypatch, rng)
    check(warehouse, lines, {"skyline": True}, monkeypatch, rng, algorithm="p-miner")


@each_dataset
def test_patterns_across_levels(warehouse, monkeypatch, kind, seed):
    rng = random.Random(f"levels {kind} {seed}")
    lines = oracle.random_lines(rng, kind)
    parents = oracle.random_taxonomy(rng, lines)
    warehouse.load(write_csv("d.csv", lines), taxonomy=write_csv("t.csv", parents.items(), ("child", "parent")))
    for round, mode in enumerate(MODES * 3):
        options = oracle.random_mixed_options(rng, lines, parents, mode, constrained=round > 2)
        monkeypatch.setattr(goals, "HELD_BYTES", 0 if round > 5 else goals.HELD_BYTES)
        check(warehouse, lines, options, monkeypatch, rng, parents, level="mixed")


@each_dataset
def test_each_group_is_mined_as_if_alone(warehouse, kind, seed):
    rng = random.Random(f"groups {kind} {seed}")
    groups = {name: oracle.random_lines(rng, kind, name) for name in ("east", "north", "west")}
    lines = [(*line, name) for name, own in groups.items() for line in own]
    warehouse.load(write_csv("d.csv", lines, ("transaction", "item", "utility", "region")), group="region")
    for mode in MODES:
        options = oracle.random_constraints(rng, lines, oracle.random_mode(rng, lines, mode))
        run = warehouse.mine("d", per_group=True, threads=2, **options)
        for name, own in groups.items():
            assert oracle.found(run, name) == oracle.answer(own, **options), (name, options)


@each_dataset
def test_counted_baskets_of_which_a_few_are_large(warehouse, monkeypatch, kind, seed):
    """Here rare patterns are ruled out, and the subsets of one row tie."""
    rng = random.Random(f"counted {kind} {seed}")
    sizes = [rng.randint(6, 10) for _ in range(rng.randint(1, 4))] + [rng.randint(1, 3) for _ in range(40)]
    worth = [1, 1, 1, *{"losses": [-1], "mixed": [-1, 2], "zeros": [0]}.get(kind, [])]
    lines = [
        (str(t), item, rng.choice(worth)) for t, size in enumerate(sizes) for item in rng.sample("abcdefghij", size)
    ]
    warehouse.load(write_csv("d.csv", lines))
    with monkeypatch.context() as patch:
        patch.setattr(rarity, "seems_rare", lambda *_: True)
        patch.setattr(merging, "PROBE_SLICES", rng.choice((1, 10**6, 10**6)))
        for mode in MODES:
            options = oracle.random_mode(rng, lines, mode)
            check(warehouse, lines, options, monkeypatch, rng)
            check(warehouse, lines, oracle.random_constraints(rng, lines, options), monkeypatch, rng)


@each_dataset
def test_items_that_are_common_alone_and_rare_together(warehouse, monkeypatch, kind, seed):
    """A node's rows then have less support than the walk that led to it saw."""
    rng = random.Random(f"alone {kind} {seed}")
    lines = oracle.random_lines(rng, kind)
    few = rng.sample(sorted({t for t, _, _ in lines}), 1)
    lines = [line for line in lines if line[0] in few] + [(f"alone {n}", *line[1:]) for n, line in enumerate(lines)]
    warehouse.load(write_csv("d.csv", lines))
    for mode in MODES:
        constraint = rng.choice(({"min_support": 2}, {"min_all_confidence": 0.5}))
        check(warehouse, lines, oracle.random_mode(rng, lines, mode) | constraint, monkeypatch, rng)
