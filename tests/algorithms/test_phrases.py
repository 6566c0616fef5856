import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.phrases import Phrases, Spans

words = st.sampled_from(["a", "ab", "b", "中", "文"])
phrase_lists = st.lists(st.lists(st.lists(words, max_size=4), max_size=4), min_size=1, max_size=3)


def plain_matches(lists, texts):
    for row, text in enumerate(texts):
        at = 0
        while at < len(text):
            length, owner = max(
                (
                    (len(phrase), -owner)
                    for owner, phrases in enumerate(lists)
                    for phrase in phrases
                    if text[at : at + len(phrase)] == phrase
                ),
                default=(0, 0),
            )
            if length:
                yield row, -owner, length
            at += length or 1


@given(phrase_lists, st.lists(st.lists(words, max_size=20), max_size=4))
def test_the_longest_phrase_at_each_place_is_found(lists, texts):
    phrases = Phrases.of([Spans.whole([" ".join(each) for each in listed]) for listed in lists])
    column = pa.array([", ".join(text).upper() for text in texts], pa.string())
    matches, sizes = phrases.find(Texts.of(column))
    assert list(zip(*matches, strict=True)) == list(plain_matches(lists, texts))
    assert sizes.tolist() == [len(text) for text in texts]
