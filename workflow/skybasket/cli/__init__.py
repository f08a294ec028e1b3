"""The command line. It parses, calls the Python API and prints; `--help` loads nothing heavy."""

import gc
import logging
import os
import sys

from skybasket.cli import signals
from skybasket.cli.retry import with_whole_commands
from skybasket.common.errors import SkybasketError, UnknownColumns, without_passwords


def _run() -> int:
    """The one error boundary. Set SKYBASKET_DEBUG=1 for tracebacks."""
    from skybasket.cli import terminal
    from skybasket.cli.app import app_for

    logger = logging.getLogger("skybasket")
    logger.addHandler(terminal.Notices())
    logger.setLevel(logging.DEBUG if os.environ.get("SKYBASKET_DEBUG") else logging.INFO)
    try:
        try:
            app_for(sys.argv[1:])(prog_name="skybasket")
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        if stop.code == 130:
            terminal.notice("Interrupted.")
        return stop.code if isinstance(stop.code, int) else 0
    except BrokenPipeError:
        return 1
    except Exception as error:
        if signals.received():  # A library made its own error of the KeyboardInterrupt.
            terminal.notice("Interrupted.")
            return 130
        if os.environ.get("SKYBASKET_DEBUG"):
            logger.exception("Details:")
        bug = f"{type(error).__name__}: {error}\nThis is a bug. SKYBASKET_DEBUG=1 shows where."
        message = error.message if isinstance(error, SkybasketError) else bug
        if isinstance(error, UnknownColumns) and error.readings:
            message = with_whole_commands(error, sys.argv[1:])
        terminal.failure(without_passwords(message), as_json="--json" in sys.argv)
        return error.exit_code if isinstance(error, SkybasketError) else 1
    return 0


def main() -> None:
    # Collecting garbage among the imports, and tearing them down, would be a third of a short command.
    gc.set_threshold(200_000, 50, 50)
    sys.setswitchinterval(0.0002)  # While kernels load on another thread, each query would wait 5 ms for its turn.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # No linear algebra is done, so spare its threads' start.
    encoding = "utf-8" if sys.platform == "win32" else None  # There, a pipe or a file would get a legacy code page.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        signals.listen()
        code = _run()
    except KeyboardInterrupt:
        code = 130
    sys.stderr.flush()
    os._exit(code)
