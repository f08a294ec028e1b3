"""The list of commands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from skybasket.cli.commands import (
    diff,
    example,
    explain,
    export,
    job,
    lists,
    load,
    migrate,
    mine,
    publish,
    removal,
    report,
    show,
    sql,
)
from skybasket.cli.params import expanded
from skybasket.common.errors import InputError
from skybasket.common.version import __version__


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated option, of which the parser would keep the last in silence."""
        for parameter, uses in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if uses > 1 and not parameter.multiple and not getattr(parameter, "is_flag", False):
                raise InputError(f"{parameter.opts[0]} is given {uses} times, and takes one value. Give it once.")
        return super().parse_args(ctx, args)


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"skybasket {__version__}")
        raise typer.Exit


@app.callback()
def skybasket(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find the item combinations that earn the most in your order lines.

    To try it: `skybasket example`, then `skybasket mine groceries.csv --min-length 2`.
    """


PANELS: dict[str, list[Callable[..., None]]] = {
    "Load and mine": [load.load, mine.mine, job.run, example.example],
    "Look at results": [show.show, explain.explain, diff.diff, sql.sql],
    "Pass results on": [report.report, export.export, publish.publish],
    "Manage the database": [lists.datasets, lists.runs, removal.drop, removal.prune, migrate.migrate],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel, cls=Command)(expanded(command))
