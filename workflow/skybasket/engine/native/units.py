"""Units of machine code: a kernel has one for each choice of the parameters that may be None."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, NoneType
from typing import Any, NamedTuple, get_args


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that is compiled into the kernels that call it."""
    function.is_step = True  # type: ignore[attr-defined]
    return function


def is_step(value: object) -> bool:
    return hasattr(value, "is_step")


def is_kernel(value: object) -> bool:
    return hasattr(value, "is_kernel")


def _globals_used(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: function.__globals__[name] for name in function.__code__.co_names if name in function.__globals__}


def with_globals(function: Callable[..., Any], replace: Callable[[Any], Any]) -> Callable[..., Any]:
    """A copy of a function, with each global that it uses replaced. So numba finds compiled forms of what it calls,
    while its module stays plain Python."""
    replaced = {name: replace(value) for name, value in _globals_used(function).items()}
    return FunctionType(function.__code__, function.__globals__ | replaced, argdefs=function.__defaults__)


def optional(function: Callable[..., Any]) -> set[str]:
    """The parameters that may be None."""
    return {name for name, hint in inspect.unwrap(function).__annotations__.items() if NoneType in get_args(hint)}


class Unit(NamedTuple):
    function: Callable[..., Any]
    given: frozenset[str]

    @classmethod
    def of(cls, kernel: Callable[..., Any], given: Iterable[str] = ()) -> Unit:
        """A kernel passes such a parameter on under the same name, so its own `given` serves those that it calls."""
        return cls(inspect.unwrap(kernel), frozenset(given) & optional(kernel))

    @property
    def name(self) -> str:
        """Of its symbol, and of its file."""
        return "-".join([f"{self.function.__module__}.{self.function.__name__}", *sorted(self.given)])

    def _reached(self) -> Iterator[Any]:
        """Its own function, its steps, and the kernels that those call."""
        seen: list[Any] = [self.function]
        for function in seen:
            yield function
            for other in () if is_kernel(function) else _globals_used(function).values():
                if (is_kernel(other) or is_step(other)) and other not in seen:
                    seen.append(other)

    def with_callees(self) -> set[Unit]:
        called = (Unit.of(one, self.given) for one in self._reached() if is_kernel(one))
        return {self}.union(*(unit.with_callees() for unit in called))

    @property
    def size(self) -> int:
        """Its bytecode, by which it takes more or less long to compile."""
        return sum(len(one.__code__.co_code) for one in self._reached() if not is_kernel(one))
