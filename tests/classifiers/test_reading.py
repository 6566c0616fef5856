import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.bare_words import PASSAGE_WORDS, passages


def read(text, most=10):
    return next(passages(pa.array([text], pa.string()), most))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("= Du <unk> = \n He 's well @-@ known , in 1 @,@ 840 .", "du he s well known in 0 0"),
        ("Du\nHe’s well-known,[12][edit] in 1,840. [EMAIL]", "du he s well known in 0 0"),
        ("這條河長６４０ＫＭ，𠮷", "这 条 河 长 0 km 𠮷"),
        ("__label__hq </s> ȺÉ\x00й", "label hq s ⱥé й"),
    ],
)
def test_only_the_words_are_left(text, words):
    assert read(text) == [words]


@pytest.mark.parametrize("text", ["", None, " \n", "<unk> ***"])
def test_a_text_without_words_has_no_passages(text):
    assert read(text) == []


def test_passages_are_of_one_length_and_spread_over_the_text():
    found = read("one " * 2_000 + "two " * 2_000 + "three " * 2_000, most=3)
    assert found == [" ".join([word] * PASSAGE_WORDS) for word in ("one", "two", "three")]


@given(st.lists(st.text("aZéЖ中文7 \n,-😀", max_size=PASSAGE_WORDS), max_size=5))
def test_words_agree_with_a_regular_expression(texts):
    found = passages(pa.array(["before", *texts], pa.string())[1:], 1)
    for text, own in zip(texts, found, strict=True):
        assert " ".join(own).split() == re.findall(
            "[azéж]+|[中文0]", re.sub("7+", "0", text.lower())
        )


@given(st.text(max_size=40))
def test_any_text_gives_single_spaced_words(text):
    assert all(passage.split(" ") == passage.split() for passage in read(text))
