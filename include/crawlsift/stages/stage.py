"""The contract of a stage, and the workspace in which a shard makes its part."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import pyarrow as pa

from crawlsift.settings import Settings
from crawlsift.stages.run import Output, Part, Run
from crawlsift.storage import shuffle
from crawlsift.storage.files import short_digest
from crawlsift.storage.store import WORK, Content, Store
from crawlsift.storage.tables import TableWriter


class Workspace:
    """Where one shard saves its files and keeps its counts."""

    def __init__(self, store: Store, folder: str) -> None:
        self.store = store
        self.folder = folder
        self.rejected: Counter[str] = Counter()
        self.tallies: Counter[str] = Counter()
        self._files: list[Output] = []

    def save(self, kind: str, name: str, data: Content, **facts: Any) -> Output:
        key = f"{self.folder}/{name}"
        return self.adopt(Output.write(self.store, key, data, kind=kind, name=name, **facts))

    def save_table(self, kind: str, name: str, table: TableWriter) -> Output:
        return self.save(
            kind, f"{name}.parquet", table.close(), rows=table.rows, raw_size=table.raw_size
        )

    def save_shuffle(self, kind: str, partitions: Iterable[pa.RecordBatch]) -> Output:
        data, offsets = shuffle.pack(partitions)
        return self.save(kind, f"{kind}-{len(self._files):05}.shuffle", data, offsets=offsets)

    def adopt(self, file: Output) -> Output:
        """Count a file that is already in the store among the part's."""
        self._files.append(file)
        return file

    def part(self) -> Part:
        return Part(files=self._files, rejected=self.rejected, tallies=self.tallies)


class Stage(Settings):
    """A subclass is a stage, and an instance is one of its shards.

    `work` sees only the shard's fields, and the part's address hashes all of them. So whatever
    could change a part changes its address, and a part that exists is never stale.
    """

    name: ClassVar[str]

    @classmethod
    @abstractmethod
    def plan(cls, run: Run) -> Iterator[Self]: ...

    @abstractmethod
    def work(self, space: Workspace) -> None: ...

    @classmethod
    def conclude(cls, run: Run) -> Run:
        """The run as later stages should see it, once this stage's manifest is in."""
        return run

    @classmethod
    def path(cls) -> str:
        return f"{cls.__module__.removeprefix('crawlsift.')}:{cls.__name__}"

    @staticmethod
    def at(path: str) -> "type[Stage]":
        stage: type[Stage] = resolve_name(f"crawlsift.{path}")
        return stage

    def label(self) -> str:
        """What people know the shard by, if anything."""
        return ""

    def version(self) -> str:
        """What stands for the stage's code. By default, any change to crawlsift counts."""
        return _source_digest()

    def address(self) -> str:
        identity = f"{self.version()} {sorted(self.models().items())} {self.model_dump_json()}"
        return f"{WORK}/{self.name}/{short_digest(identity.encode())}"


@cache
def _source_digest() -> str:
    paths = sorted(Path(__file__).parent.parent.rglob("*"))
    sources = [path for path in paths if path.suffix in (".py", ".csv", ".toml")]
    return short_digest(b"".join(path.read_bytes() for path in sources))
