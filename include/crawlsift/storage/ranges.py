"""A file in a store as a seekable file, of which only what is read is fetched."""

import io
from typing import Any

from crawlsift.storage.files import DamagedFileError
from crawlsift.storage.store import Store


class Ranges(io.RawIOBase):
    def __init__(self, store: Store, key: str) -> None:
        if not (entry := store.entry(key)):
            raise DamagedFileError(store, key, None)
        self.size = entry.size
        self._store, self._key, self._position = store, key, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        stop = self.size if size is None or size < 0 else min(self._position + size, self.size)
        if not (within := range(self._position, stop)):
            return b""
        if (data := self._store.get(self._key, within)) is None:
            raise DamagedFileError(self._store, self._key, None)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
