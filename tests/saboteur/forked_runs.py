"""Runs `crawlsift ARGS...`, and then again in a new process for each line of further arguments.

Runs and their workers are forked, since imports would otherwise be nine tenths of a killed run.
For each run it prints the id of its process group, and how it ended.
"""

import os
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path

from loky.backend.context import set_start_method

from crawlsift.cli import main

set_start_method("fork")
arguments = sys.argv[:]
with suppress(SystemExit), redirect_stdout(sys.stderr):
    sys.argv = [*arguments, "--workers=1"]
    main()
print("Ready.", flush=True)

for line in sys.stdin:
    if not (pid := os.fork()):
        os.setsid()
        sys.stdout = sys.stderr = Path(os.environ["SABOTAGE"], "log").open("w", buffering=1)  # noqa: SIM115
        sys.argv = [*arguments, *line.split()]
        main()
    print(pid, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
