"""Whatever a text holds, what becomes of it does not depend on the column that it came in."""

from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms import bare_words
from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.cutting import union, without
from crawlsift.algorithms.measures.marks import marks_with
from crawlsift.algorithms.minhash import permutations, signatures
from crawlsift.algorithms.passages import Lengths, find_passages
from crawlsift.algorithms.phrases import Phrases
from crawlsift.algorithms.quotations import comparable, quotable_spans
from crawlsift.algorithms.shingles import CHARACTERS, WORDS
from crawlsift.algorithms.word_edits import edit_words
from crawlsift.recipe.loading import load_recipe
from crawlsift.steps.pii import Pii
from fuzz.pieces import TEXT, briefly, jumbles


def rows_of(*columns):
    for column in columns:
        if isinstance(column, pa.Array):
            column.validate(full=True)
    plain = (each.to_pylist() if isinstance(each, pa.Array) else list(each) for each in columns)
    return [repr(row) for row in zip(*plain, strict=True)]


def judged_by(step):
    def judge(texts):
        languages = pa.nulls(len(texts), pa.string())
        outcome = step(pa.record_batch({"text": texts, "language": languages}))
        measured = (each.value for each in outcome.rejections if each.value is not None)
        verdicts = (each.rows for each in outcome.rejections)
        return rows_of(*outcome.columns.values(), *outcome.tallies.values(), *measured, *verdicts)

    return judge


def signed(texts):
    found = (signatures(Texts.of(texts), unit, 2, permutations(16)) for unit in (WORDS, CHARACTERS))
    return rows_of(*(part.tolist() for parts in found for part in parts))


def cut(texts):
    found, counts = find_passages(Texts.of(texts), Lengths(1, 20, 4), marks_with(()))
    bounds = pairwise(np.append(0, counts.cumsum()))
    ranges = (union(*found[start:stop, 1:].T.astype(np.int64)) for start, stop in bounds)
    wholes = texts.fill_null("").to_pylist()
    return [
        without(text.encode(), cuts).decode() for text, cuts in zip(wholes, ranges, strict=True)
    ]


@cache
def benchmark():
    return Phrases.of([quotable_spans(["".join(TEXT), *(12 * piece for piece in TEXT)], 3, 1)])


def quoted(texts):
    matches, sizes = benchmark().find(Texts.of(comparable(texts)))
    return rows_of(sizes, (matches.lengths[matches.rows == row] for row in range(len(texts))))


DEFAULT, FINEWEB = (load_recipe(name).filter for name in ("default", "fineweb"))
TREATMENTS = {
    "language": judged_by(DEFAULT.language),
    "rules": judged_by(DEFAULT.rules),
    "fineweb": judged_by(FINEWEB.rules),
    "safety": judged_by(DEFAULT.safety),
    "masks": judged_by(DEFAULT.pii),
    "url masks": lambda texts: rows_of(Pii().mask_urls(texts)),
    "signatures": signed,
    "cuts": cut,
    "quotations": quoted,
    "bare words": lambda texts: list(bare_words.passages(texts, 2)),
    "edits": lambda texts: rows_of(edit_words(texts, np.ones(len(texts), np.uint64), 0.3, 0.3)),
}


@st.composite
def columns(draw):
    """A slice, perhaps empty, of a longer column. Its nulls have bytes under them."""
    texts = draw(st.lists(jumbles(TEXT), min_size=1, max_size=5))
    valid = pa.array([draw(st.integers(0, 5)) < 5 for _ in texts]).buffers()[1]
    column = pa.Array.from_buffers(pa.string(), len(texts), [valid, *pa.array(texts).buffers()[1:]])
    return column[draw(st.integers(0, 1)) : len(texts) - draw(st.integers(0, 1))]


@briefly
@given(columns())
def test_a_text_is_treated_alike_alone_and_in_any_column(column):
    alone = [pa.array([text], pa.string()) for text in column.to_pylist()]
    for name, treat in TREATMENTS.items():
        assert treat(column) == [row for text in alone for row in treat(text)], name


@pytest.mark.parametrize("mask", [Pii().mask, Pii().mask_urls], ids=["text", "urls"])
@briefly
@given(columns())
def test_masking_again_changes_nothing(mask, column):
    assert mask(mask(column)) == mask(column)
