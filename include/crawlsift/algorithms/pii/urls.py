"""Details in URLs, where values are escaped and a bare number is a page's id."""

import re
from collections.abc import Mapping
from functools import cache
from string import digits
from types import MappingProxyType
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.pii.clues import Clue
from crawlsift.algorithms.pii.contacts import AT_SIGN, EMAIL, USER
from crawlsift.algorithms.pii.masking import Masker
from crawlsift.algorithms.pii.numbers import (
    IBAN,
    RESIDENT_ID,
    is_public,
    passes_luhn,
    passes_mod_11,
)
from crawlsift.algorithms.pii.rule import MASKS, Detail, Kind, Rule, after
from crawlsift.algorithms.pii.secrets import VENDOR_KEY, looks_random

_PARAMETER = Clue("=", before=32, after=1 << 31)
_NUMBER_PARAMETER = Clue(["=", digits], before=8, after=1 << 31, between="+( ")

_NAME = r"(?<=[?&;\#|_.\[-])"
_ESCAPE = re.compile(r"%(?:25)*([0-9A-Fa-f]{2})")
_CHARACTER = re.compile(rf"{_ESCAPE.pattern}|.", re.DOTALL)

URL_RULES = (
    VENDOR_KEY,
    Rule("password", AT_SIGN, rf"{USER} (?P<value> [^/?\#]{{1,64}} ) @"),
    Rule(
        "password",
        _PARAMETER,
        rf"(?: {_NAME}(?i:pass|pw) | (?i:password|passwd|pwd) ) \]? = (?P<value> [^&\#]+ )",
    ),
    Rule(
        "key",
        _PARAMETER,
        rf"""(?i: (?:api|app|access|secret|auth)[_-]?key | secret | token | signature
               | sess(?:ion)?_?id | {_NAME}auth ) = (?P<value> [^&\#=]{{16,}}+ ={{0,2}} )""",
        looks_random,
    ),
    EMAIL,
    IBAN,
    Rule("id_number", _NUMBER_PARAMETER, rf"(?<==) {RESIDENT_ID} (?!\w)", passes_mod_11),
    Rule(
        "card",
        _NUMBER_PARAMETER,
        r"(?<==) \d (?:[ +-]?\d){13,18} (?!\w)",
        after(rf"(?: card | {_NAME}(?:cc|pan) ) [_-]? (?:number|num|no)? \]? ="),
        passes_luhn,
    ),
    Rule(
        "phone",
        _NUMBER_PARAMETER,
        r"(?<==) [+( ]{0,2} \d (?:[ +().-]{0,2}\d){6,14} (?!\w)",
        after(rf"(?: phone | mobile | {_NAME}(?:tel|fax|cell) ) [_-]? (?:number|num|no)? \]? ="),
    ),
    Rule(
        "ip_address",
        _NUMBER_PARAMETER,
        r"(?<==) [\da-fA-F.:]{7,39} (?!\w)",
        after(rf"{_NAME} (?:client|user|remote)? ip [_-]? (?:addr|address)? ="),
        is_public,
    ),
)


class UrlMasker(Masker):
    # Bare brackets before a host would be read as an IPv6 address.
    masks: Mapping[Kind, str] = MappingProxyType({kind: quote(MASKS[kind]) for kind in MASKS})

    def find(self, texts: pa.StringArray) -> dict[int, list[Detail]]:
        is_escaped = pc.match_substring(texts, "%").fill_null(False)
        escaped = texts.filter(is_escaped).to_pylist()
        plain = pa.array([_ESCAPE.sub(_unescaped, url) for url in escaped], pa.string())
        found = super().find(pc.replace_with_mask(texts, is_escaped, plain))
        return {row: _as_escaped(details, texts[row].as_py()) for row, details in found.items()}


def fully_masked(urls: pa.StringArray) -> pa.StringArray:
    """The one spelling that a URL has whichever kinds of detail were masked in it before."""
    return _every_kind().mask(urls)[0] if urls.null_count < len(urls) else urls


@cache
def _every_kind() -> UrlMasker:
    return UrlMasker(URL_RULES)


def _unescaped(escape: re.Match[str]) -> str:
    """An escaped delimiter becomes `|`, which ends a word but not a parameter's value."""
    character = chr(int(escape[1], 16))
    return "|" if character in "/?&#" or not character.isascii() else character


def _as_escaped(details: list[Detail], url: str) -> list[Detail]:
    places = [*(character.start() for character in _CHARACTER.finditer(url)), len(url)]
    return [Detail(places[start], places[end], kind) for start, end, kind in details]
