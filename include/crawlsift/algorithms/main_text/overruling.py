"""What a page's markup says too plainly to be left to the model, which wavers on small pages."""

from typing import Any

import numpy as np

from crawlsift.algorithms.compiled import inline, kernel
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text import markup
from crawlsift.algorithms.main_text.features import Floats
from crawlsift.algorithms.main_text.layout import Layout
from crawlsift.algorithms.main_text.lexbor import Span
from crawlsift.algorithms.main_text.markup import Keys, ascii_of, matches_at
from crawlsift.algorithms.main_text.selection import MIN_CHANCE

_NAV, _H1 = lx.TAGS["nav"], lx.TAGS["h1"]
_NAVIGATION, _COOKIE = ascii_of("navigation"), ascii_of("cookie")
_NOTICES = tuple(map(ascii_of, ("banner", "bar", "consent", "law", "message", "notice", "popup")))
_JOINERS = tuple(b"s-_")
_MAX_NOTICE_BYTES = 2000


@kernel
def overrule(layout: Layout, chances: Floats) -> None:
    """Menus and cookie notices go, and a headline stays if the line after it does."""
    candidates = np.zeros(len(chances) + 1, np.int64)
    for line in range(len(chances)):
        candidates[line + 1] = candidates[line] + (chances[line] >= MIN_CHANCE)
    for element in layout.elements:
        first, end = element.first_line, element.end_line
        if lx.tag_of(element.node) == _H1:
            if first + 1 == end < len(chances) and not _is_link(layout.lines, first):
                chances[first] = max(chances[first], chances[end])
        elif candidates[end] > candidates[first]:
            size = element.end - element.start
            is_small = size < min(_MAX_NOTICE_BYTES, len(layout.text) // 2)
            is_notice = is_small and _is_cookie_notice(element.node, layout.keys)
            if is_notice or _is_menu(element.node, layout.keys):
                for line in range(first, end):
                    chances[line] *= not (is_notice or _is_link(layout.lines, line))


@inline
def _is_link(lines: Any, line: int) -> bool:
    return bool(2 * lines[line].link_bytes >= lines[line + 1].start - lines[line].start)


@inline
def _is_menu(node: int, keys: Keys) -> bool:
    role = lx.value_of(node, keys[markup.ROLE])
    return lx.tag_of(node) == _NAV or matches_at(role, 0, _NAVIGATION)


@inline
def _is_cookie_notice(node: int, keys: Keys) -> bool:
    classes, name = lx.value_of(node, keys[markup.CLASS]), lx.value_of(node, keys[markup.ID])
    return _names_a_notice(classes) or _names_a_notice(name)


@inline
def _names_a_notice(names: Span) -> bool:
    """As `cookie-banner` and `CookieConsent` do, and `cookie-recipe` does not."""
    for start in range(names.size):
        if names.data[start] | 0x20 == _COOKIE[0] and matches_at(names, start, _COOKIE):
            at = start + len(_COOKIE)
            while at < names.size and names.data[at] in _JOINERS:
                at += 1
            for notice in _NOTICES:
                if matches_at(names, at, notice):
                    return True
    return False
