"""Units of machine code: a kernel has one for each choice of the parameters that may be None."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

COMPILER = "SKYBASKET_IS_COMPILER"  # Set in the environment of a process that compiles them.


class Unit(NamedTuple):
    function: Callable[..., Any]
    given: frozenset[str]

    @classmethod
    def of(cls, function: Callable[..., Any], given: Iterable[str] = ()) -> Unit:
        """A kernel passes such a parameter on under the same name, so its own `given` serves those that it calls."""
        function = inspect.unwrap(function)
        return cls(function, frozenset(given) & optional(function))

    @property
    def name(self) -> str:
        """Of its symbol, and of its file."""
        return "-".join([f"{self.function.__module__}.{self.function.__name__}", *sorted(self.given)])

    def _reached(self) -> Iterator[Any]:
        """Its own function, its steps, and the kernels that those call."""
        seen: list[Any] = [self.function]
        for function in seen:
            yield function
            for name in () if hasattr(function, "is_kernel") else function.__code__.co_names:
                other = function.__globals__.get(name)
                if (hasattr(other, "is_kernel") or hasattr(other, "is_step")) and other not in seen:
                    seen.append(other)

    def with_callees(self) -> set[Unit]:
        called = (Unit.of(one, self.given) for one in self._reached() if hasattr(one, "is_kernel"))
        return {self}.union(*(unit.with_callees() for unit in called))

    @property
    def size(self) -> int:
        """Its bytecode, by which it takes more or less long to compile."""
        return sum(len(one.__code__.co_code) for one in self._reached() if not hasattr(one, "is_kernel"))


def optional(function: Callable[..., Any]) -> set[str]:
    return {name for name, hint in function.__annotations__.items() if hint.endswith("| None")}
