"""A store is a folder or an S3 prefix, behind the few operations that both do atomically."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

Content = bytes | bytearray | memoryview

WORK = "work"
RUNS = f"{WORK}/runs"
"""All other work files are parts, which are checked when read, and made again if damaged."""


class Entry(NamedTuple):
    key: str
    size: int
    stamp: str
    """Changes whenever the content does."""
    modified: datetime


class Store(ABC):
    """Files are read and written whole, so every stage bounds the size of those it makes."""

    address: str

    def locate(self, key: str) -> str:
        """A key's address for people and other programs."""
        return f"{self.address.rstrip('/')}/{key}"

    @abstractmethod
    def get(self, key: str, within: range | None = None) -> bytes | None:
        """A file's content, or some of its bytes; None if there is no such file."""

    @abstractmethod
    def put(self, key: str, data: Content) -> None:
        """Readers see all of the new content or none of it."""

    @abstractmethod
    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> bytes:
        """Replace a file by a function of itself, losing no concurrent update."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def purge(self, keys: Sequence[str], within: str) -> None:
        """Delete files, and the folders that this empties inside another."""

    @abstractmethod
    def walk(self, folder: str) -> Iterator[Entry]:
        """Every file in a folder, hidden or not, at any depth and in no order."""

    @abstractmethod
    def entry(self, key: str) -> Entry | None: ...

    @abstractmethod
    def children(self, folder: str) -> tuple[list[Entry], list[str]]:
        """The files, and the keys of the folders, directly inside a folder. The top one is ""."""
