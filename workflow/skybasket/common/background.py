"""Does ahead, on another thread, what a call would otherwise wait for."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress


def meanwhile(prepare: Callable[[], object]) -> threading.Thread:
    """Whoever needs the result asks for it again, and so meets any error."""

    def quietly() -> None:
        with suppress(Exception):
            prepare()

    (thread := threading.Thread(target=quietly)).start()
    return thread
