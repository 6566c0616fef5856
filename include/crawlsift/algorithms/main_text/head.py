"""What a page says about itself: its title, its summary, and what kind of page it is."""

from typing import Any

from crawlsift.algorithms.characters import LETTER, kind_of
from crawlsift.algorithms.compiled import inline
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text import markup
from crawlsift.algorithms.main_text.lexbor import Span, fields
from crawlsift.algorithms.main_text.markup import Keys, ascii_of, matches_at, mix
from crawlsift.algorithms.main_text.tokens import ADDRESS, PAGE_KIND, add_names, next_word

SLOTS = 1 << 13
"""The size of a table of flags, by digest."""
IN_TITLE, IN_SUMMARY = 1, 2
MAX_HEAD_TOKENS = 96

_HEAD, _TITLE, _META, _LINK, _SCRIPT = (
    lx.TAGS[name] for name in ("head", "title", "meta", "link", "script")
)
_DESCRIPTION, _GENERATOR, _OG_TYPE, _CANONICAL, _LINKED_DATA, _TYPE_KEY = map(
    ascii_of, ("description", "generator", "og:type", "canonical", "application/ld", '"@type":"')
)
_LINKED_DATA_BYTES = 2000
_QUOTE = ord('"')


@inline
def pair(previous: int, word: int) -> int:
    return mix(previous * 31 & 0xFFFFFFFF, word)


@inline
def _flag_words(text: Span, flags: Any, flag: int) -> None:
    """Flag the words of a title, or the pairs of words of a summary."""
    at = previous = 0
    while at < text.size:
        word, first, at = next_word(text, at)
        if kind_of(first) & LETTER:
            flags[(word if flag == IN_TITLE else pair(previous, word)) % SLOTS] |= flag
            previous = word


@inline
def _first_type(node: int) -> Span:
    """The first "@type" in a script of linked data, such as "NewsArticle" or "Product"."""
    text = lx.text_of(fields(node)[lx.NODE_CHILD])
    for at in range(min(text.size, _LINKED_DATA_BYTES)):
        if text.data[at] == _QUOTE and matches_at(text, at, _TYPE_KEY):
            start = at + len(_TYPE_KEY)
            end = min(start + 1, text.size)
            while end < text.size and text.data[end] != _QUOTE:
                end += 1
            return lx.span_at(
                fields(fields(node)[lx.NODE_CHILD])[lx.TEXT_DATA] + start, end - start
            )
    return lx.span_at(0, 0)


@inline
def read_head(document: int, keys: Keys, flags: Any, tokens: Any, bag: int) -> int:
    """Set the flags, start the list of tokens, and return its length."""
    head = lx.part_of(document, _HEAD)
    node, used = fields(head)[lx.NODE_CHILD] if head else 0, 0
    while node:
        tag, names, salt = lx.tag_of(node), lx.span_at(0, 0), PAGE_KIND
        if tag == _TITLE:
            _flag_words(lx.text_of(fields(node)[lx.NODE_CHILD]), flags, IN_TITLE)
        elif tag == _META:
            name = lx.value_of(node, keys[markup.NAME])
            if matches_at(name, 0, _DESCRIPTION):
                _flag_words(lx.value_of(node, keys[markup.CONTENT]), flags, IN_SUMMARY)
            elif matches_at(name, 0, _GENERATOR) or matches_at(
                lx.value_of(node, keys[markup.PROPERTY]), 0, _OG_TYPE
            ):
                names = lx.value_of(node, keys[markup.CONTENT])
        elif tag == _LINK and matches_at(lx.value_of(node, keys[markup.REL]), 0, _CANONICAL):
            names, salt = lx.value_of(node, keys[markup.HREF]), ADDRESS
        elif tag == _SCRIPT and matches_at(lx.value_of(node, keys[markup.TYPE]), 0, _LINKED_DATA):
            names = _first_type(node)
        used = add_names(tokens, used, min(used + 20, MAX_HEAD_TOKENS), bag, names, salt, 1.0)
        node = fields(node)[lx.NODE_NEXT]
    return used
