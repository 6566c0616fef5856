"""Which of several lists holds a 64-bit hash."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes


class Lookup(NamedTuple):
    hashes: Hashes
    """Sorted and distinct."""
    owners: NDArray[np.int32]
    """For each hash, the first list that holds it."""

    @classmethod
    def of(cls, lists: Sequence[Hashes]) -> Self:
        hashes, firsts = np.unique(np.concatenate(lists), return_index=True)
        ends = np.cumsum([len(each) for each in lists])
        return cls(hashes, np.searchsorted(ends, firsts, "right").astype(np.int32))

    def first_owner(self, hashes: Hashes) -> int | None:
        """The owner of the first of these hashes that has one."""
        if len(self.hashes):
            places = self.hashes.searchsorted(hashes)
            for place in places[self.hashes.take(places, mode="clip") == hashes]:
                return int(self.owners[place])
        return None
