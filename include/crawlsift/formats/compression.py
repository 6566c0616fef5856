"""A file's bytes, decompressed member by member, with its cuts and damage marked."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import SEEK_END
from typing import BinaryIO, NamedTuple, Protocol, cast

from backports import zstd
from isal import igzip_lib
from lz4.frame import LZ4FrameDecompressor

from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.formats.records import CUT_OFF

_READ_BYTES = 1 << 16
_PIECE_BYTES = 1 << 18
_HELD_BYTES = 1 << 23
"""A member's output waits for its checksum, unless it is longer than this."""

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ZSTD_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"
_ZSTD_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
# isal's stubs mistype its error, and lz4 has none of its own.
DAMAGE = (cast(type[Exception], igzip_lib.IsalError), zstd.ZstdError, RuntimeError)


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes | None: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Codec(NamedTuple):
    magic: bytes
    decompressor: Callable[[], Decompressor]


CODECS = (
    Codec(b"\x1f\x8b\x08", partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP)),
    Codec(_ZSTD_MAGIC, zstd.ZstdDecompressor),
    Codec(b"\x04\x22\x4d\x18", LZ4FrameDecompressor),
)


Piece = bytes | int | BadPageError
"""Some bytes, the file offset of a member that starts here, or why bytes are missing here."""


def pieces(file: BinaryIO, record_start: re.Pattern[bytes]) -> Iterator[Piece]:
    """After damage, goes on from the next member in which `record_start` is found."""
    codec = _codec_of(file)
    if codec is None:
        file.seek(0)
        yield from iter(partial(file.read, _PIECE_BYTES), b"")
        return
    start, size = 0, file.seek(0, SEEK_END)
    while start < size:
        yield start
        held, held_bytes = [], 0
        try:
            for output in _member(file, start, codec):
                held.append(output)
                held_bytes += len(output)
                if held_bytes > _HELD_BYTES:
                    yield from held
                    held.clear()
        except (EOFError, *DAMAGE) as error:
            end = _next_member(file, start + 1, codec, record_start)
            if end == size and isinstance(error, EOFError):
                yield from held
                yield BadPageError(CUT_OFF)
            elif end == size and start == 0:
                raise CrawlsiftError(f"its compressed data is damaged ({error})") from error
            elif not _is_padding(file, start, end):
                yield BadPageError("damaged", end - start)
            start = end
        else:
            start = file.tell()
            yield from held


def _codec_of(file: BinaryIO) -> Codec | None:
    file.seek(0)
    head = file.read(8)
    if head.startswith(_ZSTD_DICTIONARY_FRAME):
        # A .warc.zst file may open with the dictionary of its frames, compressed or not.
        dictionary = file.read(min(int.from_bytes(head[4:], "little"), _HELD_BYTES))
        with suppress(ValueError, zstd.ZstdError):
            if dictionary.startswith(_ZSTD_MAGIC):
                dictionary = zstd.ZstdDecompressor().decompress(dictionary, _HELD_BYTES)
            return Codec(_ZSTD_MAGIC, partial(zstd.ZstdDecompressor, zstd.ZstdDict(dictionary)))
    if _ZSTD_SKIPPABLE_FRAME.match(head):
        head = _ZSTD_MAGIC
    return next((codec for codec in CODECS if head.startswith(codec.magic)), None)


def _member(file: BinaryIO, start: int, codec: Codec) -> Iterator[bytes]:
    """The output of the member at `start`. Leaves the file at the member's end."""
    file.seek(start)
    data = file.read(_READ_BYTES)
    if not (codec.magic.startswith(data[: len(codec.magic)]) or _ZSTD_SKIPPABLE_FRAME.match(data)):
        raise RuntimeError("no member starts here")
    decompressor = codec.decompressor()
    while True:
        yield (output := decompressor.decompress(data, _PIECE_BYTES))
        if decompressor.eof:
            file.seek(file.tell() - len(decompressor.unused_data or b""))
            return
        data = file.read(_READ_BYTES) if decompressor.needs_input else b""
        if not data and not output and decompressor.needs_input:
            raise EOFError


def _next_member(file: BinaryIO, start: int, codec: Codec, record_start: re.Pattern[bytes]) -> int:
    """Magic bytes alone prove nothing: a compressed HTTP body shows through its member."""
    while True:
        file.seek(start)
        window = file.read(_READ_BYTES)
        found = window.find(codec.magic)
        if found >= 0:
            start += found
            with suppress(EOFError, *DAMAGE):
                if record_start.search(next(filter(None, _member(file, start, codec)), b"")):
                    return start
            start += 1
        elif len(window) == _READ_BYTES:
            start += _READ_BYTES - len(codec.magic)
        else:
            return start + len(window)


def _is_padding(file: BinaryIO, start: int, end: int) -> bool:
    file.seek(start)
    return end - start <= _READ_BYTES and not file.read(end - start).strip(b"\0\r\n")
