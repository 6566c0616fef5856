"""Domains and URLs as hashes, so that a list's entry is found in every page that it covers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote

import idna
from xxhash import xxh3_64_intdigest

MOST_PATH_PARTS = 32
"""A longer entry covers only its own URL, which bounds the work for a page."""
_LONGEST_HOST = 253

_URL = re.compile(
    r"[\s<]*+(?:[\w+.-]*+:?//)?(?:[^/?#\\]*@)?"
    r"(?P<host>\[[^\]/]*+\]|[^/?#:\\]*+)[^/?#]*+(?P<path>[^#]*)"
)
_ENTRY = re.compile(
    r"(?:\|\||[\w*]*+:?//)?(?P<below>\*?\.)?"
    r"(?P<host>\[[\da-fA-F:.]++\]|(?:[\w.-]++|[^\0-\x7f])++)(?::\d++)?"
    r"(?:\^|(?P<path>[/?][^#*]*+)?(?:(?<=/)\*|#(?!#).*)?)"
)
_FIGURE = re.compile(r"-?\d++(?:\.\d++){0,2}+(?:e-?\d++)?")
_PART_END = re.compile(r"(?<=.)[/?&]")
_COMMENT = re.compile(r"^(?:[!;]|//\s)|(?<!\S)#|^[^/#]*+(#)(?![#@?$])")
_HOSTS_LINE = re.compile(r"(?:0|0\.0\.0\.0|127[.\d]+|255[.\d]+|[\da-f]*::[\w:%]*)\s+")
# A comma or semicolon parts two entries, unless it is inside a path.
_FIELD = re.compile(r"""[^\s,;"'/]++(?:/[^\s"]*[^\s,;"']|/)?""")
_CELL = re.compile(r'"([^"]*)"|([^,;\t]+)')


def line_entries(line: str) -> list[int] | None:
    """The entries on a line of a plain list or hosts file; None if it should have some."""
    line = line.strip()
    if comment := _COMMENT.search(line):
        line = line[: comment.end() - 1] if comment[1] else line[: comment.start()]
    hosts = _HOSTS_LINE.match(line)
    fields = _FIELD.findall(line, hosts.end() if hosts else 0)
    entries = [entry for entry in map(_entry_hash, fields) if entry is not None]
    return entries if entries or hosts or not fields else None


def row_entries(line: str) -> list[int] | None:
    """A table's entry is in the first cell that has one. The others only describe it."""
    if line.startswith("#"):
        return []
    cells = [line_entries(quoted or bare) for quoted, bare in _CELL.findall(line)]
    return next(filter(None, cells), None if None in cells else [])


def _entry_hash(entry: str) -> int | None:
    """None for what is no domain or URL: a lone word (though `.xxx` is one), a score or a date."""
    if not (found := _ENTRY.fullmatch(entry)):
        return None
    below, host, path = found.groups()
    host = _host(host)
    if not (below or "." in host or ":" in host) or _FIGURE.fullmatch(host):
        return None
    return xxh3_64_intdigest(host.encode(), _path_seed(_path(path)) if path else 0)


def covering_hashes(url: str) -> Iterator[int]:
    """The hash of every entry that would cover a page, the most specific first."""
    host, path = url_parts(url)
    path = _path(path)
    ends = [end.start() for end in islice(_PART_END.finditer(path), MOST_PATH_PARTS)]
    seeds = [_path_seed(path[:end]) for end in (len(path), *reversed(ends), 0)]
    # `www.a.com` stands for `a.com` too, but not for its other subdomains.
    names = [f"www.{host}", host]
    is_number = host.rpartition(".")[2].isdigit()
    while not is_number and (host := host.partition(".")[2]):
        names.append(host)
    encoded = [name.encode() for name in names]
    return (xxh3_64_intdigest(name, seed) for seed in seeds for name in encoded)


def page_name(url: str) -> tuple[str, str]:
    """The host and path that a page goes by, whatever its scheme, `www`, escapes or fragment."""
    host, path = url_parts(url)
    return host.removeprefix("www."), _spelt(path)


def domains_of(host: str) -> list[str]:
    """A host, and the domains above it short of the top level."""
    labels = host.split(".")
    count = 1 if labels[-1].isdigit() else max(len(labels) - 1, 1)
    return [".".join(labels[at:]) for at in range(count)]


def url_parts(url: str) -> tuple[str, str]:
    found = _URL.match(url.rstrip("> \t\r\n"))
    assert found  # Every part is optional.
    return _host(found["host"][-_LONGEST_HOST:]), found["path"]


def _host(host: str) -> str:
    if "%" in host or not host.isascii():
        with suppress(UnicodeError):
            labels = idna.uts46_remap(unquote(host), std3_rules=False).split(".")
            host = ".".join(
                label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
                for label in labels
            )
    return host.lower().strip(".")


def _path(path: str) -> str:
    return _spelt(path).lower()


def _spelt(path: str) -> str:
    return unquote(path).strip("/").replace("/?", "?").rstrip("?")


def _path_seed(path: str) -> int:
    return xxh3_64_intdigest(path.encode()) if path else 0
