"""A window that slides over a file's decompressed bytes."""

import re
from collections import OrderedDict
from collections.abc import Iterator

from crawlsift.errors import BadPageError
from crawlsift.formats.compression import Piece

MATCH_BYTES = 1 << 16
"""The longest match that a search is sure to find, and so the longest record header."""


class Stream:
    """Bytes stop at a cut or at damage as they do at the end of the file, until `resume`."""

    def __init__(self, pieces: Iterator[Piece]) -> None:
        self.buffer = bytearray()
        """The bytes read ahead, from the current position on."""
        self.position = 0
        self.fault: BadPageError | None = None
        """What the buffer has run into."""
        # From position to file offset, for the members that start in the buffer.
        self._members: OrderedDict[int, int] = OrderedDict()
        self._pieces = pieces

    def fill(self, size: int) -> bool:
        """Read ahead until the buffer holds `size` bytes, and say whether it does."""
        while len(self.buffer) < size and not self.fault:
            piece = next(self._pieces, None)
            if piece is None:
                break
            if isinstance(piece, bytes):
                self.buffer += piece
            elif isinstance(piece, int):
                self._members[self.position + len(self.buffer)] = piece
            else:
                self.fault = piece
        return len(self.buffer) >= size

    def match(self, pattern: re.Pattern[bytes], at: int = 0) -> re.Match[bytes] | None:
        """Valid until the stream moves."""
        self.fill(at + MATCH_BYTES)
        return pattern.match(self.buffer, at, at + MATCH_BYTES)

    def take(self, size: int, keep: int) -> bytes:
        """Move past `size` buffered bytes, and return no more than `keep` of them."""
        taken = bytes(memoryview(self.buffer)[: min(size, keep)])
        del self.buffer[:size]
        self.position += size
        while self._members and next(iter(self._members)) < self.position:
            self._members.popitem(last=False)
        return taken

    def take_until(self, pattern: re.Pattern[bytes], keep: int) -> bytes:
        """Move to the next match, or to where the bytes stop, like `take`."""
        parts = []
        while True:
            more = self.fill(2 * MATCH_BYTES)
            found = pattern.search(self.buffer)
            size = found.start() if found else len(self.buffer) - more * MATCH_BYTES
            if part := self.take(size, keep):
                parts.append(part)
                keep -= len(part)
            if found or not more:
                return b"".join(parts)

    def member(self) -> int | None:
        """The file offset of the member that starts exactly here, if one does."""
        return self._members.get(self.position)

    def resume(self) -> BadPageError | None:
        """Step over the fault that stopped the bytes, and return it."""
        fault, self.fault = self.fault, None
        return fault
