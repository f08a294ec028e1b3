"""Has units compiled by other processes, which use all cores and leave this one's numba, memory and Ctrl-C alone."""

from __future__ import annotations

import json
import logging
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, as_completed
from contextlib import suppress
from typing import IO

from skybasket.common.errors import SkybasketError
from skybasket.common.machine import available_cores
from skybasket.engine.native.units import COMPILER, Unit

log = logging.getLogger(__name__)

MOST_PROCESSES = 4  # Each takes a second to start, and 200 MB.
Order = tuple[Unit, bool]  # With whether the code must run on any processor of this architecture.

_lock = threading.Lock()
_orders: dict[Order, Future[bytes]] = {}
_waiting: list[Order] = []
_at_work: set[threading.Thread] = set()


def compiled(units: Iterable[Unit], portable: bool) -> Iterator[tuple[Unit, bytes]]:
    """Each one's object file, as it is done. Threads that ask for the same unit share the work."""
    with _lock:
        wanted = [(unit, portable) for unit in units]
        if wanted and not _orders:
            log.info("Compiling the search for this machine. This happens once, and takes some seconds.")
        for order in wanted:
            if order not in _orders or (_orders[order].done() and _orders[order].exception()):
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
    while order:
        try:
            with tempfile.TemporaryFile() as errors, _started(errors) as process:
                assert process.stdin and process.stdout
                with suppress(EOFError, BrokenPipeError):
                    while order:
                        unit, portable = order
                        named = [unit.function.__module__, unit.function.__name__, [*unit.given], portable]
                        process.stdin.write(f"{json.dumps(named)}\n".encode())
                        process.stdin.flush()
                        _orders[order].set_result(pickle.load(process.stdout))
                        order = _next()
                    return
                process.wait()
                errors.seek(0)
                raise ChildProcessError(
                    errors.read().decode(errors="replace")[-2000:] or f"Exit code {process.returncode}."
                )
        except Exception as error:
            assert order
            _orders[order].set_exception(SkybasketError(f"The search could not be compiled. {error}"))
            order = _next()


def _started(errors: IO[bytes]) -> subprocess.Popen[bytes]:
    """numba would optimise each step by itself, and again in each caller. The compiler does so once, at the end."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    settings |= {COMPILER: "1", "NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    settings["NUMBA_BOUNDSCHECK"] = os.environ.get("NUMBA_BOUNDSCHECK", "0")
    command = [sys.executable, "-P", "-c", f"import gc; gc.disable(); from {__package__}.compiler import main; main()"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, env=settings)
