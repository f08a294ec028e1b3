"""What every model of options shares: it is frozen, it is valid once it exists, and it reports all mistakes at once."""

from collections.abc import Mapping
from dataclasses import FrozenInstanceError, dataclass, field, fields
from typing import Any, Self, dataclass_transform

from skybasket.common.errors import InputError, near_matches
from skybasket.spec.values import Amount, Reader


def option(read: Reader, default: Any = None) -> Any:
    """A field of a model. Giving it None is the same as leaving it out."""
    return field(default=default, metadata={"read": read})


@dataclass_transform(frozen_default=True)
def model[Model](cls: type[Model]) -> type[Model]:
    """Each method that a dataclass generates adds to every command's start, so `Options` has its own."""
    return dataclass(init=False, eq=False, repr=False)(cls)


@model
class Options:
    def __init__(self, *first: Any, **given: Any) -> None:
        given |= zip(self.names(), first, strict=False)
        mistakes = []
        for one in fields(self):
            value = given.pop(one.name, None)
            try:
                left_out = value is None or value is one.default
                vars(self)[one.name] = one.default if left_out else one.metadata["read"](value, one.name)
            except InputError as error:
                mistakes.append(error.message)
        assert not given, given
        if mistakes:
            raise InputError("\n".join(mistakes))
        self.check()

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(name)

    def check(self) -> None:
        """Refuse values that do not go together."""

    @classmethod
    def names(cls) -> list[str]:
        return [one.name for one in fields(cls)]

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those of some keyword arguments that are this model's."""
        return {name: given[name] for name in cls.names() if name in given}

    @classmethod
    def of(cls, given: Mapping[str, Any], *others: type[Options]) -> Self:
        """From keyword arguments, each of which must be this model's or one of the `others`'."""
        known = [*cls.names(), *(name for other in others for name in other.names())]
        mistakes = [f"There is no option {name!r}.{near_matches(name, known)}" for name in given if name not in known]
        try:
            options = cls(**cls.among(given))
        except InputError as error:
            mistakes.append(error.message)
        if mistakes:
            raise InputError("\n".join(mistakes))
        return options

    def given(self, defaults: bool = False) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON would hold them; with `defaults`, all that are set."""
        values = ((one.name, getattr(self, one.name), one.default) for one in fields(self))
        return {
            name: list(value) if isinstance(value, tuple) else str(value) if isinstance(value, Amount) else value
            for name, value, default in values
            if (defaults and default) or (value is not default and (default is None or value != default))
        }
