import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlsift.algorithms.draws import seeds_of
from crawlsift.steps.augment import Augment, next_alike

ENGLISH = "Write to [EMAIL], don't call [PHONE].\n\n  A well-known bridge spans 3.14 km\nEnd"
CHINESE = "请联系[EMAIL]或者拨打[PHONE]。\n春天的茶叶最好，清明之前采摘。"


def augmented(texts, seed=0, **chances):
    seeds = seeds_of(map(str, range(len(texts))), seed)
    partners = next_alike(pa.nulls(len(texts), pa.string()))
    return Augment(**chances)(pa.array(texts, pa.string()), seeds, partners).to_pylist()


def test_nothing_changes_by_default():
    assert not Augment().enabled
    assert Augment(swap_words=0.1).enabled
    assert augmented([ENGLISH, CHINESE]) == [ENGLISH, CHINESE]


@pytest.mark.parametrize("separator", [" ", ""])
def test_words_go_at_the_rate_asked_for(separator):
    words = [f"w{n}" if separator else chr(0x4E00 + n) for n in range(10_000)]
    [text] = augmented([separator.join(words)], delete_words=0.2)
    left = text.split(" ") if separator else list(text)
    assert len(left) == pytest.approx(8000, abs=150)
    kept = set(left)
    assert left == [word for word in words if word in kept]


def test_words_swap_with_their_neighbours_and_punctuation_stays():
    texts = ["one, two three four.\nfive", "春天，茶叶。", "don't well-known", "用Python写", "ที่นี่"]
    assert augmented(texts, swap_words=1) == [
        "two, one four three.\nfive",
        "天春，叶茶。",
        "well-known don't",
        "用Python写",
        "นี่ที่",
    ]


def test_lines_indentation_and_masks_survive():
    for text in augmented([ENGLISH] * 200, delete_words=0.6, swap_words=0.5):
        assert re.fullmatch(r".*\[EMAIL\],.*\[PHONE\]\.\n\n  \S+( \S+)*\nEnd", text)
        assert set(re.findall(r"[\w'-]+", text)) <= set(re.findall(r"[\w'-]+", ENGLISH))


def test_chinese_gains_no_spaces():
    texts = augmented([CHINESE] * 200, delete_words=0.3, swap_words=0.3, splice_documents=0.5)
    assert len(set(texts)) > 150
    for text in texts:
        assert not Counter(text) - Counter(CHINESE)
        assert re.findall(r"\[.*?\]", text) == ["[EMAIL]", "[PHONE]"]


def test_deletion_never_joins_two_words():
    for text in augmented(["cat和dog 与 bird"] * 200, delete_words=0.5):
        assert set(re.findall("[a-z]+", text)) <= {"cat", "dog", "bird"}


@pytest.mark.parametrize("end", ["\n", ". ", "。", " "])
def test_a_splice_is_the_start_of_one_document_and_the_end_of_the_next(end):
    texts = [end.join(f"{row}-{part}" for part in range(6)) for row in range(400)]
    results = augmented(texts, splice_documents=0.25)
    changed = [row for row in range(400) if results[row] != texts[row]]
    assert len(changed) == pytest.approx(100, abs=30)
    for row in changed:
        rows, parts = zip(*(map(int, p.split("-")) for p in results[row].split(end)), strict=True)
        assert parts == tuple(range(6))
        assert (rows[0], rows[-1], len(set(rows))) == (row, (row + 1) % 400, 2)


def test_partners_share_a_language_and_a_lone_document_stays_whole():
    partners = next_alike(pa.array(["en", "zh", "en", "fr", "zh", "en"]))
    assert partners.tolist() == [2, 4, 5, 3, 1, 0]
    spliced = Augment(splice_documents=1).spliced(seeds_of("abcdef", 0), partners)
    assert np.flatnonzero(~spliced).tolist() == [3]


def test_a_document_changes_by_its_seed_not_its_batch():
    augment, texts = Augment(delete_words=0.3, swap_words=0.3), pa.array([ENGLISH, CHINESE] * 4)
    whole = augment(texts, seeds_of("abcdefgh", 1), np.arange(8))
    assert augment(texts[5:], seeds_of("fgh", 1), np.arange(3)) == whole[5:]
    assert augment(texts, seeds_of("abcdefgh", 2), np.arange(8)) != whole


@settings(deadline=None, derandomize=True, max_examples=150)
@given(st.lists(st.text(st.sampled_from("ab1 \n[]E'.茶น้😀𠀀é"), max_size=30), max_size=4))
def test_any_text_keeps_its_lines_and_gains_nothing(texts):
    for before, after in zip(
        texts, augmented(texts, delete_words=0.5, swap_words=0.5), strict=True
    ):
        assert not Counter(after) - Counter(before)
        assert [not line.strip() for line in after.split("\n")] == [
            not line.strip() for line in before.split("\n")
        ]
