"""HTML5 parsing that gives up on a page as soon as it costs too much.

The standard's algorithm is quadratic in depth, in attributes and in unclosed formatting tags, and
can copy one element without end. So every token passes a meter on its way to the tree builder.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from crawlsift.algorithms.compiled import Bytes, inline, kernel
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text.lexbor import fields
from crawlsift.algorithms.main_text.markup import LAYOUTS, PREFORMATTED, ascii_of
from crawlsift.algorithms.main_text.unread import end_of_unread, is_indentation
from crawlsift.errors import BadPageError


class Limits(NamedTuple):
    depth: int
    """Elements open at once."""
    nodes: int
    """Tags, attributes and runs of text, with the copies that the parser makes of them."""
    steps: int
    """An upper estimate of the comparisons that the parser makes."""
    text_bytes: int
    """Memory for text and attribute values, copies included."""


class Document(NamedTuple):
    address: int
    nodes: int
    html_bytes: int
    options: int
    """How many option tags were left out of the tree."""


_REASONS = ("too_deep", "too_many_nodes", "too_tangled", "too_much_text")
# The meter is an array: what is spent of each limit, then the limits, then running totals.
_DEPTH, _NODES, _STEPS, _TEXT_BYTES = range(4)
_LIMITS = len(_REASONS)
_TOKENS, _ALLOCATED, _LAST_CHUNK, _OPTIONS, _TAG_END, _INDENTS, _METER_SIZE = range(2 * _LIMITS, 15)

_CHUNK_BYTES = 1024
_ROOM_BYTES = 4 * _CHUNK_BYTES
"""More than a chunk can decode to."""
_SEAM = ascii_of(" ")
_ARENA_BYTES = 1 << 20
_WITHOUT_EVENTS = _END_TAG = 1
_OPTION = lx.TAGS["option"]


@contextmanager
def parse(html: bytes, limits: Limits, *, indents: bool) -> Iterator[Document]:
    """The tree of a page in valid UTF-8, with or without indentation, until the block ends."""
    meter = np.zeros(_METER_SIZE, np.int64)
    meter[_LIMITS : 2 * _LIMITS], meter[_INDENTS] = limits, indents
    address, failed = _parse(np.frombuffer(html, np.uint8), meter, _callback_address())
    try:
        if failed:
            for reason, spent, limit in zip(_REASONS, meter.tolist(), limits, strict=False):
                if spent > limit:
                    raise BadPageError(reason, spent, limit)
            raise BadPageError("unparsable")
        yield Document(address, int(meter[_NODES]), len(html), int(meter[_OPTIONS]))
    finally:
        _destroy(address)


@cache
def _callback_address() -> int:
    signature = (types.intp,) * 3
    dispatcher: Any = _on_token
    dispatcher.compile(signature)
    return int(types.CompileResultWAP(dispatcher.overloads[signature]).address)


@inline
def _count_attributes(token: int) -> int:
    count, attribute = 0, fields(token)[lx.TOKEN_ATTRIBUTE]
    while attribute:
        count, attribute = count + 1, fields(attribute)[lx.TOKEN_ATTRIBUTE_NEXT]
    return count


@inline
def _count_names(table: int) -> int:
    return int(fields(fields(table)[lx.HASH_POOL])[lx.POOL_ALLOCATED])


@inline
def _is_overspent(meter: Any) -> bool:
    overspent = False
    for limit in range(_LIMITS):
        overspent |= meter[limit] > meter[_LIMITS + limit]
    return overspent


@inline
def _make_room(tokenizer: int) -> bool:
    """lexbor would write `&nGt;` or `&nLt;`, which grow when decoded, past a full buffer's end."""
    buffer = fields(tokenizer)
    if buffer[lx.TOKENIZER_END] - buffer[lx.TOKENIZER_POSITION] < _ROOM_BYTES:
        used = buffer[lx.TOKENIZER_POSITION] - buffer[lx.TOKENIZER_START]
        size = 2 * (used + _ROOM_BYTES)
        start = lx.reallocate(buffer[lx.TOKENIZER_START], size)
        if not start:
            return False
        buffer[lx.TOKENIZER_START], buffer[lx.TOKENIZER_END] = start, start + size
        buffer[lx.TOKENIZER_POSITION] = start + used
    return True


