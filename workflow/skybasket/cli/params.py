"""Parameters that several commands share, and the step from a model of options to a command's signature."""

from __future__ import annotations

import atexit
import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, get_args

import typer

from skybasket.cli import terminal
from skybasket.cli.flags import FIRST, FLAGS
from skybasket.common.errors import InputError
from skybasket.common.wording import flag
from skybasket.spec.model import Options
from skybasket.spec.options import ConnectOptions, ScopeOptions, TargetOptions
from skybasket.spec.values import Amount

if TYPE_CHECKING:
    from skybasket.api.warehouse import Warehouse

Given = dict[str, Any]  # Options as the API takes them.
# What Typer makes of an option, by what its reader returns. Any other reader is handed the text.
PARSED_AS = {bool: bool, int: int, float: float, tuple[str, ...]: list[str]}


class AllOf(NamedTuple):
    """Marks a parameter that stands for a model's options. The command gets them in one dictionary."""

    model: type[Options]
    but: tuple[str, ...] = ()
    wording: str = ""  # A command that words some of them in its own way, in FLAGS.


def option(help: str, metavar: str | None = None, panel: str | None = None, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, **settings)


Db = Annotated[Given, AllOf(ConnectOptions, but=("memory_limit",))]
DbWithMemory = Annotated[Given, AllOf(ConnectOptions)]
Json = Annotated[bool, option("Print the result as JSON.", None, None, "--json")]
Limit = Annotated[int, option("Show this many, or with 0 all.", "N", min=0)]
Within = Annotated[Given, AllOf(ScopeOptions)]
Target = Annotated[Given, AllOf(TargetOptions, but=("keep_newer",), wording="target")]
Output = Annotated[
    Path | None, option("Write the rows to this csv, xlsx, json or parquet file.", "FILE", None, "--output", "-o")
]
DatasetOrFiles = Annotated[
    list[str], typer.Argument(metavar="DATASET|FILE...", help="A dataset, or files to load first as one.")
]
DatasetName = Annotated[str | None, option("The name of the files' dataset.", "DATASET", "Reading")]
RunName = Annotated[str | None, option("A name for the run, which then stands for its id.", "NAME", None, "--as")]
WhichRun = Annotated[
    str | None,
    typer.Argument(
        metavar="[RUN]", help="A run's id or name, or a dataset for its newest run. By default, the newest."
    ),
]


def _parameters(marker: AllOf, first: Sequence[str]) -> list[inspect.Parameter]:
    parameters = []
    for field in (one for one in dataclasses.fields(marker.model) if one.name not in marker.but):
        kind: Any = PARSED_AS.get(field.metadata["read"].__annotations__["return"], str)
        line = FLAGS.get(f"{marker.wording} {field.name}") or FLAGS[field.name]
        default = str(field.default) if isinstance(field.default, Amount) else field.default
        default = None if default == () else default
        least = 0 if kind is float else None
        panel = None if field.name in first else line.panel
        declared = option(line.help, line.metavar, panel, flag(field.name), envvar=line.envvar, min=least)
        parameters.append(
            inspect.Parameter(
                field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared]
            )
        )
    return parameters


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it: with a parameter for each option of each `AllOf`, in its place."""
    parameters, members = [], {}
    for name, parameter in inspect.signature(command).parameters.items():
        if marker := next((one for one in get_args(parameter.annotation) if isinstance(one, AllOf)), None):
            own = _parameters(marker, FIRST.get(command.__name__, ()))
            parameters += own
            members[name] = [one.name for one in own]
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def call(**values: Any) -> None:
        grouped = {name: {member: values.pop(member) for member in own} for name, own in members.items()}
        command(**values, **grouped)

    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


@contextmanager
def opened(connection: Given, must_exist: bool = False) -> Iterator[Warehouse]:
    """The API, with a progress bar that is gone again before anything is printed.

    A command that would find nothing amiss in an empty database says that one which was named `must_exist`.
    """
    path = connection["db"]
    if must_exist and path not in (ConnectOptions.db, ":memory:") and not Path(path).expanduser().exists():
        raise InputError(f"There is no database {path}. Check --db.")
    with terminal.progress_bar() as progress:
        from skybasket.api.warehouse import Warehouse

        warehouse = Warehouse(ConnectOptions.of(connection))
        warehouse.progress = progress
        atexit.register(warehouse.close)  # The command exits sooner, and so spares itself shutting DuckDB down.
        yield warehouse
