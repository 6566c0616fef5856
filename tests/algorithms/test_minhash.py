import numpy as np
import pyarrow as pa
import pytest
from datasketch import MinHash
from hypothesis import given
from hypothesis import strategies as st

from corpus import edited, jaccard, prose, shingles
from crawlsift.algorithms.bands import band_keys, bands_for, similar_pairs, sketches
from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.minhash import permutations, signatures
from crawlsift.algorithms.shingles import WORDS, runs_of, tokenize

WORDY = st.text("ab É1中文,. \n", max_size=80)


def hashes(text, width=5):
    return runs_of(tokenize(Texts.of(pa.array([text])).data, WORDS).hashes, width)


def signed(texts, count=128):
    return signatures(Texts.of(pa.array(texts, pa.string())), WORDS, 5, permutations(count))


def one_bucket(sketch, threshold):
    order = np.arange(len(sketch))
    keys, ranks = np.zeros(len(order), np.uint64), order.astype(np.uint64)
    sketch.flags.writeable = False
    return similar_pairs(keys, ranks, order >= 0, sketch, order, threshold)


@given(st.lists(WORDY | st.text(), max_size=4), st.sampled_from([16, 112, 128]))
def test_signatures_equal_datasketchs(texts, count):
    found, has_one = signed(texts, count)
    for text, signature, has in zip(texts, found, has_one, strict=True):
        oracle = MinHash(num_perm=count, hashfunc=int)
        oracle.update_batch((hashes(text) >> 32).tolist())
        assert signature.tolist() == oracle.hashvalues.tolist()
        assert has == (not oracle.is_empty())


@given(WORDY, WORDY, st.integers(1, 5))
def test_texts_share_a_hash_for_each_shingle_that_they_share(one, other, width):
    shared = set(hashes(one, width)) & set(hashes(other, width))
    assert len(shared) == len(shingles(one, width) & shingles(other, width))


@pytest.mark.parametrize("text", ["天地玄黄宇宙", "ひらがなカナ", "ภาษาไท", "GPU 加速 2025年了"])
def test_each_han_kana_or_thai_character_is_a_token(text):
    assert len(hashes(text)) == 2


def test_case_punctuation_and_spacing_do_not_matter_but_order_does():
    assert hashes("One, two;\nTHREE  four (five)!") == hashes("one two three four five")
    assert hashes("two one three four five") != hashes("one two three four five")


def test_bands_follow_the_threshold():
    assert bands_for(0.8, 128) == 16
    assert bands_for(0.5, 128) > 16 > bands_for(0.95, 128)


def test_sketches_estimate_jaccard_similarity_without_bias():
    errors = []
    for seed in range(300):
        text = prose(seed)
        pair = [text, edited(text, range(5, 5 + 10 * (seed % 12), 10))]
        sketch = sketches(signed(pair)[0])
        *_, (estimate,) = one_bucket(sketch, 0.0)
        errors.append(estimate - jaccard(*pair))
    assert abs(np.mean(errors)) < 0.005
    assert np.std(errors) < 0.04


def test_equal_values_in_different_bands_are_different_buckets():
    assert len(set(band_keys(np.zeros((1, 128), np.uint32), 16)[0])) == 16


def test_a_huge_bucket_gives_a_bounded_number_of_pairs_for_each_member():
    size = 100_000
    sketch = np.zeros((size, 8), np.uint64)
    sketch[:, 0] = np.arange(size)
    later, *_ = one_bucket(sketch, 0.8)
    assert np.bincount(later)[1:].min() >= 1
    assert np.bincount(later).max() <= 2


def test_kernels_read_wide_offsets_and_take_a_null_for_an_empty_text():
    wide = pa.array(["ab", "hidden", "c"], pa.large_string())
    valid = pa.array([True, False, True]).buffers()[1]
    column = pa.Array.from_buffers(wide.type, 3, [valid, *wide.buffers()[1:]])
    assert Texts.of(column).to_arrow().to_pylist() == ["ab", "", "c"]
