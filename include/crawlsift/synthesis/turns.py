"""Runs with one model and prompt take turns, since at once they would pay for the same answers."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from crawlsift.errors import CrawlsiftError
from crawlsift.storage.leases import Lease
from crawlsift.storage.store import Store

_SECONDS = 60
"""How long a turn outlasts a run that was killed on another machine."""
_RENEWALS = 4
_SECONDS_BETWEEN_LOOKS = 1

_log = logging.getLogger(__name__)


@contextmanager
def turn(store: Store, folder: str) -> Iterator[None]:
    key, ended = f"{folder}/turn", Event()
    lease = Lease(store, key, _SECONDS)

    def renew() -> None:
        while not ended.wait(_SECONDS / _RENEWALS):
            with suppress(CrawlsiftError):  # The run will notice if the store stays away.
                lease.take()

    if not lease.take(from_the_dead=True):
        _log.warning("Waiting for another run with this model and prompt: %s", store.locate(key))
        while not lease.take(from_the_dead=True):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    (renewing := Thread(target=renew, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        renewing.join()
        with suppress(CrawlsiftError):
            lease.give_up()
