"""From a row of ready text, in whatever format, to a record."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any

import pyarrow as pa

from crawlsift.documents import DOCUMENTS
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.formats.conversations import CONVERSATION, conversation_in
from crawlsift.formats.records import Record

SURROGATE = re.compile("[\ud800-\udfff]")


@lru_cache
def known_columns(*names: str) -> Mapping[str, str]:
    """Each document column's name in the file. The exact spelling wins over others."""
    known: dict[str, str] = {}
    for name in names:
        column = name.strip().lower()
        if column in _CONVERTERS and (name == column or column not in known):
            known[column] = name
    return known


def no_text_column(names: Iterable[str]) -> CrawlsiftError:
    found = ", ".join(map(repr, list(names)[:30]))
    return CrawlsiftError(f"it has no 'text' column, only {found}: rename the one with the text")


def row_record(row: dict[str, Any], offset: int, limit: int) -> Record:
    names = known_columns(*row)
    columns: dict[str, Any] = {}
    for column, name in names.items():
        if column != "text" and row[name] not in (None, ""):
            with suppress(TypeError, ValueError, OverflowError):
                columns[column] = _CONVERTERS[column](row[name])
    # A row that names the file it first came from keeps its place there, and not here.
    if "file_path" not in columns:
        columns["offset"] = offset
    text = row.get(names.get("text", "text"))
    if not text and (conversation := conversation_in(row)) is not None:
        text, columns["dump"] = conversation, CONVERSATION
    return Record(columns, _text(text, limit))


def _text(value: object, limit: int) -> str | BadPageError:
    if not isinstance(value, str | bytes):
        return BadPageError("no_text")
    try:
        text = _string(value)
    except UnicodeDecodeError:
        return BadPageError("not_utf8")
    if 4 * len(text) > limit and (size := len(text.encode())) > limit:
        return BadPageError("too_large", size, limit)
    return text if text and not text.isspace() else BadPageError("empty")


def _string(value: object) -> str:
    match value:
        case str():
            return value
        case bytes():
            return value.decode()
        case date():
            return value.isoformat().replace("+00:00", "Z")
        case float() if value.is_integer() or not math.isfinite(value):
            # pandas turns a column of integers with a gap into floats and NaN.
            return str(int(value))
        case dict() | list():
            raise TypeError(value)
    return str(value)


def _float(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number


def _count(value: Any) -> int:
    if not 0 <= (number := int(value)) < 1 << 63:
        raise OverflowError(value)
    return number


_CONVERTERS = {
    field.name: {pa.string(): _string, pa.float64(): _float, pa.int64(): _count}[field.type]
    for field in DOCUMENTS
}
