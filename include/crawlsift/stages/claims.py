"""How runs and `gc` keep out of each other's way, with nothing but the store between them.

A run claims the folders that a stage needs before it starts the stage, and then looks for a sweep.
`gc` announces its sweep, and then reads the claims. So at least one of them sees the other.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.pointer import RELEASES
from crawlsift.storage.files import short_digest
from crawlsift.storage.leases import Lease, is_leased
from crawlsift.storage.store import RUNS, WORK, Store

CLAIMS = "claims"

_FOLDER = re.compile(rf'(?:{WORK}/\w+|{RELEASES}/[^/"]+)/[0-9a-f]{{12,}}')
_SWEEP = f"{WORK}/sweep"
_ALIVE = "alive"
_SWEEP_SECONDS = 120


class Claims(NamedTuple):
    """Those of one run in progress."""

    run: str
    last_seen: datetime
    folders: set[str]


def folders_named(text: str) -> list[str]:
    """The parts and releases that a shard's JSON mentions."""
    return _FOLDER.findall(text)


def folder_holding(key: str) -> str:
    """The part, run, version or prompt's answers that a file belongs to."""
    return "/".join(key.split("/")[:3])


def claim(store: Store, run: str, folders: Iterable[str]) -> None:
    if data := "\n".join(sorted(folders)).encode():
        store.put(f"{run}/{CLAIMS}/{short_digest(data)}", data)
        renew(store, run)


def renew(store: Store, run: str) -> None:
    """Show that the run is in progress, and wait for any sweep to pass."""
    store.put(f"{run}/{_ALIVE}", b"")
    while is_leased(store, _SWEEP):
        time.sleep(1)
        # The sweep may have taken this run for over, and removed the sign.
        store.put(f"{run}/{_ALIVE}", b"")


def give_up(store: Store, run: str) -> None:
    store.delete(f"{run}/{_ALIVE}")


def remove_folders(store: Store, folders: Iterable[str], within: str) -> None:
    store.purge([file.key for folder in folders for file in store.walk(folder)], within)


def in_progress(store: Store, idle: timedelta) -> Iterator[Claims]:
    """A run that was killed cannot say so. It counts as over once it has been idle this long."""
    for run in store.children(RUNS)[1]:
        alive = store.entry(f"{run}/{_ALIVE}")
        if alive and datetime.now(UTC) - alive.modified < idle:
            files = store.children(f"{run}/{CLAIMS}")[0]
            folders = {folder for file in files for folder in _claimed(store, file.key)}
            yield Claims(run, alive.modified, {run, *folders})


@contextmanager
def sweeping(store: Store) -> Iterator[Callable[[], None]]:
    """Hold runs back. The sweep calls what this yields before each removal, to keep its lease."""
    lease = Lease(store, _SWEEP, _SWEEP_SECONDS)

    def take() -> None:
        if not lease.take():
            raise CrawlsiftError("Another gc is at work in this store. Try again in two minutes.")

    def keep() -> None:
        if not (left := lease.seconds_left()):
            raise CrawlsiftError("gc stalled for so long that runs may have gone on. Run it again.")
        if left < 0.75 * _SWEEP_SECONDS:
            take()

    take()
    try:
        yield keep
    finally:
        lease.give_up()


def _claimed(store: Store, key: str) -> list[str]:
    data = store.get(key)
    if data is not None and not key.endswith(short_digest(data)):
        raise CrawlsiftError(
            f"{store.locate(key)} is damaged, so there is no telling what its run needs. Let the "
            "run end, or delete that file if the run is dead."
        )
    return (data or b"").decode().split()
