"""The documentation's commands run as printed, and the CLI reference is current.

After a change, SKYBASKET_UPDATE_DOCS=1 makes these tests rewrite the output and the reference instead.
"""

import os
import re
import shlex
import tomllib

import pytest
import typer.main

from helpers import ROOT, cli
from skybasket.cli.app import app_for
from skybasket.cli.flags import FIRST, FLAGS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHARED_PANELS = {
    "Columns": "Reading a source", "Reading": "Reading a source", "Scope": "Scope", "Database": "Common options",
}  # fmt: skip


def compare(page, text):
    if os.environ.get("SKYBASKET_UPDATE_DOCS"):
        page.write_text(text)
    assert page.read_text() == text


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md", "docs/scope.md", "docs/bundles.md", "docs/rules.md"])
def test_commands_print_what_the_page_shows(name):
    def rerun(block):
        transcript = ""
        for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", block[1], re.MULTILINE):
            program, *arguments = shlex.split(command.replace("\\\n", " "))
            assert program == "skybasket"
            done = cli(*arguments)
            hints = [line for line in done.stderr.splitlines() if re.search("--min-|--exclude|skybasket bundles", line)]
            transcript += "\n".join([f"$ {command}", *map(str.rstrip, done.stdout.splitlines()), *hints]) + "\n"
        return f"```console\n{transcript}```"

    cli("example")
    page = ROOT / name
    compare(page, re.sub(r"```console\n(.*?)```", rerun, page.read_text(), flags=re.DOTALL))


def test_the_cancelled_orders_page_shows_what_a_load_says(tmp_path):
    orders, said = re.findall(r"(?s)```\n(.*?)```", (ROOT / "docs/sales.md").read_text())[:2]
    (tmp_path / "orders.csv").write_text(orders)
    assert said in cli("load", "orders.csv").stdout


@pytest.mark.quick
def test_the_cli_reference_is_current():
    def row(parameter):
        names = ", ".join(parameter.opts) if parameter.param_type_name == "option" else ""
        usage = f"{names} {parameter.metavar or ''}".strip()
        default = f" Default: {parameter.default}." if parameter.default not in (None, False, 0) else ""
        variable = f" Or set `{parameter.envvar}`." if parameter.envvar else ""
        cells = (f"`{usage}`", f"{parameter.help}{default}{variable}")
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    page, text, shared = ROOT / "docs/cli.md", "", {}
    for name, command in typer.main.get_command(app_for()).commands.items():
        rows = []
        for parameter in (one for one in command.params if not one.hidden):
            panel = getattr(parameter, "rich_help_panel", None)
            panel = FLAGS[parameter.name].panel if parameter.name in FIRST.get(name, ()) else panel
            if title := "Common options" if parameter.name == "as_json" else SHARED_PANELS.get(panel):
                shared.setdefault(title, {})[row(parameter)] = None
            else:
                rows.append(row(parameter))
        text += f"\n## {name}\n\n{command.help}\n" + ("\n| | |\n|---|---|\n" + "\n".join(rows) + "\n" if rows else "")
    for title, rows in shared.items():
        text += f"\n## {title}\n\n| | |\n|---|---|\n" + "\n".join(rows) + "\n"
    marker = "<!-- The rest is generated from --help. -->\n"
    compare(page, page.read_text().partition(marker)[0] + marker + text)


@pytest.mark.quick
def test_the_readme_and_pip_allow_the_pythons_that_ci_tries():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    tried = [int(one.rpartition(".")[2]) for one in project["classifiers"] if ":: Python :: 3." in one]
    oldest, newest = tried[0], tried[-1]
    assert tried == list(range(oldest, newest + 1))
    assert project["requires-python"] == f">=3.{oldest},<3.{newest + 1}"
    assert f"Python {' or '.join(f'3.{minor}' for minor in tried)}," in (ROOT / "README.md").read_text()
    assert (ROOT / ".python-version").read_text() == f"3.{oldest}\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.quick
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
