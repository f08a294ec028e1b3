"""Where arguments are parsed differently than Typer would.

Its check of any value imports pydantic, which is a tenth of a short command. So plain values are taken as they are, and
only the others go to Typer, for its messages.
"""

import inspect
from collections import Counter
from functools import partial
from typing import Any, get_args

from typer.core import TyperCommand, TyperGroup

from skybasket.common.errors import InputError


def _value(parameter: Any, annotation: Any, ctx: Any, value: Any) -> Any:
    kind, declaration = get_args(annotation) or (None, None)
    kinds = get_args(kind) if type(None) in get_args(kind) else (kind,)
    if (value is parameter.default and not parameter.required) or (str in kinds and isinstance(value, str)):
        return value
    if list[str] in kinds and isinstance(value, list | tuple) and value:
        return list(value)
    if int in kinds and isinstance(value, str) and value.isdecimal() and int(value) >= (declaration.min or 0):
        return int(value)
    return type(parameter).process_value(parameter, ctx, value)


def _quickened(command: Any, parameters: list[Any]) -> list[Any]:
    declared = inspect.signature(command.callback).parameters
    for one in parameters:
        one.process_value = partial(_value, one, declared[one.name].annotation if one.name in declared else None)
        if one.param_type_name == "argument" or one.is_flag:  # Help would show <bool>, as if a switch took a value.
            one.display_type_rich = lambda ctx: None
    return parameters


class Commands(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _quickened(self, super().get_params(ctx))


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _quickened(self, super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        as_json = "--json" in args
        try:
            self._refuse_repeats(ctx, args)
            return super().parse_args(ctx, args)
        except Exception as error:
            if as_json and hasattr(error, "format_message"):  # Typer would print this one itself, and no JSON.
                raise InputError(error.format_message()) from None
            raise

    def _refuse_repeats(self, ctx: Any, args: list[str]) -> None:
        """The parser would keep the last in silence."""
        for parameter, uses in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if uses > 1 and not parameter.multiple and not getattr(parameter, "is_flag", False):
                raise InputError(f"{parameter.opts[0]} is given {uses} times, and takes one value. Give it once.")
