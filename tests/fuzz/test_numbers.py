"""The algorithms that take arrays of numbers, and the encoders of exports."""

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.bands import band_keys, similar_pairs, sketches
from crawlsift.algorithms.election import NO_PAIR, elect, nobody_removed
from crawlsift.algorithms.quotas import category_totals, fit, mending_flips
from crawlsift.exports.writers.examples import examples
from crawlsift.loading.examples import parse_example
from fuzz.pieces import TEXT, briefly, jumbles

generators = st.integers(0, 1 << 32).map(np.random.default_rng)


@briefly
@given(generators, st.integers(0, 200), st.integers(1, 16), st.floats(0.05, 1))
def test_crowded_buckets_leave_a_survivor_for_every_removed_document(
    generator, count, bands, threshold
):
    signatures = generator.integers(2, size=(count, 16), dtype=np.uint32)
    keys, ranks = band_keys(signatures, bands)[:, 0].copy(), np.arange(count, dtype=np.uint64)
    is_new, order = generator.random(count) < 0.9, np.argsort(keys, kind="stable")
    later, earlier, similarities = similar_pairs(
        keys, ranks, is_new, sketches(signatures), order, threshold
    )
    assert (keys[later] == keys[earlier]).all()
    assert (is_new[later] & (earlier < later) & (similarities >= threshold)).all()

    order = np.argsort(later, kind="stable")
    later, earlier = later[order], earlier[order]
    deciders = elect(later, earlier, np.zeros(len(later), bool), nobody_removed(count))
    removed, survivors = later[deciders != NO_PAIR], earlier[deciders[deciders != NO_PAIR]]
    assert len(set(removed)) == len(removed)
    assert not set(removed) & set(survivors)


@briefly
@given(generators, st.integers(1, 30), st.integers(1, 3), st.integers(0, 14))
def test_quotas_meet_any_targets_that_can_be_met(generator, strata, axes, digits):
    labels = generator.integers(3, size=(axes, strata)) + 3 * np.arange(axes)[:, None]
    names, members = np.unique(labels, return_inverse=True)
    capacity = 10 ** (digits + 2 * generator.random(strata))
    targets = category_totals(capacity * generator.uniform(0.1, 0.9, strata), members, len(names))
    amounts = fit(capacity * generator.uniform(0.01, 100, strata), capacity, members, targets)
    assert ((amounts >= 0) & (amounts <= capacity)).all()
    assert np.allclose(category_totals(amounts, members, len(names)), targets, rtol=0.01)

    changes = amounts * generator.uniform(-0.2, 0.2, strata)
    errors = targets * generator.uniform(-0.2, 0.2, len(names))
    flips = mending_flips(changes, members, errors, targets)
    mended = errors + category_totals(changes[flips], members[:, flips], len(names))
    assert np.linalg.norm(mended / targets) <= np.linalg.norm(errors / targets) + 1e-5


# On either side of each number of bytes that a varint can take.
integers = st.sampled_from(
    [-1, -(1 << 63), *((1 << bits) - less for bits in range(63) for less in (0, 1))]
)
COLUMNS = {
    "text": (pa.string(), st.none() | jumbles(TEXT)),
    "offset": (pa.int64(), st.none() | integers),
    "score": (pa.float64(), st.none() | st.floats(width=32, allow_nan=False)),
    "input_ids": (pa.list_(pa.int32()), st.lists(integers.map(lambda n: n % (1 << 31)))),
}


@briefly
@given(
    st.lists(st.fixed_dictionaries({name: values for name, (_, values) in COLUMNS.items()})),
    st.integers(0, 2),
)
def test_examples_are_read_back_as_they_were_written(rows, first):
    schema = pa.schema({name: kind for name, (kind, _) in COLUMNS.items()})
    written = examples(pa.RecordBatch.from_pylist(rows, schema)[first:]).to_pylist()
    read = [parse_example(example, None) for example in written]
    assert [row | {"input_ids": row["input_ids"].tolist()} for row in read] == rows[first:]
