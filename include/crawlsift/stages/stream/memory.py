"""What a stream has kept, asked by hash.

A batch has tens of hashes for each document, all over their range, so reading a piece's lookup
from the store would mean reading all of it. Pieces never change: each one's lookup and index are
copied to this machine once, and searched in place. Merging keeps the pieces few.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from crawlsift.algorithms.arrays import Hashes
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.lookup import FILE_NAMES, KEYS, partition_name
from crawlsift.releases.manifest import Piece, ReleaseManifest
from crawlsift.releases.profile import Profile
from crawlsift.stages.dedup.tables import PASSAGE_KEYS
from crawlsift.stages.partitions import hash_starts
from crawlsift.stages.run import Run
from crawlsift.storage.cache import cached
from crawlsift.storage.failures import attempt
from crawlsift.storage.files import Stored, short_digest
from crawlsift.storage.folder import Folder
from crawlsift.storage.store import Store
from crawlsift.storage.tables import read_whole

_MOST_IN_BUCKET = 32
"""Of each piece. Match compares a document with no more than this either."""


class Memory(Stored):
    name: str
    pieces: list[Piece]

    @classmethod
    def of(cls, run: Run) -> Self:
        return run.load("memory", cls)

    def knows(self, store: Store, keys: Hashes) -> Hashes:
        """Those of the hashes, of ids or of passages, that a document has."""
        wanted = _distinct(keys)
        found = [_hits(copy, wanted, 1)["key"].to_numpy() for copy in self._copies(store)]
        return _distinct(np.concatenate([wanted[:0], *found]))

    def candidates(self, store: Store, keys: Hashes) -> Iterator[pa.RecordBatch]:
        """The fingerprints of the documents that have any of these digests or buckets."""
        wanted = _distinct(keys)
        for copy in self._copies(store):
            hits = _hits(copy, wanted, _MOST_IN_BUCKET)
            files, rows = hits["file"].to_numpy(), hits["row"].to_numpy()
            for file in np.unique(files):
                yield _mapped(copy / f"index-{file}").take(np.unique(rows[files == file]))

    def tidy(self, store: Store) -> None:
        """Copy the pieces that are new to this machine, and drop the copies of those merged."""
        copies = self._copies(store)
        for path in _folder(store, self.name).glob("*"):
            if path.is_file():
                path.unlink()
            elif path not in copies:
                shutil.rmtree(path)

    def _copies(self, store: Store) -> list[Path]:
        return [
            cached(_kind(store, self.name), piece.manifest.sha256, partial(_copy, store, piece))
            for piece in self.pieces
            if piece.documents
        ]


@contextmanager
def sole_user(store: Store, name: str) -> Iterator[None]:
    """Of this machine's copies. Between machines, it is the pointer that tells a second stream."""
    path = _folder(store, name).with_suffix(".lock")
    with ExitStack() as stack:
        with attempt(f"write {path}"):
            try:
                stack.enter_context(FileLock(path, blocking=False))
            except Timeout:
                raise CrawlsiftError(f"Another process is streaming to '{name}' already.") from None
        yield


def _kind(store: Store, name: str) -> str:
    return f"streams/{short_digest(repr((store.address, name)).encode())}"


def _folder(store: Store, name: str) -> Path:
    return user_cache_path("crawlsift") / _kind(store, name)


def _copy(store: Store, piece: Piece, path: Path) -> None:
    files = ReleaseManifest.in_file(store, piece.manifest).files
    located = {f.key: f.model_copy(update={"key": f"{piece.folder}/{f.key}"}) for f in files}
    names = read_whole(store, located[f"{FILE_NAMES}.parquet"])["name"].to_pylist()
    is_kept = np.array([not name.startswith("ledger/") for name in names])
    for number in range(Profile.in_file(store, piece.profile).lookup_files):
        keys = read_whole(store, located[f"{partition_name(number)}.parquet"])
        _save(path, f"lookup-{number:05}", keys.filter(is_kept[keys["file"].to_numpy()]))
    for number, name in enumerate(names):
        if name.startswith("index/"):
            rows = read_whole(store, located[name])
            _save(path, f"index-{number}", rows.drop_columns([PASSAGE_KEYS.name]))


def _save(folder: Path, name: str, rows: pa.RecordBatch) -> None:
    with pa.ipc.new_file(sink := pa.BufferOutputStream(), rows.schema) as writer:
        writer.write_batch(rows)
    Folder(folder).put(name, memoryview(sink.getvalue()))


def _mapped(path: Path) -> pa.RecordBatch:
    with attempt(f"read {path}"):
        return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)


def _distinct(keys: Hashes) -> Hashes:
    """Sorted. For a million hashes, `np.unique` takes a hundred times as long."""
    keys = np.sort(keys)
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


def _hits(copy: Path, wanted: Hashes, most: int) -> pa.RecordBatch:
    """The lookup's first few rows with each of some sorted keys."""
    paths, found = sorted(copy.glob("lookup-*")), [pa.RecordBatch.from_pylist([], KEYS)]
    starts = np.array(hash_starts(len(paths))[1:], np.uint64)
    for path, own in zip(paths, np.split(wanted, np.searchsorted(wanted, starts)), strict=True):
        rows = _mapped(path)
        keys = rows["key"].to_numpy()
        firsts = np.searchsorted(keys, own)
        counts = np.minimum(np.searchsorted(keys, own, "right") - firsts, most)
        before = np.cumsum(counts) - counts
        found.append(rows.take(np.repeat(firsts - before, counts) + np.arange(counts.sum())))
    return pa.concat_batches(found)
