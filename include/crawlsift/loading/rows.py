"""Rows of tokens for a language model: narrow between processes, and int64 only at the end."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.compiled import kernel
from crawlsift.exports.manifest import TOKENS

IGNORED = -100
"""The target where there is no token. PyTorch's cross-entropy skips it by default."""


@dataclass(frozen=True)
class Rows:
    """The batches of one or more steps."""

    tokens: NDArray[Any]
    """Each row is one token longer than the model's input."""
    sizes: Numbers
    """How many of each row's targets are real."""
    bounds: list[int]
    """The row at which each batch starts, and at which the last ends."""
    padding: int

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        for start, stop in pairwise(self.bounds):
            # A rank with nothing left must still take the step that the others wait for.
            inputs = np.empty((max(stop - start, 1), self.tokens.shape[1] - 1), np.int64)
            targets = np.empty_like(inputs)
            _widen(self.tokens[start:stop], self.sizes[start:stop], self.padding, inputs, targets)
            yield {TOKENS: torch.from_numpy(inputs), "targets": torch.from_numpy(targets)}

    def pin_memory(self) -> list[dict[str, torch.Tensor]]:
        """Called by the DataLoader's pinning thread."""
        return [{name: tensor.pin_memory() for name, tensor in batch.items()} for batch in self]


@kernel
def _widen(
    tokens: NDArray[Any], sizes: Numbers, padding: int, inputs: Numbers, targets: Numbers
) -> None:
    for row in range(len(inputs)):
        size = sizes[row] if row < len(tokens) else 0
        inputs[row, size:], targets[row, size:] = padding, IGNORED
        if size:
            source, first, second = tokens[row], inputs[row], targets[row]
            for at in range(size):
                first[at], second[at] = source[at], source[np.uint64(at + 1)]
