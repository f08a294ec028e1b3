"""Has units compiled by other processes, which use all cores and leave this one's numba, memory and Ctrl-C alone."""

import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, as_completed
from contextlib import suppress
from pathlib import Path

from skybasket.common.machine import available_cores
from skybasket.engine.native import builds
from skybasket.engine.native.units import Unit

log = logging.getLogger(__name__)

MOST_PROCESSES = 4  # Each takes a second to start, and 200 MB.
PROGRAM = f"import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; from {__package__}.compiler import main; main()"
REPLY = "object file: "  # It marks the compiler's answers among whatever else its Python prints.
Order = tuple[Unit, bool]  # With whether the code must run on any processor of this architecture.

_lock = threading.Lock()
_orders: dict[Order, Future[bytes]] = {}
_waiting: list[Order] = []
_at_work: set[threading.Thread] = set()


def compiled(units: Iterable[Unit], portable: bool) -> Iterator[tuple[Unit, bytes]]:
    """Each one's object file, as it is done, or a ChildProcessError. Threads that ask for the same unit share the
    work."""
    with _lock:
        wanted = [(unit, portable) for unit in units]
        if wanted and not _orders:
            log.info("Compiling the search for this machine. This happens once, and takes some seconds.")
        for order in wanted:
            if order not in _orders:
                _orders[order] = Future()
                _waiting.append(order)
        _waiting.sort(key=lambda order: order[0].size)
        while len(_at_work) < min(available_cores(), MOST_PROCESSES, len(_waiting)):
            _at_work.add(thread := threading.Thread(target=_work, daemon=True))
            thread.start()
        futures = {_orders[order]: order[0] for order in wanted}
    return ((futures[future], future.result()) for future in as_completed(futures))


def _next() -> Order | None:
    with _lock:
        if not _waiting:
            _at_work.discard(threading.current_thread())
        return _waiting.pop() if _waiting else None


def _work() -> None:
    order = _next()
    if order is None:
        return
    try:
        with _started() as process:
            while order:
                _orders[order].set_result(_ask(process, order))
                order = _next()
    except Exception as error:
        # The search will go another way, so no other unit is worth compiling.
        while order:
            _orders[order].set_exception(ChildProcessError(str(error)))
            order = _next()


def _ask(process: subprocess.Popen[str], order: Order) -> bytes:
    assert process.stdin and process.stdout
    unit, portable = order
    request = [builds.software(), unit.function.__module__, unit.function.__name__, [*unit.given], portable]
    with suppress(OSError):  # If it has ended, what it printed says why.
        print(json.dumps(request), file=process.stdin, flush=True)
    printed = []
    for line in process.stdout:
        if line.startswith(REPLY) and line.endswith("\n"):
            return bytes.fromhex(line.removeprefix(REPLY))
        if line.strip():
            printed.append(line.strip())
    with suppress(OSError):  # A request that could not be sent would fail again here.
        process.stdin.close()
    log.debug("The compiler printed:\n%s", "\n".join(printed))
    if process.wait() > 0 and printed:
        raise ChildProcessError(printed[-1][:300])
    raise ChildProcessError(f"{sys.executable} ended with exit code {process.returncode}.")


def _started() -> subprocess.Popen[str]:
    if not sys.executable or getattr(sys, "frozen", False):  # A frozen program would start itself again.
        raise ChildProcessError("This program has no Python that it could start.")
    settings = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    settings |= {
        # numba would optimise each step by itself, and again in each caller. The compiler does so once, at the end.
        "NUMBA_OPT": "0",
        "NUMBA_BOUNDSCHECK": str(int(builds.CHECKED)),
        "NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING": "1",
        "PYTHONIOENCODING": "utf-8",
    }
    # Python skips what is not text. An empty entry would let a user's file stand in for a module that numba imports.
    paths = [os.path.abspath(path) for path in sys.path if isinstance(path, str) and path]
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM, *paths],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=settings,
        cwd=Path(__file__).parent,  # numba also reads settings from a file in the working folder.
        start_new_session=True,  # A terminal's Ctrl-C would otherwise end it, and look like a failure.
    )
