"""The lexbor parser inside selectolax, as kernels see it: C functions, and structs by address.

Fields are read by position, which holds for one version of selectolax on any 64-bit platform.
"""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding
import selectolax.lexbor
from numba import types
from numba.extending import intrinsic

from crawlsift.algorithms.compiled import Bytes, inline
from crawlsift.errors import CrawlsiftError

SELECTOLAX = "1.0.2"
if selectolax.__version__ != SELECTOLAX:
    raise CrawlsiftError(f"crawlsift needs selectolax {SELECTOLAX}, not {selectolax.__version__}")

# Positions in 8-byte words, named after the struct and then the field.
NODE_NAME, NODE_NAMESPACE, NODE_TYPE = 1, 3, 11
NODE_NEXT, NODE_PARENT, NODE_CHILD, NODE_LAST_CHILD = 5, 7, 8, 9
TEXT_DATA, TEXT_LENGTH = 12, 13
ELEMENT_ATTRIBUTE = 15
ATTRIBUTE_VALUE, ATTRIBUTE_NEXT = 14, 16
ATTRIBUTE_DATA_KEY = 5
STRING_DATA, STRING_LENGTH = 0, 1
DOCUMENT_NODES, DOCUMENT_TEXT, DOCUMENT_TAGS, DOCUMENT_ATTRIBUTES = 20, 21, 22, 23
DOCUMENT_PARSER = 26
PARSER_TOKENIZER = 0
TOKENIZER_TOKEN, TOKENIZER_ERRORS, TOKENIZER_TREE = 8, 11, 12
TOKENIZER_START, TOKENIZER_POSITION, TOKENIZER_END = 16, 17, 18
TOKEN_END, TOKEN_TEXT, TOKEN_TEXT_END, TOKEN_ATTRIBUTE, TOKEN_TAG, TOKEN_TYPE = 1, 2, 3, 4, 8, 9
TOKEN_ATTRIBUTE_NEXT = 7
TREE_DOCUMENT, TREE_OPEN_ELEMENTS, TREE_FORMATTING = 1, 4, 5
ARRAY_ITEMS, ARRAY_LENGTH = 0, 2
HASH_POOL, POOL_ALLOCATED = 0, 2
ARENA_MEMORY, ARENA_ALLOCATED = 0, 2
MEMORY_CHUNK, MEMORY_CHUNK_SIZE = 0, 2
CHUNK_SIZE, CHUNK_NEXT = 2, 3

_LIBRARY = ctypes.CDLL(selectolax.lexbor.__file__)


def _function(name: str, result: Any, arguments: int) -> Callable[..., int]:
    """Linked by name rather than by address, so that its callers can be cached."""
    address = ctypes.cast(_LIBRARY[name], ctypes.c_void_p).value
    llvmlite.binding.add_symbol(name, address)
    function: Callable[..., int] = types.ExternalFunction(name, result(*[types.intp] * arguments))
    return function


create_document = _function("lxb_html_document_create", types.intp, 0)
destroy_document = _function("lxb_html_document_destroy", types.intp, 1)
set_options = _function("lxb_html_document_dom_opt_set_noi", types.void, 2)
begin_parsing = _function("lxb_html_document_parse_chunk_begin", types.uint32, 1)
parse_chunk = _function("lxb_html_document_parse_chunk", types.uint32, 3)
end_parsing = _function("lxb_html_document_parse_chunk_end", types.uint32, 1)
set_token_callback = _function("lxb_html_tokenizer_callback_token_done_set_noi", types.void, 3)
build_tree = _function("lxb_html_tree_construction_dispatcher", types.uint8, 2)
reallocate = _function("lexbor_realloc", types.intp, 2)
_attribute_by_name = _function("lxb_dom_attr_data_by_local_name", types.intp, 3)


def _tag_names() -> list[str]:
    name_of = _LIBRARY["lxb_tag_name_by_id_noi"]
    name_of.restype, name_of.argtypes = ctypes.c_char_p, [ctypes.c_size_t, ctypes.c_void_p]
    names: list[str] = []
    while name := name_of(len(names), None):
        names.append(name.decode())
    return [*names, "#custom"]


TAG_NAMES = _tag_names()
TAGS = {name: tag for tag, name in enumerate(TAG_NAMES)}
TEXT, CUSTOM, _COMMENT, _HTML = (TAGS[name] for name in ("#text", "#custom", "!--", "html"))
HTML_NAMESPACE = 2
_ELEMENT_TYPE, _TEXT_TYPE = 1, 3


def _pointer_to(item: Any) -> Callable[[int], Any]:
    def typed(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(types.CPointer(item)))

        return types.CPointer(item)(types.intp), generate

    pointer: Callable[[int], Any] = intrinsic(typed)
    return pointer


fields = _pointer_to(types.intp)
"""The struct at an address, indexed by the positions above."""
_bytes_at = _pointer_to(types.uint8)


class Span(NamedTuple):
    """UTF-8 that something else owns."""

    data: Any
    size: int


@inline
def span_at(address: int, size: int) -> Span:
    return Span(_bytes_at(address), size)


@inline
def tag_of(node: int) -> int:
    """An index into TAG_NAMES. What is neither an element nor text counts as a comment."""
    node_type = fields(node)[NODE_TYPE] & 0xFF
    if node_type == _ELEMENT_TYPE:
        return int(min(fields(node)[NODE_NAME], CUSTOM))
    return TEXT if node_type == _TEXT_TYPE else _COMMENT


@inline
def _child_with(parent: int, tag: int) -> int:
    child: int = fields(parent)[NODE_CHILD] if parent else 0
    while child and tag_of(child) != tag:
        child = fields(child)[NODE_NEXT]
    return child


@inline
def part_of(document: int, tag: int) -> int:
    """The head or body, or 0. The document's own pointer dangles once a frameset is parsed."""
    return _child_with(_child_with(document, _HTML), tag)


@inline
def text_of(node: int) -> Span:
    """Empty for anything but a text node, and for no node."""
    if node == 0 or tag_of(node) != TEXT:
        return span_at(0, 0)
    return span_at(fields(node)[TEXT_DATA], fields(node)[TEXT_LENGTH])


@inline
def following(node: int, root: int) -> int:
    """The next node in document order, or 0 at the end of the root."""
    if fields(node)[NODE_CHILD]:
        return int(fields(node)[NODE_CHILD])
    while node != root and not fields(node)[NODE_NEXT]:
        node = fields(node)[NODE_PARENT]
    return 0 if node == root else int(fields(node)[NODE_NEXT])


@inline
def attribute_key(document: int, name: Bytes) -> int:
    """What stands for an attribute's name in this document, or 0 if no element has it."""
    known = _attribute_by_name(fields(document)[DOCUMENT_ATTRIBUTES], name.ctypes.data, len(name))
    return int(fields(known)[ATTRIBUTE_DATA_KEY]) if known else 0


@inline
def find_attribute(element: int, key: int) -> int:
    attribute: int = fields(element)[ELEMENT_ATTRIBUTE] if key else 0
    while attribute and fields(attribute)[NODE_NAME] != key:
        attribute = fields(attribute)[ATTRIBUTE_NEXT]
    return attribute


@inline
def value_of(element: int, key: int) -> Span:
    """Empty if the element lacks the attribute."""
    attribute = find_attribute(element, key)
    string = fields(attribute)[ATTRIBUTE_VALUE] if attribute else 0
    if not string:
        return span_at(0, 0)
    return span_at(fields(string)[STRING_DATA], fields(string)[STRING_LENGTH])
