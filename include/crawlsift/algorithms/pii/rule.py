"""What a rule is, and how it searches."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

from crawlsift.algorithms.pii.clues import Clue

Kind = Literal["email", "phone", "id_number", "card", "iban", "ip_address", "password", "key"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MASKS = {kind: f"[{kind.upper()}]" for kind in KINDS}

CONTEXT = 48
"""How many characters before a match a rule can read."""

Match = re.Match[str]
Check = Callable[[Match], object]

# Python's `\b` and `\w` otherwise take Chinese for part of the word or number that it touches.
_FLAGS = re.ASCII | re.VERBOSE
_OPENING_SET = re.compile(r"\(\?=(\[[^]]+\])\)")
_MASK = re.compile("|".join(map(re.escape, MASKS.values())))


class Detail(NamedTuple):
    start: int
    end: int
    kind: Kind


class Rule:
    """A pattern, tried near its clue, whose matches must pass every check.

    The details are the groups whose names start with `value`, or else the whole match. To keep
    time linear, a repetition is either bounded or can start at only one place in a run.
    """

    def __init__(self, kind: Kind, clue: Clue, pattern: str, *checks: Check) -> None:
        self.kind, self.clue, self._checks = kind, clue, checks
        self._pattern = self._scout = re.compile(pattern, _FLAGS)
        self._groups: list[str] | list[int] = [
            name for name in self._pattern.groupindex if name.startswith("value")
        ] or [0]
        # `re` skips quickly to a set of characters that opens a pattern, but not to a lookahead.
        if opening := _OPENING_SET.match(pattern):
            self._scout = re.compile(f"{opening[1]} (?<= (?={pattern}\n) . )", _FLAGS)

    def find(self, text: str, at: int) -> list[Detail]:
        details = []
        while place := self._scout.search(text, at):
            at = place.start() + 1
            match = self._pattern.match(text, place.start())
            if match and all(check(match) for check in self._checks):
                for start, end in map(match.span, self._groups):
                    if start >= 0 and not _MASK.fullmatch(text, start, end):
                        details.append(Detail(start, end, self.kind))
                        at = end
        return details


def after(label: str) -> Check:
    """Passes a match that comes straight after the pattern `label`, in either case."""
    search = re.compile(rf"(?:{label})\Z", _FLAGS | re.IGNORECASE).search
    return lambda match: search(match.string, max(match.start() - CONTEXT, 0), match.start())


def unless(check: Check) -> Check:
    return lambda match: not check(match)


def digits_of(match: Match) -> str:
    return "".join(filter(str.isdigit, match[0]))
