"""Steps that go wrong, as files in the current folder tell them to."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from crawlsift import CrawlsiftError, Outcome
from crawlsift.errors import TransientError


def stumble(documents):
    with suppress(FileNotFoundError):
        Path("kill").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    with suppress(FileNotFoundError):
        Path("fail").unlink()
        raise TransientError("The disk is full.")
    return Outcome()


def hang_or_refuse(documents):
    with suppress(FileExistsError):
        Path("hanging").symlink_to(str(os.getpid()))
        time.sleep(600)
    with Path("refusals").open("a") as refusals:
        refusals.write("x")
    raise CrawlsiftError("Mend your step.")