@kernel
def _on_token(tokenizer: int, token: int, meter_address: int) -> int:
    """Build the token into the tree and charge for it. Returning no token stops the parser."""
    meter = fields(meter_address)
    tree = fields(tokenizer)[lx.TOKENIZER_TREE]
    if not meter[_INDENTS] and is_indentation(tree, token):
        meter[_TAG_END] = 0
        return token
    meter[_INDENTS] |= LAYOUTS[min(fields(token)[lx.TOKEN_TAG], lx.CUSTOM)] == PREFORMATTED
    document = fields(fields(tree)[lx.TREE_DOCUMENT])
    # Options are never main text, and each one makes lexbor search its whole list.
    if fields(token)[lx.TOKEN_TAG] == _OPTION:
        meter[_OPTIONS] += not fields(token)[lx.TOKEN_TYPE] & _END_TAG
    else:
        while not lx.build_tree(tree, token):
            pass

    parts = 1 + _count_attributes(token)
    allocated = fields(document[lx.DOCUMENT_NODES])[lx.ARENA_ALLOCATED]
    depth = fields(fields(tree)[lx.TREE_OPEN_ELEMENTS])[lx.ARRAY_LENGTH]
    formatting = fields(fields(tree)[lx.TREE_FORMATTING])[lx.ARRAY_LENGTH]
    names = _count_names(document[lx.DOCUMENT_TAGS])
    names += _count_names(document[lx.DOCUMENT_ATTRIBUTES])
    meter[_STEPS] += depth * max(1, allocated - meter[_ALLOCATED])
    meter[_STEPS] += parts * (parts * (1 + formatting) + names // 2)
    meter[_TOKENS] += parts
    meter[_TAG_END] = fields(token)[lx.TOKEN_END] * (fields(token)[lx.TOKEN_TAG] != lx.TEXT)
    meter[_ALLOCATED] = allocated
    meter[_DEPTH] = depth
    meter[_NODES] = max(meter[_TOKENS], allocated, meter[_NODES])
    while fields(meter[_LAST_CHUNK])[lx.CHUNK_NEXT]:
        meter[_LAST_CHUNK] = fields(meter[_LAST_CHUNK])[lx.CHUNK_NEXT]
        meter[_TEXT_BYTES] += fields(meter[_LAST_CHUNK])[lx.CHUNK_SIZE]
    return 0 if _is_overspent(meter) else token


@kernel
def _parse(html: Bytes, meter: Any, callback: int) -> tuple[int, bool]:
    document = lx.create_document()
    lx.set_options(document, _WITHOUT_EVENTS)
    node_memory = fields(fields(fields(document)[lx.DOCUMENT_NODES])[lx.ARENA_MEMORY])
    text_memory = fields(fields(fields(document)[lx.DOCUMENT_TEXT])[lx.ARENA_MEMORY])
    node_memory[lx.MEMORY_CHUNK_SIZE] = text_memory[lx.MEMORY_CHUNK_SIZE] = _ARENA_BYTES
    meter[_LAST_CHUNK] = text_memory[lx.MEMORY_CHUNK]
    if lx.begin_parsing(document):
        return document, True
    tokenizer = fields(fields(document)[lx.DOCUMENT_PARSER])[lx.PARSER_TOKENIZER]
    lx.set_token_callback(tokenizer, callback, meter.ctypes.data)
    tree, start = fields(tokenizer)[lx.TOKENIZER_TREE], 0
    while start < len(html):
        chunk = html[start : start + _CHUNK_BYTES]
        meter[_TAG_END] = 0
        if not _make_room(tokenizer) or lx.parse_chunk(document, chunk.ctypes.data, len(chunk)):
            return document, True
        # A tag that never ends never reaches the callback.
        meter[_STEPS] += len(chunk) * _count_attributes(fields(tokenizer)[lx.TOKENIZER_TOKEN])
        if _is_overspent(meter):
            return document, True
        fields(fields(tokenizer)[lx.TOKENIZER_ERRORS])[lx.ARRAY_LENGTH] = 0
        last_end = meter[_TAG_END] - np.int64(html.ctypes.data)
        start += len(chunk)
        if start - len(chunk) <= last_end <= start:
            unread = end_of_unread(document, tree, html, last_end)
            # The space keeps what stands on either side of the gap from forming a tag.
            if unread > start and not lx.parse_chunk(document, _SEAM.ctypes.data, len(_SEAM)):
                start = unread
    return document, lx.end_parsing(document) != 0


@kernel
def _destroy(document: int) -> None:
    lx.destroy_document(document)
