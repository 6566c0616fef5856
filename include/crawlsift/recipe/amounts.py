"""Numbers, shares and weights as people write them: 1.5B, 2.5%, `{en: 3, zh: 1}`."""

import math
import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator

from crawlsift.settings import several

_UNITS = {
    "": 1,
    "%": 1e-2,
    "k": 1e3,
    "m": 1e6,
    "b": 1e9,
    "t": 1e12,
    "thousand": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "trillion": 1e12,
}
_AMOUNT = re.compile(
    r"((?:[1-9]\d{0,2}(?:[,_\s]\d{3})+|\d*)(?:\.\d+)?(?:e[+-]?\d+)?)\s*([a-z%]*?)(?:\s*tokens)?"
)
OFF = ("off", "false", "null", "none")
_ROUNDING = 0.011
"""Three times 33% is a whole."""


def amount(typed: object) -> float:
    if isinstance(typed, int | float) and not isinstance(typed, bool):
        return typed
    found = _AMOUNT.fullmatch(str(typed).strip().lower())
    if not (found and found[1] and found[2] in _UNITS):
        raise ValueError(f"{typed!r} is not a number, such as 2500, 0.5, 2.5% or 1.5B")
    return float(f"{float(re.sub(r'[,_]|[^!-~]', '', found[1])) * _UNITS[found[2]]:.15g}")


def _share(typed: object) -> float:
    if not 0 < (share := amount(typed)) <= 1:
        raise ValueError("give a share above 0, such as 5% or 0.05")
    return share


def _weights(typed: object) -> dict[str, float | None]:
    if str(typed).lower() in OFF:
        return {}
    if not isinstance(typed, Mapping):
        names = several(typed if isinstance(typed, list | tuple) else str(typed))
        assert isinstance(names, list)
        entries = [each if isinstance(each, Mapping) else {str(each): None} for each in names]
        typed = {name: weight for entry in entries for name, weight in entry.items()}
    given = {str(name).strip(): weight for name, weight in typed.items()}
    if all(weight is None for weight in given.values()):
        return given
    if blank := [name for name, weight in given.items() if weight is None]:
        raise ValueError(f"give '{blank[0]}' a weight too")
    weights = {name: amount(weight) for name, weight in given.items()}
    total = sum(weights.values())
    if min(weights.values()) < 0 or not 0 < total < math.inf:
        raise ValueError("weights must be 0 or more, and one must be above 0")
    # Taken as relative, `edu: 10%` would quietly mean all of it.
    are_shares = max(weights.values()) < 1 or any("%" in str(each) for each in given.values())
    if are_shares and abs(total - 1) > _ROUNDING:
        raise ValueError(f"the shares add up to {100 * total:g}%, and must add up to 100%")
    return dict(weights)


Weights = Annotated[dict[str, float | None], BeforeValidator(_weights)]
"""Relative weights by name. Names alone only choose, and leave the shares as they come."""
Part = Annotated[float, BeforeValidator(_share)]
