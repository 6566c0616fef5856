"""What users keep says which format it is in, so that an older crawlsift never misreads it."""

import json
from typing import Self

import msgspec

from crawlsift.errors import CrawlsiftError
from crawlsift.storage.files import File, Stored
from crawlsift.storage.store import Store


def refuse_newer(found: int, known: int, what: str) -> None:
    if found > known:
        raise CrawlsiftError(
            f"{what} is in a newer format, {found}, and only {known} is known: upgrade crawlsift."
        )


class _Heading(msgspec.Struct):
    """Decoding it skips the rest of a file, which may be 50 MB."""

    format: int


class Versioned(Stored):
    format: int
    """A subclass gives the one that it writes as the default."""

    @classmethod
    def decode(cls, data: bytes, address: str) -> Self:
        try:
            found = msgspec.json.decode(data, type=_Heading).format
            refuse_newer(found, cls.model_fields["format"].default, address)
            return cls.parse(data)
        except ValueError:
            raise CrawlsiftError(f"{address} is damaged{_mistake_in(data)}.") from None

    @classmethod
    def in_file(cls, store: Store, file: File) -> Self:
        return cls.decode(file.read(store), store.locate(file.key))


def _mistake_in(data: bytes) -> str:
    """With its line, for a file that someone has edited."""
    try:
        json.loads(data)
    except ValueError as error:
        return f": {error}"
    return ""
