"""Runs with one model and prompt take turns, since at once they would pay for the same answers."""

import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from crawlsift.errors import CrawlsiftError
from crawlsift.storage.store import Store

_SECONDS = 60
"""How long a turn outlasts a run that was killed on another machine."""
_RENEWALS = 4
_SECONDS_BETWEEN_LOOKS = 1

_log = logging.getLogger(__name__)


@contextmanager
def turn(store: Store, folder: str) -> Iterator[None]:
    key, ended = f"{folder}/turn", Event()
    owner = f"{socket.gethostname()} {os.getpid()} {os.urandom(4).hex()} ".encode()

    def taken(current: bytes | None) -> bytes:
        if current and not current.startswith(owner) and _is_held(current):
            return current
        return b"%b%d" % (owner, time.time() + _SECONDS)

    def renew() -> None:
        while not ended.wait(_SECONDS / _RENEWALS):
            with suppress(CrawlsiftError):  # The run will notice if the store stays away.
                store.update(key, taken)

    if not store.update(key, taken).startswith(owner):
        _log.warning("Waiting for another run with this model and prompt: %s", store.locate(key))
        while not store.update(key, taken).startswith(owner):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    (renewing := Thread(target=renew, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        renewing.join()
        with suppress(CrawlsiftError):
            if (store.get(key) or b"").startswith(owner):
                store.delete(key)


def _is_held(turn: bytes) -> bool:
    try:
        host, process, _, expiry = turn.decode().split()
        if host == socket.gethostname():
            with suppress(PermissionError):  # Another user's.
                os.kill(int(process), 0)
        return int(expiry) > time.time()
    except (ValueError, ProcessLookupError):
        return False
