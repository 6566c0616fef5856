"""A shuffle that takes no memory: any place in it is worked out alone."""

import numpy as np

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.compiled import kernel
from crawlsift.algorithms.draws import bits

_ROUNDS = 8


@kernel
def permuted(start: int, stop: int, size: int, seed: np.uint64) -> Numbers:
    """The numbers from place `start` to `stop` in a seeded permutation of `range(size)`.

    A Feistel network permutes the next power of four, and is applied again to any number that it
    sends out of range (Black and Rogaway, 2002).
    """
    half = 2
    while 1 << 2 * half < size:
        half += 1
    mask = (1 << half) - 1
    numbers = np.empty(stop - start, np.int64)
    for place in range(start, stop):
        number = place
        while True:
            left, right = number >> half, number & mask
            for turn in range(_ROUNDS):
                left, right = right, left ^ int(np.int64(bits(seed, right * _ROUNDS + turn))) & mask
            number = left << half | right
            if number < size:
                break
        numbers[place - start] = number
    return numbers
