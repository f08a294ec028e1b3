"""The list of commands."""

import importlib
from collections.abc import Sequence
from typing import Annotated

import typer

from skybasket.cli.params import expanded
from skybasket.cli.parsing import Command, Commands
from skybasket.common.version import __version__

# Each is a function of that name, in a module of that name.
PANELS = {
    "Start here": ["example", "bundles", "report"],
    "Ask more": ["mine", "rules", "recommend", "explain", "items"],
    "Look at runs": ["show", "track", "diff", "backtest", "sql"],
    "Pipelines": ["load", "run", "export", "publish", "compile"],
    "Manage the database": ["datasets", "runs", "loads", "delete", "drop", "prune", "compact", "migrate"],
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"skybasket {__version__}")
        raise typer.Exit


def skybasket(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find the item combinations that earn the most in your order lines.

    To try it: `skybasket example`, then `skybasket bundles groceries.csv`.
    """


def app_for(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the command that the arguments start with, if they do: setting up all would slow each."""
    app = typer.Typer(
        cls=Commands,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(skybasket)
    panels = {name: panel for panel, names in PANELS.items() for name in names}
    for name in [name for name in arguments[:1] if name in panels] or panels:
        command = getattr(importlib.import_module(f"skybasket.cli.commands.{name}"), name)
        app.command(rich_help_panel=panels[name], cls=Command)(expanded(command))
    return app
