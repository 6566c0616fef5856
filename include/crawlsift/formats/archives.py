"""WARC and WET files, and the ARC files that came before them."""

import re
from collections.abc import Iterator

from crawlsift.errors import BadPageError
from crawlsift.formats.framing import Entry, Layout, entries
from crawlsift.formats.records import Headers, Html, Record
from crawlsift.formats.responses import HEAD_BYTES, page_of
from crawlsift.formats.stream import Stream

_WARC_HEADER = rb"WARC/\d\.\d+\r?\n(?:(?!WARC/\d)[^\r\n].*+\n){1,200}+\r?\n"
# An address may hold spaces, and version 2 puts more fields before the length.
_ARC_HEADER = (
    rb"(?P<url>[A-Za-z]++:.*?) [\d.:a-f-]++ (?P<date>\d{8,}+) (?P<type>\S*+)"
    rb".{0,500} (?P<length>\S++)\r?\n"
)
_ARC_PARTIAL_HEADER = rb"[A-Za-z]++(?::.*)?"


def _arc_fields(header: re.Match[bytes]) -> Headers:
    url, date, media_type, length = header.groups()
    kind = b"warcinfo" if url.startswith(b"filedesc:") else b"response"
    iso_date = re.sub(
        rb"(....)(..)(..)(..)(..)(..).*", rb"\1-\2-\3T\4:\5:\6Z", date.ljust(14, b"0")
    )
    return Headers(
        b"\nWARC-Type:%b\nWARC-Target-URI:%b\nWARC-Date:%b\nContent-Type:%b\nContent-Length:%b"
        % (kind, url, iso_date, media_type, length)
    )


def _is_cut_after(buffer: bytearray, length: int) -> bool:
    rest = bytes(buffer[length : length + 4])
    # A length that is two too long, as in August 2018, takes in half of the separator.
    return rest in (b"", b"\r", b"\r\n", b"\r\n\r") and not (rest and buffer.endswith(b"\r\n\r\n"))


WARC = Layout(
    header=re.compile(_WARC_HEADER),
    partial_header=re.compile(rb"W|WA|WAR|WARC|WARC/(?:[^\n]|\n(?!\r?\n))*+"),
    after_block=re.compile(rb"\r\n\r\n|[\r\n]*+(?:WARC/\d|\Z)"),
    separator=b"\r\n\r\n",
    is_cut_after=_is_cut_after,
    fields=lambda header: Headers(header[0]),
)
ARC = Layout(
    header=re.compile(rb"(?m)^" + _ARC_HEADER),
    partial_header=re.compile(_ARC_PARTIAL_HEADER),
    after_block=re.compile(rb"[\r\n]*+(?:%b|\Z)|\n++%b\Z" % (_ARC_HEADER, _ARC_PARTIAL_HEADER)),
    separator=b"\n",
    is_cut_after=lambda *_: False,  # Writers differ on whether the last record has a separator.
    fields=_arc_fields,
)


def read_archive(stream: Stream, layout: Layout, max_page_bytes: int) -> Iterator[Record]:
    dump = ""
    for entry in entries(stream, layout, keep=HEAD_BYTES + max_page_bytes):
        kind = entry.fields.get("WARC-Type").lower()
        if isinstance(entry.block, BadPageError):
            yield _record(entry, dump, entry.block)
        elif kind == "warcinfo":
            dump = Headers(b"\n" + entry.block).get("isPartOf")
        elif _is_page(kind, entry.fields):
            try:
                page = page_of(kind, entry.fields, entry.block, entry.size, max_page_bytes)
            except BadPageError as error:
                yield _record(entry, dump, error.with_traceback(None))
            else:
                yield _record(entry, dump, page)
        elif not kind:
            yield _record(entry, dump, BadPageError("malformed"))


def _is_page(kind: str, fields: Headers) -> bool:
    if kind == "resource":
        # wget stores its own log and arguments as resources.
        return not _url(fields).startswith("metadata:")
    return kind in ("response", "conversion")


def _url(fields: Headers) -> str:
    """WARC 1.0's grammar put the address in angle brackets, and wget followed it."""
    url = fields.get("WARC-Target-URI")
    return url[1:-1] if url.startswith("<") and url.endswith(">") else url


def _record(entry: Entry, dump: str, content: Html | str | BadPageError) -> Record:
    given = {
        "id": entry.fields.get("WARC-Record-ID"),
        "url": _url(entry.fields),
        "date": entry.fields.get("WARC-Date"),
        "dump": dump,
    }
    columns = {name: value for name, value in given.items() if value}
    return Record({**columns, "offset": entry.offset}, content)
