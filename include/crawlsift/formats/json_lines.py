"""Rows in JSON Lines."""

import json
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import msgspec

from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.formats.conversations import conversation_in
from crawlsift.formats.records import CUT_OFF, Record
from crawlsift.formats.rows import SURROGATE, known_columns, no_text_column, row_record
from crawlsift.formats.stream import Stream

ROW_START = re.compile(rb'(?m)^(?:\xef\xbb\xbf)?[ \t]*\{\s*(?:["\'}]|\Z)')
_LINE_END = re.compile(rb"\n")
_TRIAL_ROWS = 1000
"""A file is refused when none of its first rows has a text column."""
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
                is_usable = "text" in known_columns(*row) or conversation_in(row) is not None
            yield row_record(row, offset, max_page_bytes)
        if offset == _TRIAL_ROWS and not is_usable:
            break
    if offset >= 0 and not is_usable:
        if names:
            raise no_text_column(names)
        raise CrawlsiftError("no line of it is valid JSON: write one object on each line")


def _json_rows(stream: Stream, limit: int) -> Iterator[dict[str, Any] | BadPageError]:
    while stream.fill(1) or stream.fault:
        # All the lines that have ended in the buffer, which is smaller than the limit, at once.
        ended = stream.buffer.rfind(b"\n") + 1
        lines = map(_trimmed, BytesIO(stream.take(ended, ended)))
        yield from (parse_row(line, is_last=False) for line in lines if line)
        start = stream.position
        line = _trimmed(stream.take_until(_LINE_END, limit))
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
