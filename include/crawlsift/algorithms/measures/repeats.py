"""How much of a text says again what it has said already, as Gopher defines it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.compiled import inline
from crawlsift.algorithms.measures.lines import Pieces
from crawlsift.algorithms.measures.tokens import fold

LONGEST_TOP_GRAM = 4
LONGEST_GRAM = 10
ECHO_DISTANCE = 100


class Groups(NamedTuple):
    """Room to sort hashes into groups of equals. `slots` is four times as long as the others."""

    slots: NDArray[np.int32]
    firsts: NDArray[np.int32]
    """For each hash, the index of the first one that equals it."""
    sizes: NDArray[np.int32]
    """At the index of a group's first hash, how many it has."""
    salt: int
    """Random and odd, so that no page can be written to crowd the slots. It changes no result."""


@inline
def _group(digests: Numbers, count: int, groups: Groups) -> None:
    slots, firsts, sizes, salt = groups
    bits = 1
    while 1 << bits < 2 * count:
        bits += 1
    mask = (1 << bits) - 1
    for slot in range(mask + 1):
        slots[slot] = -1
    for index in range(count):
        slot = digests[index] * salt >> 64 - bits & mask
        first = slots[np.uint64(slot)]
        while first >= 0 and digests[np.uint64(first)] != digests[index]:
            slot = slot + 1 & mask
            first = slots[np.uint64(slot)]
        first = index if first < 0 else first
        slots[np.uint64(slot)] = firsts[index] = first
        sizes[index] = 0
        sizes[np.uint64(first)] += 1


@inline
def count_duplicates(pieces: Pieces, count: int, groups: Groups) -> tuple[int, int]:
    """How many pieces equal an earlier one, and their characters."""
    _group(pieces.digests, count, groups)
    duplicates = characters = 0
    for index in range(count):
        if groups.firsts[index] != index:
            duplicates += 1
            characters += pieces.lengths[index]
    return duplicates, characters


@inline
def count_echoes(tokens: Pieces, count: int, groups: Groups) -> tuple[int, int]:
    """The characters in tokens that were last seen a short while ago, and in all tokens.

    Unlike repeated n-grams, this finds keywords that come back in a different order each time.
    """
    _group(tokens.digests, count, groups)
    firsts, last_seen = groups.firsts, groups.sizes
    characters = 0
    for index in range(count):
        first = firsts[index]
        is_echo = (first != index) & (index - last_seen[np.uint64(first)] <= ECHO_DISTANCE)
        characters += is_echo * tokens.lengths[index]
        last_seen[np.uint64(first)] = index
    return characters, _length(tokens, 0, count)


@inline
def _length(tokens: Pieces, start: int, size: int) -> int:
    total = 0
    for index in range(start, start + size):
        total += tokens.lengths[index]
    return total


@inline
def count_grams(
    tokens: Pieces,
    count: int,
    grams: Numbers,
    starts: NDArray[np.int32],
    groups: Groups,
    characters: Numbers,
) -> None:
    """Fill `characters[n]`: up to 4, those of the commonest n-gram; then, of repeated n-grams.

    An n-gram repeats only if its beginning does, so each round extends just the grams that
    repeated in the round before. In ordinary prose few are left after the first.
    """
    firsts, sizes = groups.firsts, groups.sizes
    for index in range(count):
        starts[index], grams[index] = index, tokens.digests[index]
    live = count
    for n in range(2, min(LONGEST_GRAM, count) + 1):
        if live and starts[live - 1] + n > count:
            live -= 1
        for index in range(live):
            grams[index] = fold(grams[index] * 31, tokens.digests[starts[index] + n - 1])
        _group(grams, live, groups)

        if n <= LONGEST_TOP_GRAM:
            start, times = 0, 1
            for index in range(live):
                if sizes[index] > times:
                    start, times = starts[index], sizes[index]
            # Counting one that occurs once would reject any short text for repeating itself.
            characters[n] = (_length(tokens, start, n) + n - 1) * times * (times > 1)
        else:
            # The scan jumps over each repeat, and grams that it jumps over are not yet seen.
            seen, resume = groups.slots, 0
            for index in range(live):
                seen[index] = False
                if starts[index] >= resume:
                    if seen[firsts[index]]:
                        characters[n] += _length(tokens, starts[index], n)
                        resume = starts[index] + n
                    seen[firsts[index]] = True

        repeated = 0
        for index in range(live):
            starts[repeated], grams[repeated] = starts[index], grams[index]
            repeated += sizes[np.uint64(firsts[index])] > 1
        live = repeated
