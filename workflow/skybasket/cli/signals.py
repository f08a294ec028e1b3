"""Turns Ctrl-C and SIGTERM into one KeyboardInterrupt, raised where it can unwind the command."""

import signal
import sys
import threading
from types import FrameType

STOPS = (signal.SIGINT, signal.SIGTERM)


def listen() -> None:
    sys.unraisablehook = _dropped
    for number in STOPS:
        signal.signal(number, _interrupt)


def received() -> bool:
    return signal.getsignal(signal.SIGINT) == signal.SIG_DFL


def _interrupt(_: int, frame: FrameType | None) -> None:
    while frame is not None:
        # An extension module that is interrupted as it loads aborts the process, or reports a broken install.
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return _again_soon()
        frame = frame.f_back
    for number in STOPS:
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
    raise KeyboardInterrupt


def _dropped(event: sys.UnraisableHookArgs) -> None:
    """Python drops what a finalizer raises, and the command would go on."""
    if isinstance(event.exc_value, KeyboardInterrupt):
        listen()
        _again_soon()
    else:
        sys.__unraisablehook__(event)


def _again_soon() -> None:
    threading.Timer(0.01, _resend).start()


def _resend() -> None:
    """Not by os.kill, which on Windows ends the process without calling its handler."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    else:
        signal.raise_signal(signal.SIGTERM)
