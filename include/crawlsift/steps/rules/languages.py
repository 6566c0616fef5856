"""The limits and stop words that suit each language and script."""

import csv
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np


class Norms(NamedTuple):
    limits: Mapping[str, float]
    """By the name of the setting."""
    stop_words: tuple[str, ...] = ()


@cache
def _published() -> dict[tuple[str | None, str], Norms]:
    lines = files(__package__).joinpath("languages.csv").read_text("utf-8").splitlines()
    table = {}
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        languages, script, stop_words = map(row.pop, ("languages", "script", "stop_words"))
        norms = Norms({name: float(row[name]) for name in row}, tuple(stop_words.split()))
        table |= {(language, script): norms for language in languages.split()}
    return table


@cache
def norms_of(language: str | None, script: str) -> Norms:
    """A language that is not listed in this script gets lenient limits from those that are."""
    table = _published()
    if (language, script) in table:
        return table[language, script]
    peers = [table[key] for key in table if key[1] == script] or list(table.values())
    return Norms(
        {
            name: np.quantile(
                [peer.limits[name] for peer in peers], 0.05 if name.startswith("min_") else 0.75
            ).round(3)
            for name in peers[0].limits
        }
    )
