"""The limits and stop words that suit each language and script."""

import csv
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

# As published, the least share of lettered tokens costs 8% of articles and 22% of documentation,
# for their numbers and quotation marks. Price lists and link farms lie further below it.
_LETTER_ALLOWANCE = 0.1
# Documentation and forums repeat short labels, such as "Returns". Other rules bound their bulk.
_DUPLICATE_LINE_ALLOWANCE = 0.2
# Thai and Lao end a sentence with a space, and Armenian is often typed with a colon for its stop.
_SCRIPTS_WITHOUT_STOPS = ("Thai", "Armn", "Zzzz")


class Norms(NamedTuple):
    limits: Mapping[str, float]
    """By the name of the setting."""
    stop_words: tuple[str, ...] = ()


@cache
def _published() -> dict[tuple[str | None, str], Norms]:
    lines = files(__package__).joinpath("languages.csv").read_text("utf-8").splitlines()
    table: dict[tuple[str | None, str], Norms] = {}
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        language, script, stop_words = map(row.pop, ("language", "script", "stop_words"))
        limits = {name: float(limit) for name, limit in row.items()}
        table[language, script] = Norms(limits, tuple(stop_words.split()))
    return table


def _borrowed(script: str) -> Norms:
    """Lenient limits, from the languages listed in this script or else from them all."""
    table = _published()
    peers = [table[key].limits for key in table if key[1] == script]
    peers = peers or [norms.limits for norms in table.values()]
    quantiles = {name: 0.05 if name.startswith("min_") else 0.75 for name in peers[0]}
    return Norms(
        {name: np.quantile([peer[name] for peer in peers], q) for name, q in quantiles.items()}
    )


@cache
def norms_of(language: str | None, script: str) -> Norms:
    published, stop_words = _published().get((language, script)) or _borrowed(script)
    limits = {
        **published,
        "min_lettered_tokens": published["min_lettered_tokens"] - _LETTER_ALLOWANCE,
        "max_duplicate_lines": published["max_duplicate_lines"] + _DUPLICATE_LINE_ALLOWANCE,
        # Han is cut without a dictionary, so a keyword's edges vary with its neighbours.
        "max_echoes": 0.5 if script == "Hani" else 0.6,
        "max_sentence_words": 150,
    }
    if script in _SCRIPTS_WITHOUT_STOPS:
        limits |= {"min_punctuated_lines": 0, "max_sentence_words": 100_000}
    return Norms({name: round(float(limit), 3) for name, limit in limits.items()}, stop_words)
