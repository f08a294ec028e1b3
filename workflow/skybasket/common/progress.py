"""How long jobs tell their caller what they are doing. The library itself prints nothing."""

from __future__ import annotations

from collections.abc import Callable

# Called, from any thread, with what is happening and the share of it that is done, if that is known.
Progress = Callable[[str, float | None], None]


def silent(activity: str, done: float | None) -> None:
    pass
