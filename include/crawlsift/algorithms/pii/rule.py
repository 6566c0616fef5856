"""What a rule is, and how it searches."""

import re
from collections.abc import Callable, Iterator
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
_MASK = re.compile("|".join(map(re.escape, MASKS.values())))


class Detail(NamedTuple):
    start: int
    end: int
    kind: Kind


class Rule:
    """A pattern, tried near its clue, whose matches must pass every check.

    The detail is the group called `value`, or else the whole match. To keep time linear, a
    repetition is either bounded or can start at only one place in a run.
    """

    def __init__(self, kind: Kind, clue: Clue, pattern: str, *checks: Check) -> None:
        self.kind, self.clue = kind, clue
        self._pattern = re.compile(pattern, _FLAGS)
        self._group = self._pattern.groupindex.get("value", 0)
        self._checks = checks

    def find(self, text: str, at: int) -> Iterator[Detail]:
        while match := self._pattern.search(text, at):
            start, end = match.span(self._group)
            if all(check(match) for check in self._checks) and not _MASK.match(text, start):
                yield Detail(start, end, self.kind)
                at = end
            else:
                at = match.start() + 1


def after(label: str) -> Check:
    """Passes a match that comes straight after the pattern `label`, in either case."""
    search = re.compile(rf"(?:{label})\Z", _FLAGS | re.IGNORECASE).search
    return lambda match: search(match.string, max(match.start() - CONTEXT, 0), match.start())


def unless(check: Check) -> Check:
    return lambda match: not check(match)


def digits_of(match: Match) -> str:
    return "".join(filter(str.isdigit, match[0]))
