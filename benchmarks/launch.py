"""Runs a command and writes its wall time, peak memory and ending to a file.

This is a process of its own because a child's peak memory includes its parent's at the time of the fork.
Usage: launch.py RESULT_FILE SECONDS COMMAND...
"""

import os
import signal
import sys
import time

result, limit, *command = sys.argv[1:]
started = time.perf_counter()
child = os.posix_spawnp(command[0], command, os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(int(limit))
_, status, usage = os.wait4(child, 0)
with open(result, "w") as file:
    print(time.perf_counter() - started, usage.ru_maxrss * 1024, os.waitstatus_to_exitcode(status), file=file)
