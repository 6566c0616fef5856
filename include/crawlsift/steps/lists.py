"""What the steps that take the user's own files have in common."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from crawlsift.algorithms.charset import is_binary, to_utf8
from crawlsift.errors import BadPageError, CrawlsiftError, TransientError
from crawlsift.formats.compression import pieces
from crawlsift.formats.reader import BUNDLE
from crawlsift.storage import web
from crawlsift.storage.user_files import UserFile

TABLES = (".csv", ".tsv")


def digests(role: str, named: Iterable[tuple[str, UserFile]]) -> dict[str, str]:
    """For `models`. The order counts, since the first list to match names the reason."""
    return {f"{role} {place} {name}": file.sha256 for place, (name, file) in enumerate(named)}


@contextmanager
def reading(file: UserFile) -> Iterator[None]:
    """Names the file in whatever is wrong with its content."""
    try:
        yield
    except TransientError:
        raise
    except CrawlsiftError as error:
        raise CrawlsiftError(f"Cannot read {web.public(file.address)}: {error}.") from error


def text_of(file: UserFile) -> TextIO:
    """In any encoding, compressed or not."""
    with file.path.open("rb") as source:
        parts = list(pieces(source, re.compile(b"")))
    if any(isinstance(part, BadPageError) for part in parts):
        raise CrawlsiftError("it is cut off or damaged")
    data = b"".join(part for part in parts if isinstance(part, bytes))
    if BUNDLE.match(data) or is_binary(data):
        raise CrawlsiftError("it is not text: unpack an archive, and save a spreadsheet as CSV")
    return io.TextIOWrapper(io.BytesIO(to_utf8(data)), "utf-8")
