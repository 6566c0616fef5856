"""A store on a local or shared disk."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from crawlsift.errors import CrawlsiftError
from crawlsift.storage.failures import attempt
from crawlsift.storage.store import RUNS, WORK, Content, Entry, Store

DRAFT = ".draft"
"""The ending of a file that is being written, or was when its writer died."""


class Folder(Store):
    def __init__(self, path: str | Path, *, is_scratch: bool = False) -> None:
        """Nothing in a scratch folder is read after a power cut, so no write waits for the disk."""
        self._is_scratch = is_scratch
        self.root = Path(path).expanduser().resolve()
        self.address = str(self.root)

    def get(self, key: str, within: range | None = None) -> bytes | None:
        with attempt(f"read {self.locate(key)}"):
            try:
                with (self.root / key).open("rb") as file:
                    file.seek(within.start if within else 0)
                    return file.read(len(within) if within else -1)
            except FileNotFoundError:
                return None
            except NotADirectoryError:
                if self.root.is_file():
                    raise CrawlsiftError(f"{self.root} is a file. Give a folder.") from None
                raise

    def put(self, key: str, data: Content) -> None:
        self._write(key, data, uuid.uuid4().hex)

    def _write(self, key: str, data: Content, draft_name: str) -> None:
        path, is_part = self.root / key, key.startswith(f"{WORK}/") and not key.startswith(RUNS)
        draft = path.with_name(f".{draft_name}{DRAFT}")
        with attempt(f"write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    file.write(data)
                    if not (is_part or self._is_scratch):
                        # Otherwise a power cut could leave a pointer to files that never landed.
                        file.flush()
                        os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> bytes:
        path = self.root / key
        with attempt(f"write {path}"), FileLock(path.with_name(f".{path.name}.lock")):
            data = change(self.get(key))
            # Under the lock one name is safe, and takes over a killed writer's draft.
            self._write(key, data, path.name)
        return data

    def delete(self, key: str) -> None:
        with attempt(f"delete {self.locate(key)}"):
            (self.root / key).unlink(missing_ok=True)

    def purge(self, keys: Sequence[str], within: str) -> None:
        for key in keys:
            self.delete(key)
            depth = key.count("/") - within.count("/") - 1
            with suppress(OSError):  # Not empty.
                for folder in (self.root / key).parents[:depth]:
                    folder.rmdir()

    def walk(self, folder: str) -> Iterator[Entry]:
        for parent, _, names in os.walk(self.root / folder):
            yield from self._entries(Path(parent, name) for name in names)

    def entry(self, key: str) -> Entry | None:
        path = self.root / key
        with attempt(f"read {path}"):
            return next(self._entries([path]), None) if path.is_file() else None

    def children(self, folder: str) -> tuple[list[Entry], list[str]]:
        path, found = self.root / folder, []
        with attempt(f"list {path}"):
            with suppress(FileNotFoundError, NotADirectoryError):
                found = sorted(path.iterdir())
            whole = [child for child in found if child.suffix != DRAFT and not child.is_dir()]
            return list(self._entries(whole)), [self._key(each) for each in found if each.is_dir()]

    def _entries(self, paths: Iterable[Path]) -> Iterator[Entry]:
        for path in paths:
            with suppress(FileNotFoundError):  # Another process has just renamed or removed it.
                yield self._describe(path)

    def _key(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _describe(self, path: Path) -> Entry:
        # A broken link is listed too, so that it fails when read instead of going unnoticed.
        status = path.stat(follow_symlinks=path.exists())
        # The change time moves even when a copy keeps the size and the modification time.
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        modified = datetime.fromtimestamp(status.st_mtime, UTC)
        return Entry(self._key(path), status.st_size, stamp, modified)
