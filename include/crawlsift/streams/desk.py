"""The store as one batch sees it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from crawlsift.errors import TransientError
from crawlsift.releases.pointer import RELEASES
from crawlsift.stages import claims
from crawlsift.storage.files import short_digest
from crawlsift.storage.folder import Folder
from crawlsift.storage.scratch import scratch_folder
from crawlsift.storage.store import RUNS, WORK, Content, Entry, Store


class Desk(Store):
    """Work files stay on this machine's disk: they cost no requests, and end with their batch.

    So `gc` sees none of the batch's claims. Those on releases are made again in the store, for a
    run of the desk's own.
    """

    def __init__(self, store: Store, scratch: Store, run: str) -> None:
        self.address = store.address
        self._store, self._scratch, self._run = store, scratch, run
        self._claimed: set[str] = set()

    def _of(self, key: str) -> Store:
        # The mark of a parser that crashed has to outlive the process.
        is_local = key.startswith(f"{WORK}/") and not key.endswith("/attempt")
        return self._scratch if is_local else self._store

    def locate(self, key: str) -> str:
        return self._of(key).locate(key)

    def get(self, key: str, within: range | None = None) -> bytes | None:
        return self._of(key).get(key, within)

    def put(self, key: str, data: Content) -> None:
        if f"/{claims.CLAIMS}/" in key and key.startswith(RUNS):
            self._claim({name for name in str(data, "utf-8").split() if name.startswith(RELEASES)})
        self._of(key).put(key, data)

    def _claim(self, folders: set[str]) -> None:
        if folders and not self._claimed:
            # Or a sweep might take the claim for a dead run's.
            claims.renew(self._store, self._run)
        claims.claim(self._store, self._run, folders - self._claimed)
        self._claimed |= folders

    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> bytes:
        return self._of(key).update(key, change)

    def delete(self, key: str) -> None:
        self._of(key).purge([key], claims.folder_holding(key).rpartition("/")[0])

    def purge(self, keys: Sequence[str], within: str) -> None:
        self._of(f"{within}/").purge(keys, within)

    def walk(self, folder: str) -> Iterator[Entry]:
        return self._of(folder).walk(folder)

    def entry(self, key: str) -> Entry | None:
        return self._of(key).entry(key)

    def children(self, folder: str) -> tuple[list[Entry], list[str]]:
        return self._of(folder).children(folder)


@contextmanager
def open_desk(store: Store, name: str) -> Iterator[Desk]:
    """It takes over the claims of the stream's last desk, if that one's process was killed."""
    run = f"{RUNS}/{short_digest(f'stream {name}'.encode())}"
    try:
        with scratch_folder() as scratch:
            yield Desk(store, Folder(scratch, is_scratch=True), run)
    finally:
        with suppress(TransientError):  # The store may be what failed.
            claims.remove_folders(store, [run], RUNS)
