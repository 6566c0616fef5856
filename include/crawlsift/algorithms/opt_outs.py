"""Whether a page's publisher has asked that it not be used for training."""

import re
from collections.abc import Iterator

import numpy as np

from crawlsift.algorithms.compiled import Bytes, inline, kernel

_BLOCK = 4096
_ATTRIBUTES = rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+"""
# Whatever is left open runs to the end of the page, as in a browser, so the time is linear.
_MARKUP = re.compile(
    rb"<!--(?:-?>|.*?(?:--!?>|\Z))"
    rb"|<(script|style|textarea|title|xmp)(?=[\s/>])%b(?:(?<=/)>|.*?(?:</\1(?=[\s/>])|\Z))"
    rb"|<meta(?=[\s/])(?P<meta>%b)"
    rb"|<[a-z]%b" % (_ATTRIBUTES, _ATTRIBUTES, _ATTRIBUTES),
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_NOAI = re.compile(r"(?<![\w-])noai(?![\w-])", re.IGNORECASE)


def says_noai(directives: str) -> bool:
    return bool(_NOAI.search(directives))


def meta_tags(html: bytes) -> Iterator[tuple[str, str]]:
    """Names and contents in lower case, as far into the page as one could opt out."""
    if not (end := _end_of_clues(np.frombuffer(html, np.uint8))):
        return
    for markup in _MARKUP.finditer(html):
        if markup.start() > end:
            return
        if markup["meta"]:
            pairs = _ATTRIBUTE.findall(markup["meta"].decode().lower())
            tag = {name: "".join(value).strip() for name, *value in reversed(pairs)}
            yield tag.get("name") or tag.get("http-equiv", ""), tag.get("content", "")


@kernel
def _end_of_clues(html: Bytes) -> int:
    """A place soon after the last clue, or 0 if there is none."""
    end = 0
    for start in range(0, len(html), _BLOCK):
        if _has_clue(html[start : start + _BLOCK + 4]):
            end = start + _BLOCK
    return end


@inline
def _has_clue(html: Bytes) -> bool:
    """The word `noai`, or `tdm-r`, in any case. With no branch, LLVM reads many bytes at once."""
    found, small = np.uint8(0), np.uint8(0x20)
    for at in range(len(html) - 4):
        a, b = np.uint8(html[at] | small), np.uint8(html[at + 1] | small)
        c, d = np.uint8(html[at + 2] | small), np.uint8(html[at + 3] | small)
        e = np.uint8(html[at + 4] | small)
        noai = (a == ord("n")) & (b == ord("o")) & (c == ord("a")) & (d == ord("i"))
        tdm = (a == ord("t")) & (b == ord("d")) & (c == ord("m")) & (d == ord("-"))
        ends = (e < ord("a")) | (e > ord("z"))
        found = np.uint8(found | noai & ends | tdm & (e == ord("r")))
    return bool(found)
