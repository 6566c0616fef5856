"""What every reader yields."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from crawlsift.errors import BadPageError

CUT_OFF = "cut_off"
"""The reason on the last record of a file that ends early."""


@dataclass(frozen=True, slots=True)
class Headers:
    """HTTP or WARC headers, their first line included. Only the fields asked for are parsed."""

    raw: bytes = b""

    def get_all(self, name: str) -> list[str]:
        """Every value of a field, whatever the case of its name."""
        return [value.strip().decode(errors="replace") for value in _field(name).findall(self.raw)]

    def get(self, name: str) -> str:
        """The field's last value, or an empty string."""
        values = self.get_all(name)
        return values[-1] if values else ""


@cache
def _field(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"\n(?i:%b)[ \t]*:(.*(?:\n[ \t].*)*)" % re.escape(name).encode())


@dataclass(slots=True)
class Html:
    utf8: bytes
    """Valid UTF-8 without a byte order mark."""
    headers: Headers


@dataclass(slots=True)
class Record:
    columns: dict[str, Any]
    """`offset`, and the other document columns that the file gives, except `text`."""
    content: Html | str | BadPageError
    """A page to extract, ready text, or why the record goes to the ledger."""

    def size(self) -> int:
        if isinstance(self.content, Html):
            return len(self.content.utf8)
        return len(self.content) if isinstance(self.content, str) else 0
