"""Rows of ready text, in JSON Lines and Parquet."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import lru_cache
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from crawlsift.documents import DOCUMENTS
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.formats.conversations import TURNS, with_text
from crawlsift.formats.records import CUT_OFF, Record
from crawlsift.formats.stream import Stream

ROW_START = re.compile(rb'(?m)^(?:\xef\xbb\xbf)?[ \t]*\{\s*(?:["\'}]|\Z)')
LINE_END = re.compile(rb"\n")
SURROGATE = re.compile("[\ud800-\udfff]")
TRIAL_ROWS = 1000
"""A file is refused when none of its first rows has a text column."""
BATCH_ROWS = 64
# A string that is not UTF-8, a date past the year 9999, or an unknown time zone.
_UNREADABLE = (ValueError, OverflowError, KeyError)
_STRICT_JSON = msgspec.json.Decoder(dict[str, Any])


def read_json_lines(stream: Stream, max_page_bytes: int) -> Iterator[Record]:
    # An escape takes up to six bytes for one, and the other columns need room too.
    rows = _json_rows(stream, 6 * max_page_bytes + (1 << 20))
    names: dict[str, None] = {}
    is_usable, offset = False, -1
    for offset, row in enumerate(rows):
        if isinstance(row, BadPageError):
            # A row that is cut off or too large to parse may well have a text.
            is_usable |= row.reason != "malformed" and not names
            yield Record({"offset": offset}, row)
        else:
            if not is_usable:
                names |= dict.fromkeys(row)
                is_usable = "text" in known_columns(*with_text(row))
            yield row_record(row, offset, max_page_bytes)
        if offset == TRIAL_ROWS and not is_usable:
            break
    if offset >= 0 and not is_usable:
        if names:
            raise _no_text(names)
        raise CrawlsiftError("no line of it is valid JSON: write one object on each line")


def _json_rows(stream: Stream, limit: int) -> Iterator[dict[str, Any] | BadPageError]:
    while stream.fill(1) or stream.fault:
        # All the lines that have ended in the buffer, which is smaller than the limit, at once.
        ended = stream.buffer.rfind(b"\n") + 1
        lines = map(_trimmed, BytesIO(stream.take(ended, ended)))
        yield from (parse_row(line, is_last=False) for line in lines if line)
        start = stream.position
        line = _trimmed(stream.take_until(LINE_END, limit))
        size = stream.position - start
        is_last = not stream.buffer
        row = BadPageError("too_large", size, limit) if size > limit else parse_row(line, is_last)
        fault = stream.resume() if is_last else None
        if line and (isinstance(row, dict) or not fault):
            yield row
        if fault:
            yield fault
        stream.take(int(not is_last), 0)


def _trimmed(line: bytes) -> bytes:
    return line.strip().removeprefix(b"\xef\xbb\xbf")


def parse_row(line: bytes, is_last: bool) -> dict[str, Any] | BadPageError:
    try:
        row: dict[str, Any] = _STRICT_JSON.decode(line)
    except (ValueError, RecursionError):
        return _parse_loosely(line, is_last)
    return row


def _parse_loosely(line: bytes, is_last: bool) -> dict[str, Any] | BadPageError:
    """Python writes NaN and halves of surrogate pairs, and people leave tabs in strings."""
    try:
        row = json.loads(line.decode(), strict=False)
    except UnicodeDecodeError as error:
        return BadPageError(CUT_OFF if is_last and error.end == len(line) else "not_utf8")
    except json.JSONDecodeError as error:
        # A brace inside a string or closing an inner object does not end the row.
        is_open = error.msg.startswith("Unterminated") or error.pos == len(error.doc)
        is_cut = is_last and line.startswith(b"{") and (is_open or not line.endswith(b"}"))
        return BadPageError(CUT_OFF if is_cut else "malformed")
    except (ValueError, RecursionError):
        return BadPageError("malformed")
    if not isinstance(row, dict):
        return BadPageError("malformed")
    return {k: SURROGATE.sub("\ufffd", v) if isinstance(v, str) else v for k, v in row.items()}


def read_parquet(path: Path, max_page_bytes: int) -> Iterator[Record]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            known = known_columns(*file.schema_arrow.names)
            turns = [f.name for f in file.schema_arrow if f.name in TURNS and f.type.num_fields]
            if "text" not in known and not turns:
                raise _no_text(file.schema_arrow.names)
            offsets, columns = count(), [*known.values(), *turns]
            for batch in file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False):
                for values in zip(*map(_values, batch.columns), strict=True):
                    row = dict(zip(batch.column_names, values, strict=True))
                    yield row_record(row, next(offsets), max_page_bytes)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise CrawlsiftError(f"it is a damaged or cut-off Parquet file ({error})") from error


def _values(column: pa.Array) -> list[Any]:
    """Parquet's writers do not all check their values, so a bad one must not stop the rest."""
    with suppress(*_UNREADABLE):
        return list(column.to_pylist())
    return list(map(_value, column))


def _value(scalar: pa.Scalar) -> object:
    try:
        return scalar.as_py()
    except _UNREADABLE as error:
        return error.object if isinstance(error, UnicodeDecodeError) else None


@lru_cache
def known_columns(*names: str) -> Mapping[str, str]:
    """Each document column's name in the file. The exact spelling wins over others."""
    known: dict[str, str] = {}
    for name in names:
        column = name.strip().lower()
        if column in CONVERTERS and (name == column or column not in known):
            known[column] = name
    return known


def _no_text(names: Iterable[str]) -> CrawlsiftError:
    found = ", ".join(map(repr, list(names)[:30]))
    return CrawlsiftError(f"it has no 'text' column, only {found}: rename the one with the text")


def row_record(row: dict[str, Any], offset: int, limit: int) -> Record:
    row = with_text(row)
    names = known_columns(*row)
    columns: dict[str, Any] = {}
    for column, name in names.items():
        if column != "text" and row[name] not in (None, ""):
            with suppress(TypeError, ValueError, OverflowError):
                columns[column] = CONVERTERS[column](row[name])
    # A row that names the file it first came from keeps its place there, and not here.
    if "file_path" not in columns:
        columns["offset"] = offset
    return Record(columns, _text(row.get(names.get("text", "text")), limit))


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


def _integer(value: Any) -> int:
    if abs(number := int(value)) >= 1 << 63:
        raise OverflowError(value)
    return number


CONVERTERS = {
    field.name: {pa.string(): _string, pa.float64(): _float, pa.int64(): _integer}[field.type]
    for field in DOCUMENTS
}
