"""Telltale strings, all found in one sweep of a line by an Aho-Corasick automaton."""

from collections import deque
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.compiled import Bytes, inline

KINDS = 9
PHRASE, LOREM_IPSUM, BRACE, BRACKET, HASH, CELL, CODE, MARKUP, GARBLED = range(KINDS)

_COMMON_LETTERS = "àáâãäåçèéêëíîñóôöøúüßāėłśżčěşıơưаеинртαεηالمנויกาน的一是了在のにた이다’“”–—"


def _misread(text: str, encoding: str) -> str:
    return text.encode().decode(encoding, "replace")


_STRINGS = {
    LOREM_IPSUM: ["lorem ipsum"],
    BRACE: ["{"],
    BRACKET: ["["],
    HASH: ["#"],
    CELL: [" | ", "\t"],
    CODE: [
        *"{}=_\\^`",
        "()",
        ");",
        "::",
        "->",
        "$ ",
        "// ",
        "/*",
        " --",
        '":',
        "</",
        ">>>",
        "', '",
    ],
    MARKUP: [
        # Not opening tags, which writing about HTML is full of.
        *("</", "<br", "<img src", "[/"),
        *("&nbsp;", "&amp;", "&quot;", "&lt;", "&gt;", "&#", "quo;", "dash;"),
    ],
    GARBLED: [
        "\ufffd",
        "锟斤拷",
        *(_misread(letter, code) for letter in _COMMON_LETTERS for code in ("cp1252", "latin-1")),
        *(_misread(letter, "cp1251") for letter in "аенот"),
        # The start of common Chinese characters and stops, when UTF-8 is read as GBK.
        *(_misread(character, "gbk")[0] for character in "，。的是在我"),
        # The commonest Chinese and Russian, when their own old encodings are read as Western.
        *(text.encode("gbk").decode("latin-1") for text in "，。的是"),
        *(text.encode("cp1251").decode("latin-1") for text in ("ст", "то", "ен", "ов", "ни")),
    ],
}


class Marks(NamedTuple):
    moves: NDArray[np.uint32]
    """The state that follows each state and byte, as the start of its row of 256."""
    found: NDArray[np.uint16]
    """For each state, a bit for each kind of string that ends there."""


@cache
def marks_with(phrases: tuple[str, ...]) -> Marks:
    """The automaton for the fixed strings and these phrases. ASCII letters match in any case."""
    children: list[dict[int, int]] = [{}]
    found = [0]
    for kind, strings in {**_STRINGS, PHRASE: phrases}.items():
        for string in strings:
            state = 0
            for byte in string.encode().lower():
                state = children[state].setdefault(byte, len(children))
                if state == len(children):
                    children.append({})
                    found.append(0)
            found[state] |= 1 << kind

    moves = np.zeros((len(children), 256), np.uint32)
    queue = deque([(0, 0)])
    while queue:
        state, suffix = queue.popleft()
        found[state] |= found[suffix]
        moves[state] = moves[suffix]
        for byte, child in children[state].items():
            queue.append((child, int(moves[state, byte])))
            moves[state, byte] = child
    folded = list(bytes(range(256)).lower())
    return Marks(moves[:, folded].ravel() * 256, np.array(found, np.uint16))


@inline
def count_marks(marks: Marks, data: Bytes, at: int, end: int, counts: Numbers) -> int:
    """Count each kind of string in the line that starts at `at`, and return where it ends."""
    for kind in range(KINDS):
        counts[kind] = 0
    moves, endings = marks
    state = 0
    for index in range(at, end):
        byte = data[np.uint64(index)]
        if byte == ord("\n"):
            return index
        state = moves[np.uint64(state + byte)]
        found = endings[np.uint64(state >> 8)]
        if found:
            for kind in range(KINDS):
                counts[kind] += found >> kind & 1
    return end
