"""Files in a store, as manifests describe them. Every read is checked against a checksum."""

import hashlib
from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from crawlsift.errors import CrawlsiftError
from crawlsift.storage.store import Content, Store


def sha256(data: Content) -> str:
    return hashlib.sha256(data).hexdigest()


def short_digest(data: bytes) -> str:
    return sha256(data)[:24]


class DamagedFileError(CrawlsiftError):
    def __init__(self, store: Store, key: str, found: bytes | None) -> None:
        fault = "is missing" if found is None else "does not match its checksum"
        super().__init__(f"{store.locate(key)} {fault}.")
        self.key = key


class Stored(BaseModel):
    """A value that rests in a store as JSON."""

    model_config = ConfigDict(frozen=True)

    def save(self, store: Store, folder: str) -> str:
        """Store the value under the digest of its content, and return that key."""
        data = self.model_dump_json().encode()
        key = f"{folder}/{short_digest(data)}.json"
        store.put(key, data)
        return key

    @classmethod
    def load(cls, store: Store, key: str) -> Self:
        data = store.get(key)
        if data is None or short_digest(data) not in key:
            raise DamagedFileError(store, key, data)
        return cls.parse(data)

    @classmethod
    def parse(cls, data: bytes) -> Self:
        return cls.model_validate_json(data)


class File(Stored):
    key: str
    size: int
    sha256: str
    rows: int = 0

    @classmethod
    def write(cls, store: Store, key: str, data: Content, **facts: Any) -> Self:
        store.put(key, data)
        return cls(key=key, size=len(data), sha256=sha256(data), **facts)

    def read(self, store: Store) -> bytes:
        data = store.get(self.key)
        if data is None or sha256(data) != self.sha256:
            raise DamagedFileError(store, self.key, data)
        return data


def damage_among(store: Store, files: Iterable[File]) -> list[str]:
    faults = []
    for file in files:
        try:
            file.read(store)
        except DamagedFileError as error:
            faults.append(str(error))
    return faults
