"""Drains a topic with processes that are killed on the way, and prints where each one was.

They are forked from this one, which has done the slow imports.
"""

import os
import re
import signal
import sys
from itertools import count
from pathlib import Path
from threading import Timer

from corpus import run, write_rows
from crawlsift.jobs import stream as job
from streaming import drain, pages

source, store, *moments = sys.argv[1:]
job.GROWTH = 2


def die(moment):
    print(moment, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def die_at(moment):
    """After some seconds, or just before the Nth time that a file is put in place or removed."""
    number, _, pattern = moment.partition(" ")
    matches = count(1)

    def hook(event, arguments):
        if event in ("os.rename", "os.remove") and os.access(arguments[0], os.F_OK):
            is_match = re.search(pattern, f"{event} {arguments[event == 'os.rename']}")
            if is_match and next(matches) == int(number):
                die(moment)

    if pattern:
        sys.addaudithook(hook)
    else:
        Timer(float(number), die, [moment]).start()


run(write_rows(Path(f"{store}.jsonl"), pages(0)), f"{store}.warm")
for moment in [*moments, None]:
    if not os.fork():
        if moment:
            die_at(moment)
        drain(source, store, batch_size=3, keep_minutes=0)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) in (0, -signal.SIGKILL)
