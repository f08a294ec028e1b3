"""An error names flags on the command line, and keyword arguments in Python."""

import dataclasses
import pickle
import re

import pytest
import typer.main

from helpers import ROOT, cli
from skybasket import InputError
from skybasket.cli.app import app_for
from skybasket.common.keywords import SWITCHES, as_keywords
from skybasket.common.wording import commented, pasted
from skybasket.spec import options

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("message", "spelled"),
    [
        ("--min-length 3 is above --max-length 2. Change one.", "min_length=3 is above max_length=2. Change one."),
        ("--maximal needs --min-utility. Add --skyline.", "maximal=True needs `min_utility`. Add skyline=True."),
        ("--url goes with --table or --query, not", "`url` goes with `table` or `query`, not"),
        ("Use --level mixed, or --holdout 30%.", 'Use level="mixed", or holdout="30%".'),
        ("--time-format month-first --by month or", 'time_format="month-first", by="month" or'),
        ("Or:\n  --count     # a\n  --item sku  # b\n", 'Or:\n  count=True  # a\n  item="sku"  # b\n'),
        ("add --exclude 007", 'add exclude="007"'),
        ("with --level aisle; or --exclude fee", 'with level="aisle"; or exclude="fee"'),
        ("with --split , --count.", 'with split=",", count=True.'),
        ("name it with --time COLUMN.", "name it with time=COLUMN."),
        ("--price (less any --cost), or --db.", "`price` (less any `cost`), or `database`."),
        ("`skybasket runs` or `skybasket items 'a b' --sort loss`", '`runs()` or `items("a b", sort="loss")`'),
        ("It's 'a --top-k 5' in a--b.csv: --item's", "It's 'a --top-k 5' in a--b.csv: `item`'s"),
    ],
)  # fmt: skip
def test_spellings(message, spelled):
    assert as_keywords(message) == spelled


@pytest.mark.parametrize(
    "value",
    ["sku", "Unit Price", "-x", "5", "it's", '"a b" * 2', "\"a b\" <> 'x' -- y", "$a 'b'", "a\\b", "Größe", "#"],
)
def test_an_offer_can_be_pasted_into_python(value):
    given = {"transaction": ["day", value], "count": True, "utility": value}
    assert eval(f"dict({as_keywords(commented({pasted(given, in_sentence=False): 'why'}))}\n)") == given
    assert eval(f"dict({as_keywords(pasted(given) + ' would do').removesuffix(' would do')})") == given


def test_every_switch_that_a_message_names_is_known():
    commands = typer.main.get_command(app_for()).commands.values()
    switches = {one.name for command in commands for one in command.params if getattr(one, "is_flag", False)}
    source = "".join(path.read_text() for path in (ROOT / "workflow").rglob("*.py") if "cli" not in path.parts)
    named = {name.replace("-", "_") for name in re.findall(r"--([a-z-]+)", source)}
    models = (one for one in vars(options).values() if dataclasses.is_dataclass(one))
    named |= {one.name for model in models for one in dataclasses.fields(model)}
    assert switches & named == set(SWITCHES)


def test_each_caller_reads_its_own_spelling(on_disk):
    with pytest.raises(InputError) as error:
        on_disk.mine("paper", top_k=3, min_utility=5)
    for one in (error.value, pickle.loads(pickle.dumps(error.value))):
        assert str(one).startswith("`min_utility` and `top_k` are different modes")
        assert one.message in cli("mine", "paper", "--top-k", 3, "--min-utility", 5, code=2).stderr
        assert one.message.startswith("--min-utility and --top-k")
