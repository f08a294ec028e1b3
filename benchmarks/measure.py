"""Timing whole processes, in turns, and laying out the results."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

REPEATS = 3
ENOUGH_SECONDS = 30  # A program that has used this much on a case is not run on it again.
PEER_LIMIT = 60
OWN_LIMIT = 600

Rows = Iterator[Sequence[object]]


@dataclass
class Timing:
    seconds: float
    megabytes: float = 0
    stopped: bool = False
    failure: str | None = None
    output: str = ""
    run: dict[str, Any] = field(default_factory=dict)  # skybasket's row of mining.runs.

    def __str__(self) -> str:
        return self.failure or (f"{self.seconds:.0f} (stopped)" if self.stopped else f"{self.seconds:.2f}")


def timed(command: Sequence[object], limit: int = OWN_LIMIT) -> Timing:
    launcher = [sys.executable, "-S", Path(__file__).with_name("launch.py"), "launch.txt", limit]
    done = subprocess.run(list(map(str, [*launcher, *command])), capture_output=True, text=True, check=True)
    seconds, peak, code = map(float, Path("launch.txt").read_text().split())
    if seconds >= limit:
        return Timing(limit, peak / 1e6, stopped=True)
    return Timing(
        seconds, peak / 1e6, failure=f"failed: {done.stderr[-500:]}" if code else None, output=done.stdout + done.stderr
    )


def skybasket(*arguments: object, limit: int = OWN_LIMIT) -> Timing:
    timing = timed([Path(sys.executable).with_name("skybasket"), *arguments, "--json"], limit)
    if timing.failure or (timing.stopped and limit == OWN_LIMIT):
        raise SystemExit(f"skybasket {arguments}: {timing}")
    if not timing.stopped:
        timing.run = json.loads(timing.output.splitlines()[0])
    return timing


def fresh(*arguments: object, limit: int = OWN_LIMIT) -> Timing:
    """`skybasket mine` on two threads, from a file to patterns in a new database."""
    for name in ("fresh.duckdb", "fresh.duckdb.wal"):
        Path(name).unlink(missing_ok=True)
    return skybasket("mine", *arguments, "--threads", 2, "--db", "fresh.duckdb", limit=limit)


def in_turns(*programs: Callable[[], Timing], repeats: int = REPEATS) -> list[Timing]:
    """Run the programs alternately, and return each one's median run."""
    timings: list[list[Timing]] = [[] for _ in programs]
    for _ in range(repeats):
        for program, own in zip(programs, timings, strict=True):
            if sum(timing.seconds for timing in own) < ENOUGH_SECONDS:
                own.append(program())
    return [sorted(own, key=lambda timing: timing.seconds)[(len(own) - 1) // 2] for own in timings]


def ratio(peer: Timing, seconds: float) -> str:
    if peer.failure or seconds >= PEER_LIMIT:
        return ""
    value = peer.seconds / seconds
    return f"{'over ' * peer.stopped}{value:,.{0 if value >= 20 else 1}f}x"


def table(header: str, rows: Iterable[Sequence[object]], words: int = 1) -> str:
    """Markdown, with the first `words` columns on the left and figures on the right. Rows print as they come."""
    names = header.split(" | ")
    lines = [f"| {header} |", "|" + "---|" * words + "--:|" * (len(names) - words)]
    for row in rows:
        lines.append("| " + " | ".join(map(str, row)) + " |")
        print(lines[-1], file=sys.stderr, flush=True)
    return "\n".join(lines)
