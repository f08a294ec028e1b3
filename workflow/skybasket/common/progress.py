"""How long jobs tell their caller what they are doing. The library itself prints nothing."""

from collections.abc import Callable

# Called, from any thread, with what is happening and the share of it that is done, if that is known.
Progress = Callable[[str, float | None], None]
# How a search tells a run of the share that is done, and of the nodes that it has visited.
Report = Callable[[float, int], None]


def searching(activity: str, found: str, nodes: int) -> str:
    """The share done may stand still for long, so these counts show that the search goes on."""
    counts = [*[f"{nodes:,} tried"] * bool(nodes), *[found] * bool(found)]
    return f"{activity}: {', '.join(counts)}" if counts else activity


def silent(activity: str, done: float | None) -> None:
    pass
