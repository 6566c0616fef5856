"""Undoing an HTTP body's chunks and compression.

Crawlers often store the decoded body under the original headers, so a header is only a hint.
They also truncate bodies, so every decoder gives what it can of an unfinished one.
"""

import re
import zlib
from contextlib import suppress
from functools import partial

import brotli

from crawlsift.algorithms.charset import is_binary
from crawlsift.errors import BadPageError
from crawlsift.formats.compression import CODECS, DAMAGE
from crawlsift.formats.records import Headers

_CHUNK_HEAD = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,16})[ \t]*(?:;.*)?\r?\n")
_CHUNK_END = re.compile(rb"\r?\n|\r?\Z")
_PARTIAL_CHUNK_HEAD = re.compile(rb"\s*+[0-9A-Fa-f]*+(?:;.*+)?\s*+")
_MAX_CODINGS = 3
_MAX_MEMBERS = 100


def decode_body(body: bytes, headers: Headers, limit: int) -> bytes:
    named = [*headers.get_all("Content-Encoding"), *headers.get_all("Transfer-Encoding")]
    codings = re.findall(r"chunked|deflate|br|gzip|zstd", " ".join(named).lower())
    # gzip and zstd announce themselves, so they get one more try without a header.
    for coding in [*reversed(codings[-_MAX_CODINGS:]), "gzip"]:
        body = _DECODERS[coding](body, limit + 1)
        if len(body) > limit:
            raise BadPageError("too_large", None, limit)
    return body


def _unchunk(body: bytes, _: int) -> bytes:
    joined, position = bytearray(), 0
    while head := _CHUNK_HEAD.match(body, position):
        end = head.end() + int(head[1], 16)
        if end == head.end() and (joined or not body[end:].strip()):
            return bytes(joined)
        if not _CHUNK_END.match(body, min(end, len(body))):
            break
        joined += body[head.end() : end]
        position = min(end, len(body))
    if position and _PARTIAL_CHUNK_HEAD.fullmatch(body, position):
        return bytes(joined)
    return bytes(joined) + body[position:]


def _unpack(body: bytes, size: int) -> bytes:
    """gzip or zstd, told by its magic bytes. Anything after the last member is dropped."""
    codec = next((codec for codec in CODECS if body.startswith(codec.magic)), None)
    if codec is None:
        return body
    output = b""
    for _ in range(_MAX_MEMBERS):
        decompressor = codec.decompressor()
        try:
            output += decompressor.decompress(body, size - len(output))
        except DAMAGE:
            raise BadPageError("damaged") from None
        body = decompressor.unused_data or b""
        if len(output) >= size or not body.startswith(codec.magic):
            return output
    raise BadPageError("malformed")


def _inflate(body: bytes, size: int) -> bytes:
    """Servers send deflate both with and without zlib's wrapper."""
    for window_bits in (zlib.MAX_WBITS, -zlib.MAX_WBITS):
        with suppress(zlib.error):
            inflater = zlib.decompressobj(window_bits)
            output = inflater.decompress(body, size)
            if (inflater.eof and not inflater.unused_data) or is_binary(body):
                return output
    return body


def _unbrotli(body: bytes, size: int) -> bytes:
    with suppress(brotli.error):
        decompressor = brotli.Decompressor()
        output = bytearray(decompressor.process(body, output_buffer_limit=size))
        for more in iter(partial(decompressor.process, b"", output_buffer_limit=1), b""):
            output += more
            if len(output) >= size:
                break
        if decompressor.is_finished() or is_binary(body):
            return bytes(output)
    return body


_DECODERS = {
    "chunked": _unchunk,
    "gzip": _unpack,
    "zstd": _unpack,
    "deflate": _inflate,
    "br": _unbrotli,
}
