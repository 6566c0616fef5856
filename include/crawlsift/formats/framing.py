"""Splitting a WARC or ARC file into records, even where their stated lengths are wrong."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawlsift.errors import BadPageError
from crawlsift.formats.records import CUT_OFF, Headers
from crawlsift.formats.responses import has_stated_length
from crawlsift.formats.stream import MATCH_BYTES, Stream

_CHECKED_BYTES = 1 << 25
"""A stated length is checked by reading ahead. Past this, the next header ends the record."""

_GAP = re.compile(rb"[\s\0]*")


class Layout(NamedTuple):
    header: re.Pattern[bytes]
    partial_header: re.Pattern[bytes]
    """What a cut leaves of a header."""
    after_block: re.Pattern[bytes]
    """What follows a block whose stated length is right."""
    separator: bytes
    is_cut_after: Callable[[bytearray, int], bool]
    """Whether the bytes stop inside the separator, given the buffer and the block's length."""
    fields: Callable[[re.Match[bytes]], Headers]
    """A header's fields, under WARC's names."""


class Entry(NamedTuple):
    offset: int
    fields: Headers
    block: bytes | BadPageError
    """Its first bytes only, if it is long."""
    size: int = 0


def entries(stream: Stream, layout: Layout, keep: int) -> Iterator[Entry]:
    """Each record with up to `keep` bytes of its block, and an error for each unreadable part."""
    by_record = True
    while True:
        gap = stream.match(_GAP)
        stream.take(gap.end() if gap else 0, 0)
        # In the whole buffer, as `take_until` looks, or it would stop at a long header for ever.
        stream.fill(MATCH_BYTES)
        header = layout.header.match(stream.buffer)
        member = stream.member()
        by_record &= member is not None or not header
        offset = member if by_record and member is not None else stream.position
        fields = Headers()
        if header:
            fields = layout.fields(header)
            stream.take(header.end(), 0)
            block, size, is_whole = _block(stream, layout, fields, keep, by_record and offset > 0)
            if is_whole:
                yield Entry(offset, fields, block, size)
                continue
            is_cut = True
        else:
            junk = stream.take_until(layout.header, MATCH_BYTES)
            is_cut = not stream.buffer and bool(junk and layout.partial_header.fullmatch(junk))
            if junk.strip(b"\0\r\n") and not is_cut:
                yield Entry(offset, fields, BadPageError("malformed"))
                continue
            if stream.buffer:
                continue
        fault = stream.resume() or (BadPageError(CUT_OFF) if is_cut else None)
        if fault is None:
            return
        yield Entry(offset, fields, fault)
        # Whatever precedes the next header belongs to the record that was lost.
        stream.take_until(layout.header, 0)


def _block(
    stream: Stream, layout: Layout, fields: Headers, keep: int, has_own_member: bool
) -> tuple[bytes, int, bool]:
    """The start of a record's block, its size, and whether the file holds all of it."""
    stated = fields.get("Content-Length")
    length = int(stated) if stated.isdecimal() and len(stated) < 20 else -1
    is_buffered = 0 <= length <= max(keep, _CHECKED_BYTES) and stream.fill(length)
    if is_buffered and stream.match(layout.after_block, length):
        if not has_own_member and layout.is_cut_after(stream.buffer, length):
            stream.fault = stream.fault or BadPageError(CUT_OFF)
        return stream.take(length, keep), length, True
    start = stream.position
    block = stream.take_until(layout.header, keep)
    size = stream.position - start
    if stream.buffer:
        is_whole = True
    elif stream.fault:
        is_whole = has_own_member and stream.member() is not None
    else:
        is_whole = has_own_member or size >= length or has_stated_length(block)
    if size == len(block):
        block = block.removesuffix(layout.separator)
        size = len(block)
    return block, size, is_whole
