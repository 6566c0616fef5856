"""The lists and benchmarks that a recipe names: which files they are, and what they hold now."""

import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

from crawlsift.errors import CrawlsiftError
from crawlsift.storage import web
from crawlsift.storage.cache import cached
from crawlsift.storage.failures import attempt
from crawlsift.storage.patterns import ANY_DEPTH, glob
from crawlsift.storage.sources import entry_at, kept_copy, open_store

_TRUST = 20
"""A server's answer stands for this many times as long as it took, which bounds its cost."""


@dataclass(frozen=True)
class UserFile:
    address: str
    stamp: str
    key: PurePosixPath
    """Its path from the file or folder that was named, that name included."""

    @cached_property
    def name(self) -> str:
        """Without folders or extensions."""
        key = self.key
        return (key.with_suffix("") if key.suffix in (".gz", ".zst", ".lz4") else key).stem

    def is_a(self, *extensions: str) -> bool:
        return any(suffix.lower() in extensions for suffix in self.key.suffixes)

    @property
    def path(self) -> Path:
        return kept_copy(self.address, self.stamp)

    @cached_property
    def sha256(self) -> str:
        """Only the first process on a machine reads the file for it."""

        def write(note: Path) -> None:
            with attempt(f"read {web.public(self.address)}"), self.path.open("rb") as file:
                note.write_text(hashlib.file_digest(file, "sha256").hexdigest())

        return cached("digests", f"{self.address} {self.stamp}", write).read_text()


_answers: dict[str, tuple[float, tuple[UserFile, ...]]] = {}


def files_at(address: str) -> tuple[UserFile, ...]:
    """A file, or those in a folder at any depth. Asking again is cheap, and notices a change."""
    if "://" not in address:
        path = os.path.abspath(os.path.expanduser(address))  # noqa: PTH100, PTH111
        with attempt(f"read {address}"):
            return _local_files(path, tuple(_change_times(path)))
    expiry, files = _answers.get(address, (0, ()))
    if (asked := time.monotonic()) >= expiry:
        files = _find(address)
        _answers[address] = asked + _TRUST * (time.monotonic() - asked), files
    return files


def _change_times(path: str) -> Iterator[int]:
    """Bare system calls, at a twentieth of the cost of a store's listing."""
    yield os.stat(path).st_ctime_ns  # noqa: PTH116
    if os.path.isdir(path):  # noqa: PTH112
        for entry in os.scandir(path):
            if not entry.name.startswith("."):
                yield from (
                    _change_times(entry.path) if entry.is_dir() else [entry.stat().st_ctime_ns]
                )


@lru_cache
def _local_files(path: str, _changed: tuple[int, ...]) -> tuple[UserFile, ...]:
    return _find(path)


def _find(address: str) -> tuple[UserFile, ...]:
    top = PurePosixPath(web.public(address).rstrip("/").rpartition("/")[2])
    if address.startswith(web.SCHEMES):
        return (UserFile(address, web.stamp(address), top),)
    if entry := entry_at(address):
        return (UserFile(address, entry.stamp, top),)
    store = open_store(address)
    if not (found := sorted(glob(store, [ANY_DEPTH]))):
        raise CrawlsiftError(f"There is no file at {address}.")
    return tuple(UserFile(store.locate(file.key), file.stamp, top / file.key) for file in found)
