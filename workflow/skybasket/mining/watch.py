"""Keeps an eye on a run's time: says what would narrow a long search, and ends one at its --time-limit."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from skybasket.analysis.advice import FEW
from skybasket.common.errors import SkybasketError
from skybasket.common.progress import Progress
from skybasket.spec.options import MineOptions, RunOptions
from skybasket.store.session import Session

log = logging.getLogger(__name__)

LONG_SECONDS = 10
SHORT = 4  # A length at which even a large order has few subsets.


def narrowing(options: RunOptions) -> str:
    """The option that would shorten this search most, going by what makes searches long."""
    if not isinstance(options, MineOptions):
        if options.max_length > 3:
            return f"lower --max-length from {options.max_length}"
        return f"raise --min-support from {options.min_support}"
    if options.algorithm != "auto":
        return "use --algorithm auto"
    if not options.min_support:
        return f"add --min-support {FEW}, which leaves out what only a few large orders share"
    if not options.max_length and (options.min_length or 1) <= SHORT:
        return f"add --max-length {SHORT}"
    return f"raise --min-support from {options.min_support}"


class Watch:
    """Stands in for the `Progress` of a search, which reports several times a second."""

    def __init__(self, options: RunOptions, progress: Progress) -> None:
        self.options, self.progress = options, progress
        self.started, self.has_advised = time.monotonic(), False

    def __call__(self, activity: str, done: float | None) -> None:
        self.check()
        if not self.has_advised and time.monotonic() - self.started >= LONG_SECONDS:
            self.has_advised = True
            log.info("This is a long search. To narrow it, %s.", narrowing(self.options))
        self.progress(activity, done)

    def check(self) -> None:
        limit = self.options.time_limit
        if limit is not None and time.monotonic() - self.started >= limit:
            raise SkybasketError(
                f"The search was stopped at its time limit of {limit:g} s, and nothing was stored. "
                f"To narrow it, {narrowing(self.options)}. Or raise --time-limit."
            ) from None

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Compiling does not count, so that a limit means the same on the first run."""
        before = time.monotonic()
        yield
        self.started += time.monotonic() - before

    @contextmanager
    def over(self, session: Session) -> Iterator[None]:
        """Interrupt its queries at the limit."""
        limit, ended = self.options.time_limit, threading.Event()
        if limit is None:
            yield
            return

        def interrupt() -> None:
            wait = min(self.started + limit - time.monotonic(), threading.TIMEOUT_MAX)
            while not ended.wait(wait):  # Between two queries, DuckDB forgets an interrupt.
                session.connection.interrupt()
                wait = 0.05

        # In a caller's own transaction, an interrupted query would abort all that came before it.
        timer = threading.Thread(target=(lambda: None) if session.is_callers_transaction else interrupt)
        timer.start()
        try:
            yield
        except Exception:
            self.check()
            raise
        finally:
            ended.set()
            timer.join()
        self.check()
