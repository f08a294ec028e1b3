"""Does ahead, on another thread, what a call would otherwise wait for."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress


def meanwhile(prepare: Callable[[], object]) -> threading.Thread:
    """Whoever needs the result asks for it again, and so meets any error."""

    def quietly() -> None:
        with suppress(Exception):
            prepare()

    (thread := threading.Thread(target=quietly)).start()
    return thread


def ahead[Value](values: Iterator[Value]) -> Generator[Value]:
    """The same values, of which a few are made before they are asked for. None of them is None."""
    with ThreadPoolExecutor(1) as helper:
        pending = deque(helper.submit(next, values, None) for _ in range(3))
        while (value := pending.popleft().result()) is not None:
            pending.append(helper.submit(next, values, None))
            yield value
