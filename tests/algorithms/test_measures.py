import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.measures.cleaning import Cleaning
from crawlsift.algorithms.measures.measure import measure
from crawlsift.algorithms.measures.scripts import SCRIPTS
from crawlsift.algorithms.measures.stop_words import count_stop_words

UNTOUCHED = Cleaning(False, False, False, False, 0, 10**9)
SPARING = UNTOUCHED._replace(spare_technical_lines=True)
STRICT = Cleaning(False, True, True, False, 3, 12)


def joined(pieces, most=80):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


words = st.lists(st.sampled_from(["a", "bb", "ccc", "été"]), max_size=150)
awkward = joined([*"aB1 \n\t.'$[]-|:/{#…的。ก😀\u200b\u3000", "[edit]", "://"]) | st.text()


def counts_of(text, cleaning=UNTOUCHED):
    return measure(pa.array([text]), cleaning, ())[0][0]


@pytest.mark.parametrize(
    ("text", "tokens", "lettered"),
    [
        ("Hello, world!", 4, 2),
        ("It's well-known", 5, 4),
        ("3.14 at 10:30 for 1,000", 5, 2),
        ("COVID-19 and/or snake_case", 5, 4),
        ("the U.S. army, e.g. here", 6, 5),
        ("see https://example.org/a-b?c=d now", 3, 3),
        ("wait... what", 3, 2),
        (r"Let $f(x) = \frac{1}{x}$ be", 3, 3),
        ("5$ 或 9$", 5, 1),
        ("5$或9$", 5, 1),
        ("from $5 to $10", 6, 2),
        ("می\u200cخواهم", 1, 1),
        ("ሰላም፡ዓለም", 2, 2),
    ],
)
def test_tokens(text, tokens, lettered):
    counts = counts_of(text)
    assert (counts["tokens"], counts["lettered_tokens"]) == (tokens, lettered)


@pytest.mark.parametrize(("first", "letters", "length"), [(0x4E00, 3000, 1.8), (0x0E01, 46, 5)])
def test_unspaced_text_is_cut_into_pieces_as_long_as_words(first, letters, length):
    points = first + np.random.default_rng(0).integers(letters, size=20_000)
    counts = counts_of("".join(map(chr, points)))
    assert counts["word_characters"] / counts["words"] == pytest.approx(length, rel=0.1)


@given(words)
def test_top_grams_are_gophers_if_they_repeat(words):
    found = counts_of(" ".join(words))["gram_characters"]
    for n in (2, 3, 4):
        grams = Counter(" ".join(words[at : at + n]) for at in range(len(words) - n + 1))
        assert found[n] == sum(
            len(gram) * times for gram, times in grams.most_common(1) if times > 1
        )


@given(words, st.integers(1, 3))
def test_duplicate_grams_are_gophers(words, copies):
    words = words * copies
    found = counts_of(" ".join(words))["gram_characters"]
    for n in range(5, 11):
        seen, at, repeated = set(), 0, 0
        while len(gram := tuple(words[at : at + n])) == n:
            repeated += len("".join(gram)) * (gram in seen)
            at += n if gram in seen else 1
            seen.add(gram)
        assert found[n] == repeated


@given(st.lists(st.integers(0, 150).map(str), max_size=400))
def test_echoes_are_tokens_among_the_hundred_before(words):
    echoes = [word for at, word in enumerate(words) if word in words[max(at - 100, 0) : at]]
    assert counts_of(" ".join(words))["echoes"] == len("".join(echoes))


@given(joined(["a", "é", "\n"]))
def test_duplicate_lines_and_paragraphs(text):
    counts = counts_of(text)
    for name, separator in (("line", "\n+"), ("paragraph", "\n\n+")):
        pieces = re.split(separator, text.strip()) if text.strip() else []
        repeats = [piece for at, piece in enumerate(pieces) if piece in pieces[:at]]
        assert counts[f"{name}s"] == len(pieces)
        assert counts[f"duplicate_{name}s"] == len(repeats)
        assert counts[f"duplicate_{name}_characters"] == len("".join(repeats))


@given(joined([*"ab \n[]1é", "[edit]", "[citation needed]", " a "]))
def test_cleaning_is_c4s(text):
    kept = [
        re.sub(r"\[\d*]|\[edit]|\[citation needed]", "", line.strip())
        for line in text.split("\n")
        if len(line.split()) >= 3 and max(map(len, line.split())) <= 12
    ]
    assert measure(pa.array([text]), STRICT, ())[1].to_pylist() == ["\n".join(kept)]


@given(joined("abAB的.\n"), st.lists(st.text("abB的.", min_size=1, max_size=5), max_size=4))
def test_phrases_are_found_however_they_overlap(text, phrases):
    lines = text.split("\n")
    kept = [line for line in lines if not any(p.lower() in line.lower() for p in phrases)]
    assert measure(pa.array([text]), UNTOUCHED, tuple(phrases))[1][0].as_py() == "\n".join(kept)


@given(st.lists(awkward, max_size=5))
def test_without_cleaning_a_text_is_unchanged(texts):
    counts, cleaned = measure(pa.array(texts, pa.string()), SPARING, ())
    assert cleaned.to_pylist() == texts
    # Even the shortest formula counts as a word of four characters.
    assert (counts["all_characters"] <= [len(text) + text.count("$") for text in texts]).all()


@given(st.lists(awkward, min_size=1, max_size=5), st.sampled_from([SPARING, STRICT]))
def test_a_text_measures_the_same_in_any_batch(texts, cleaning):
    column = pa.array(texts)
    counts, cleaned = measure(column, cleaning, ("a b",))
    cleaned.validate(full=True)
    for row in range(len(texts)):
        alone, text = measure(column.slice(row, 1), cleaning, ("a b",))
        assert (alone[0], text[0]) == (counts[row], cleaned[row])


@pytest.mark.parametrize(
    ("line", "is_technical"),
    [
        ("def area(radius):", False),
        ("total = price * count", True),
        ("    return total", True),
        ("Oslo | 709,000 | Norway", True),
        (r"$\sum_i x_i^2$", True),
        (r"Let $x_i = \frac{1}{n}$ be the weight of each point.", False),
        ("    An indented paragraph is still prose, as it was before.", False),
        ("    他推开门走了进去", False),
    ],
)
def test_technical_lines(line, is_technical):
    assert bool(counts_of(line, SPARING)["technical_characters"]) == is_technical


@pytest.mark.parametrize(
    ("text", "script"),
    [("Привет, мир iPhone", "Cyrl"), ("これは日本語です", "Hani"), ("1234", "Zzzz")],
)
def test_script(text, script):
    assert SCRIPTS[counts_of(text)["script_words"].argmax()] == script


def test_stop_words_are_whole_words_only_where_words_are_spaced():
    texts = pa.array(["other tones", "the the, (to)", "to the of", "我的书在这里", "학교에서"])
    lists = [("the", "to", "of"), ("的", "在"), ("에서",)]
    found = count_stop_words(texts, lists, np.array([0, 0, 0, 1, 2]), enough=2)
    assert found.tolist() == [0, 2, 2, 2, 1]
