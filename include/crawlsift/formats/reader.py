"""Telling a file's format from its content."""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.formats.archives import ARC, WARC, read_archive
from crawlsift.formats.compression import Piece, pieces
from crawlsift.formats.json_lines import ROW_START, read_json_lines
from crawlsift.formats.parquet import read_parquet
from crawlsift.formats.records import CUT_OFF, Record
from crawlsift.formats.stream import MATCH_BYTES, Stream

_ANY_RECORD = re.compile(rb"WARC/\d|\{\s*\"|\d{14} \S+ \d+\n")
BUNDLE = re.compile(rb"PK\x03\x04|(?s:.{257})ustar")
_MISTAKES = {
    rb"\s*\[\s*[{\"\]]": "it is a JSON array: write one object on each line, as `jq -c '.[]'` does",
    BUNDLE.pattern: "it is a zip or tar archive: unpack it first",
    rb"BZh\d|(?s:...)7zXZ": "it is compressed with bzip2 or xz: use gzip, zstd or LZ4",
    rb"PAR1": "it is a Parquet file inside a compressed one: decompress it first",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": "it is a web page, perhaps from a failed download",
    rb"(?i)[\w \"']*[,;\t][\w \"',;\t.-]*[\r\n]|\"?text\"?[\r\n]": (
        "it looks like CSV: save it as JSON Lines or Parquet"
    ),
}


class EmptyFileError(CrawlsiftError):
    pass


def read_records(path: Path, max_page_bytes: int) -> Iterator[Record]:
    """One record for each page or row of a local file, in flat memory.

    A bad record carries its BadPageError. CrawlsiftError means that the file as a whole is bad.
    """
    with path.open("rb") as file:
        if file.read(4) == b"PAR1":
            yield from read_parquet(path, max_page_bytes)
        else:
            yield from _read_stream(file, max_page_bytes)


def _read_stream(file: BinaryIO, max_page_bytes: int) -> Iterator[Record]:
    stream = Stream(pieces(file, _ANY_RECORD))
    while not stream.fill(MATCH_BYTES) and not stream.buffer and stream.fault:
        if stream.fault.reason == CUT_OFF:
            yield Record({"offset": 0}, BadPageError(CUT_OFF))
            return
        stream.resume()
    head = bytes(stream.buffer[:MATCH_BYTES])
    encoding = json.detect_encoding(head)
    text = head.decode(encoding, "replace").encode()
    mistakes = (cause for pattern, cause in _MISTAKES.items() if re.match(pattern, text))

    if head.startswith(b"WARC/") or (WARC.header.search(head) and not BUNDLE.match(head)):
        yield from read_archive(Stream(pieces(file, WARC.header)), WARC, max_page_bytes)
    elif head.startswith(b"filedesc:") or ARC.header.match(head):
        yield from read_archive(Stream(pieces(file, ARC.header)), ARC, max_page_bytes)
    elif not text.strip() and len(head) < MATCH_BYTES:
        raise EmptyFileError("it is empty")
    elif cause := next(mistakes, None):
        raise CrawlsiftError(cause)
    elif ROW_START.search(text):
        yield from read_json_lines(
            Stream(_as_utf8(pieces(file, ROW_START), encoding)), max_page_bytes
        )
    else:
        raise CrawlsiftError(
            f"it is not WARC, WET, ARC, JSON Lines or Parquet: it starts with {head[:30]!r}"
        )


def _as_utf8(source: Iterator[Piece], encoding: str) -> Iterator[Piece]:
    if encoding.startswith("utf-8"):
        return source
    decode = codecs.getincrementaldecoder(encoding)("replace").decode
    return (decode(piece).encode() if isinstance(piece, bytes) else piece for piece in source)
