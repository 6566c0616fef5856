"""Find the details in a batch of texts, and mask until none is left."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.pii.clues import PLAIN, Clue, ClueFinder
from crawlsift.algorithms.pii.contacts import EMAILS, PHONES
from crawlsift.algorithms.pii.numbers import NUMBERS
from crawlsift.algorithms.pii.rule import CONTEXT, KINDS, MASKS, Detail, Kind, Rule
from crawlsift.algorithms.pii.secrets import KEYS, PASSWORDS

TEXT_RULES = (*KEYS, *PASSWORDS, *EMAILS, *NUMBERS, *PHONES)
"""Of two rules that find the very same characters, the earlier names the kind."""

# Masking a detail can uncover one that touched it, so masking repeats. A text built to uncover one
# at a time would take quadratic time, so one that reaches the last round is masked whole.
_ROUNDS = 8

Tallies = dict[Kind, Numbers]


class Masker:
    masks: Mapping[Kind, str] = MASKS

    def __init__(self, rules: Iterable[Rule]) -> None:
        by_clue: dict[Clue, list[Rule]] = defaultdict(list)
        for rule in rules:
            by_clue[rule.clue].append(rule)
        self._clues = ClueFinder(list(by_clue))
        self._rules = list(by_clue.values())

    def find(self, texts: pa.StringArray) -> dict[int, list[Detail]]:
        """The details of each row that has any, in order and apart."""
        found = defaultdict(list)
        current_row, text = -1, ""
        for row, clue, start, end in self._clues.windows(texts):
            if row != current_row:
                current_row, text = row, texts[row].as_py()
            offset = max(start - CONTEXT, 0)
            window = text[offset:end]
            if not window.isascii():
                window = window.translate(PLAIN)
            for rule in self._rules[clue]:
                for first, last, kind in rule.find(window, start - offset):
                    found[row].append(Detail(offset + first, offset + last, kind))
        return {row: _merged(details) for row, details in found.items()}

    def mask(self, texts: pa.StringArray) -> tuple[pa.StringArray, Tallies]:
        """Texts in which `find` finds nothing, and the masks that each row got, by kind."""
        tallies = {kind: np.zeros(len(texts), np.int64) for kind in KINDS}
        masked: dict[int, str] = {}
        rows, unsettled = list(range(len(texts))), texts
        for rounds_left in reversed(range(_ROUNDS)):
            found = self.find(unsettled)
            for place, details in found.items():
                row = rows[place]
                if rounds_left:
                    masked[row] = self._replaced(unsettled[place].as_py(), details)
                else:
                    masked[row] = self.masks[details[0].kind]
                for detail in details:
                    tallies[detail.kind][row] += 1
            rows = [rows[place] for place in found]
            if not rows:
                break
            unsettled = pa.array([masked[row] for row in rows], pa.string())
        if masked:
            changed = pa.array(sum(tallies.values()) > 0)
            replacements = pa.array([masked[row] for row in sorted(masked)], pa.string())
            texts = pc.replace_with_mask(texts, changed, replacements)
        return texts, tallies

    def _replaced(self, text: str, details: list[Detail]) -> str:
        pieces: list[str] = []
        at = 0
        for start, end, kind in details:
            pieces += text[at:start], self.masks[kind]
            at = end
        return "".join([*pieces, text[at:]])


def _merged(details: list[Detail]) -> list[Detail]:
    """Details that overlap become one, so that no part of either is left."""
    merged: list[Detail] = []
    for detail in sorted(details, key=lambda detail: (detail.start, -detail.end)):
        if not merged or detail.start >= merged[-1].end:
            merged.append(detail)
        elif detail.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=detail.end)
    return merged
