"""Addresses as Python callers give them."""

import os
from collections.abc import Sequence

Address = str | os.PathLike[str]


def listed(inputs: Address | Sequence[Address]) -> list[str]:
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(each) for each in named]
